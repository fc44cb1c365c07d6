import { randomUUID } from "node:crypto";
import type { BeginPush } from "../../generated/AdminOperation.js";
import type { StoreMetaValue, StoreVersion } from "../../generated/StoreMetaValue.js";
import { schemaText } from "../../schema/print.js";
import { StreamError } from "../errors.js";
import type { Admin } from "../store/admin/admin.js";
import { versionTopic } from "../store/names.js";
import { sourcesOf } from "../store/sources.js";
import { layoutProblem } from "../store/state/hybrid.js";
import { settingsProblem } from "../store/state/settings.js";
import { describeKey, isServable, versionOf } from "../store/store-version.js";
import { holdsOtherData } from "../store/version-topic.js";
import { chosenVersion, layoutOf, type RecordProtocol } from "./encoding.js";
import { keyProblem } from "./guards.js";
import { writeStartOfPush } from "./markers.js";
import { liveVersion, type PushTicket, TICKET_FORMAT } from "./ticket.js";

export interface BeginOptions {
  /** The name of the value's field that is the key. */
  readonly key: string;
  /** The generated protocol of the records. The store must have its schema. */
  readonly protocol?: RecordProtocol<never> | undefined;
  /**
   * The number of the store's value schema that the records follow. It applies only without a protocol, and defaults to
   * the newest.
   */
  readonly valueSchemaVersion?: number | undefined;
  /** Default 1. The number of tasks that share the push. */
  readonly tasks?: number | undefined;
  /** Names the push. All callers that give the same name join the same push, so nobody has to hand them a ticket. */
  readonly job?: string | undefined;
  /** Default false: the push is refused if its key's field or type differs from the current version's. */
  readonly newKey?: boolean | undefined;
  /** Default false: a push to a mirror's copy is refused. With true the copy becomes an independent store, for good. */
  readonly takeOver?: boolean | undefined;
  /** Default false: taking over a hybrid store is refused if its real-time writes could not be replayed here. */
  readonly withoutReplay?: boolean | undefined;
}

type JobSettings = Pick<BeginPush, "keyField" | "keySchema" | "jobId" | "taskCount">;

function checkSameJob(version: StoreVersion, settings: JobSettings): void {
  const describe = (job: JobSettings): string => `${job.taskCount} tasks and the key ${describeKey(job)}`;
  if (describe(version) === describe(settings)) return;
  const problem = `The job ${JSON.stringify(settings.jobId)} has ${describe(version)}, not ${describe(settings)}.`;
  throw new StreamError("JOB_MISMATCH", `${problem} Give all its tasks the same options, or name another job.`);
}

/**
 * Claims the next version number. If two pushes race for it, the later one in the log takes the number after, or joins
 * the first if they have the same job name.
 */
async function claim(
  admin: Admin,
  storeName: string,
  settings: JobSettings,
  newKey: boolean | undefined,
): Promise<Pick<BeginPush, "storeVersion" | "pushId">> {
  const checkKey = (storeVersion: number): void => {
    const problem = keyProblem(admin.store(storeName), { ...settings, storeVersion }, newKey);
    if (problem) throw problem;
  };
  for (;;) {
    const { versions, lastStoreVersion, partitionCount } = admin.store(storeName);
    const existing = versions.find(({ jobId }) => jobId !== null && jobId === settings.jobId);
    if (existing) {
      checkSameJob(existing, settings);
      // Any task may be the one that ends the push, where its key is checked, so check it before it writes.
      if (existing.status === "PUSHING") checkKey(existing.storeVersion);
      return existing;
    }
    const value = {
      ...settings,
      storeVersion: lastStoreVersion + 1,
      pushId: randomUUID(),
      logId: admin.logId,
      partitionCount,
    };
    const problem = layoutProblem(admin.store(storeName), value);
    if (problem !== undefined) throw new StreamError("HYBRID_LAYOUT", problem);
    checkKey(value.storeVersion);
    if ((await admin.issue(storeName, { type: "BeginPush", value })).applied) return value;
  }
}

/** A copy has the real-time writes only within its versions. The topic that a push replays is in the original's log. */
function refuseLostReplay(admin: Admin, { storeName, hybrid, versions }: StoreMetaValue): void {
  const replaced = versions.findLast((version) => isServable(version) && !version.rolledBack);
  const sources = sourcesOf(admin, hybrid);
  // The version is asked and not the store, since even a push that fails takes a copy over.
  if (!hybrid || !replaced?.hybrid || replaced.hybrid.leaderLogId === admin.logId) return;
  if (replaced.hybrid.sourceLogIds.every((id) => sources.includes(id))) return;
  const problem = `${storeName} v${replaced.storeVersion} has real-time writes from the log that it was mirrored from, and a push here would not replay them.`;
  const advice =
    "If that log still exists, add it here with store update --source. Otherwise push input that has those writes, " +
    "such as dump --values of a replica, and pass --without-replay (withoutReplay in code).";
  throw new StreamError("REPLAY_INCOMPLETE", `${problem} ${advice}`);
}

/** Claims a version. Nothing may be written to it until `openTopic` has resolved. */
export async function claimVersion(admin: Admin, storeName: string, options: BeginOptions): Promise<PushTicket> {
  const { tasks: taskCount = 1, job: jobId = null } = options;
  const problem = settingsProblem({ partitionCount: null, taskCount });
  if (problem !== undefined) throw new StreamError("BAD_SETTING", problem);
  await admin.catchUp();
  const store = admin.store(storeName);
  const { key, valueSchemaVersion } = layoutOf(store, options.key, chosenVersion(store, options));
  if (!options.takeOver) admin.refuseCopy(storeName, "Push to the source. If that is lost, pass --take-over.");
  if (!options.withoutReplay) refuseLostReplay(admin, store);
  const settings = { keyField: key.name, keySchema: schemaText(key.type, { docs: false }), jobId, taskCount };
  const { storeVersion, pushId } = await claim(admin, storeName, settings, options.newKey);
  const { logId, log } = admin;
  return {
    format: TICKET_FORMAT,
    logId,
    logName: log.name,
    storeName,
    storeVersion,
    pushId,
    valueSchemaVersion,
    ...(options.newKey && { newKey: true }),
  };
}

/**
 * Creates the version's topic and writes the start of the push. Every task of a job does this, since the one that
 * claimed the version may have died just after.
 */
export async function openTopic(admin: Admin, ticket: PushTicket): Promise<void> {
  const { storeName, storeVersion } = ticket;
  const version = liveVersion(admin, ticket);
  if (version.status !== "PUSHING" || version.taskResults.length > 0) return;
  const topic = versionTopic(storeName, storeVersion);
  if (await holdsOtherData(admin.log, topic, version.pushId)) {
    const problem = `${topic} in ${admin.log.name} holds data that is not of this push, so nothing was written to it.`;
    const advice = `To clear away what an earlier store of that name left, run avrolve store delete ${storeName} --yes and create it again. Or push again, which takes the next version.`;
    throw new StreamError("FOREIGN_PUSH", `${problem} ${advice}`);
  }
  await writeStartOfPush(admin.log, storeName, version);
  await admin.catchUp();
  // If the version was retired meanwhile, that may have been before the topic existed, so delete the topic here.
  const status = versionOf(admin.store(storeName), storeVersion)?.status ?? "RETIRED";
  if (status === "RETIRED") await admin.log.deleteTopic(topic);
}
