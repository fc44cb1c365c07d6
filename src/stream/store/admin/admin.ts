import { randomUUID } from "node:crypto";
import {
  AdminOperation,
  type AdminOperationInit,
  type PartitionReportInit,
} from "../../../generated/AdminOperation.js";
import type { StoreMetaValue, StoreVersion } from "../../../generated/StoreMetaValue.js";
import { closest } from "../../../schema/suggest.js";
import { requireLog } from "../../arguments.js";
import { StreamError } from "../../errors.js";
import type { Log } from "../../log/log.js";
import { openWriter, type Writable, type Writer } from "../../write/writer.js";
import { ADMIN_TOPIC } from "../names.js";
import type { Entry } from "../state/catalog.js";
import type { Stores } from "../state/fold.js";
import { adminOperationAt } from "./protocol-version.js";
import { AdminReader } from "./reader.js";

export const POLL_MS = 100;
/** A snapshot is delayed this long, so that the operations of one command make only one. */
const SNAPSHOT_DELAY_MILLIS = 10_000;
const FIRST_VERSION_WITH_COUNTS = 3;
const FIRST_VERSION_WITH_DELETION = 4;

export interface AdminOptions {
  /** The version of AdminOperation to write, for a fleet that is not yet upgraded. Default: the current one. */
  readonly adminVersion?: number | undefined;
}

export type AdminChange = AdminOperationInit["change"];

type ExtensionInit = Extract<AdminChange, { type: "Extension" }>["value"];
type ExtensionKind = Exclude<keyof ExtensionInit, "kind" | "optional">;

/** A build that does not know these kinds may skip them. It must stop at any other kind that it does not know. */
const OPTIONAL_KINDS: readonly ExtensionKind[] = ["finishTask", "measurePush", "reportFault", "markRealTime"];

/** Makes a change of one of the kinds that the protocol carries in its Extension record. */
export function extension<Kind extends ExtensionKind>(
  kind: Kind,
  payload: NonNullable<ExtensionInit[Kind]>,
): AdminChange {
  return { type: "Extension", value: { kind, optional: OPTIONAL_KINDS.includes(kind), [kind]: payload } };
}

export type Outcome = { readonly applied: true } | { readonly applied: false; readonly reason: string };

function outcomeOf(reason: string | undefined): Outcome {
  return reason === undefined ? { applied: true } : { applied: false, reason };
}

/** A snapshot holds every task's result, so writing one after each task would cost quadratic time. */
function isWorthSnapshot({ change }: AdminOperation): boolean {
  return change.type !== "Extension" || change.value.kind !== "finishTask";
}

/**
 * Reads a log's stores from its admin topic, and writes operations to it. Calls may overlap. A StoreMetaValue that it
 * returns never changes.
 */
export class Admin {
  readonly log: Log;
  readonly logId: string;
  private readonly protocol: Writable<AdminOperation>;
  private readonly reader: AdminReader;
  /** The `createdAt` of each store that `store` has returned, which identifies the store that the caller means. */
  private readonly createdAtByName = new Map<string, Date>();
  private writer: Writer<AdminOperation> | undefined;
  /** Every writer leaves a snapshot, so that the stores survive a loss of the admin topic's messages. */
  private snapshotDueAt = Infinity;
  /** The queue of calls. It resolves with whether the last one failed. */
  private queue = Promise.resolve(false);

  private constructor(log: Log, logId: string, protocol: Writable<AdminOperation>) {
    this.log = log;
    this.logId = logId;
    this.protocol = protocol;
    this.reader = new AdminReader(log, logId);
  }

  /** Opens an Admin and reads the admin topic to its end. It writes nothing there until an operation is issued. */
  static async open(log: Log, { adminVersion = AdminOperation.version }: AdminOptions = {}): Promise<Admin> {
    const admin = new Admin(log, await requireLog(log).id(), adminOperationAt(adminVersion));
    await admin.catchUp();
    return admin;
  }

  /** The version of AdminOperation that this Admin writes. */
  get version(): number {
    return this.protocol.version;
  }

  get stores(): Stores {
    return this.reader.catalog.stores;
  }

  entry(name: string): Entry {
    return this.reader.catalog.entry(name);
  }

  /**
   * Returns a store as of the last operation read. Once that store is deleted this throws, even if another has taken
   * the name, so that work on one store never continues in its successor.
   */
  store(name: string): StoreMetaValue {
    const store = this.stores.get(name);
    if (store && !this.createdAtByName.has(name)) this.createdAtByName.set(name, store.createdAt);
    if (store && store.createdAt.getTime() === this.createdAtByName.get(name)!.getTime()) return store;
    if (this.reader.hasLostHistory) throw this.reader.historyLostError();
    const { name: logName } = this.log;
    const deletion = this.entry(name).deletions.findLast(({ storeName }) => storeName === name);
    if (deletion) {
      const what = deletion.createdAt ? "was deleted" : `was lost with the beginning of ${ADMIN_TOPIC}`;
      const next = store ? " Another store has its name now." : "";
      const rest = deletion.topicsDeleted ? "" : ` To remove its topics, run avrolve store delete ${name} --yes.`;
      throw new StreamError("NO_SUCH_STORE", `The store ${name} in ${logName} ${what}.${next}${rest}`);
    }
    const suggestion = closest(name, [...this.stores.keys()]);
    const advice = suggestion === undefined ? "Check the log, or create the store." : `Did you mean ${suggestion}?`;
    throw new StreamError("NO_SUCH_STORE", `${logName} has no store ${JSON.stringify(name)}. ${advice}`);
  }

  /**
   * Says whether a store was deleted. A mirror's copy that has been mirrored again is the same store, and does not
   * count.
   */
  wasDeleted(name: string, createdAt: Date): boolean {
    const isThatStore = (store: { storeName: string; createdAt: Date | null } | null): boolean =>
      store?.storeName === name && store.createdAt?.getTime() === createdAt.getTime();
    const { store, deletions } = this.entry(name);
    return !isThatStore(store) && deletions.some(isThatStore);
  }

  /** Says whether the store is a mirror's copy, which it is if its last push began in another log. */
  isCopy(name: string): boolean {
    const { change } = this.entry(name).definition.findLast((each) => each.change.type === "BeginPush") ?? {};
    return change?.type === "BeginPush" && (change.value.logId ?? this.logId) !== this.logId;
  }

  /**
   * Throws if the store is a mirror's copy. A push or a schema of its own would cut it off from its source for good.
   */
  refuseCopy(name: string, advice: string): void {
    if (!this.isCopy(name)) return;
    const problem = `${name} in ${this.log.name} is a mirror's copy, which this would cut off from its source for good.`;
    throw new StreamError("MIRRORED_STORE", `${problem} ${advice}`);
  }

  /** Applies every operation that the log had acknowledged before the call. */
  catchUp(): Promise<void> {
    return this.enqueue(async () => {
      await this.reader.read(false);
      if (performance.now() < this.snapshotDueAt) return;
      this.snapshotDueAt = Infinity;
      await this.reader.save();
    });
  }

  /**
   * Writes an operation, and resolves once it has been read back, so that the store shows it. An operation that is
   * already known not to apply is not written.
   */
  async issue(storeName: string, change: AdminChange): Promise<Outcome> {
    return (await this.issueAll(storeName, [change]))[0]!;
  }

  /**
   * Issues several operations. All are checked against the admin version before any is written, but each then applies
   * or fails by itself.
   */
  issueAll(storeName: string, changes: readonly AdminChange[]): Promise<Outcome[]> {
    return this.submit(changes.map((change) => this.operationOf(storeName, change)));
  }

  /** Throws as `issue` would if the admin version cannot carry the change. */
  checkWritable(storeName: string, change: AdminChange): void {
    this.protocol.encode(this.forProtocolVersion(this.operationOf(storeName, change)));
  }

  /** Reports a replica's verdicts on partitions. Repeating a report writes nothing. */
  report(
    storeName: string,
    { storeVersion, pushId }: Pick<StoreVersion, "storeVersion" | "pushId">,
    reports: readonly Omit<PartitionReportInit, "logId">[],
  ): Promise<Outcome[]> {
    // The counts are left out at an older admin version, since refusing the report would stall every push. A failure's
    // message has the counts anyway.
    const isOlder = this.protocol.version < FIRST_VERSION_WITH_COUNTS;
    const unset = isOlder ? { recordCount: null, expectedRecordCount: null, countVerdict: null } : {};
    const changes = reports.map((report): AdminChange => ({
      type: "ReportPartition",
      value: { storeVersion, pushId, report: { ...report, ...unset, logId: this.logId } },
    }));
    return this.issueAll(storeName, changes);
  }

  /** Does what `issueAll` does, for operations that have their ids already. */
  submit(operations: readonly AdminOperation[]): Promise<Outcome[]> {
    return this.enqueue(async () => {
      for (const operation of operations) this.protocol.encode(this.forProtocolVersion(operation));
      await this.reader.read(true);
      const trial = this.reader.catalog.subset(operations.map(({ storeName }) => storeName));
      const outcomes = operations.map((operation) => outcomeOf(trial.apply(operation)));
      const applicable = operations.filter((_, index) => outcomes[index]!.applied);
      if (applicable.length === 0) return outcomes;
      await this.write(applicable);
      const awaited = new Set(applicable.map(({ operationId }) => operationId));
      const found = new Map<string, Outcome>();
      await this.reader.read(false, ({ operationId }, reason) => {
        if (awaited.delete(operationId)) found.set(operationId, outcomeOf(reason));
      });
      if (applicable.some(isWorthSnapshot))
        this.snapshotDueAt = Math.min(this.snapshotDueAt, performance.now() + SNAPSHOT_DELAY_MILLIS);
      if (awaited.size === 0) return operations.map(({ operationId }, at) => found.get(operationId) ?? outcomes[at]!);
      const problem = `${this.log.name} acknowledged an admin operation, but ${ADMIN_TOPIC} does not hold it.`;
      throw new StreamError("ADMIN_OPERATION_LOST", `${problem} Do reads and writes reach the same cluster?`);
    });
  }

  /** Closes the writer and leaves the log open. Every operation is acknowledged by now, so it never fails. */
  async close(): Promise<void> {
    const wasFailing = await this.queue;
    await this.enqueue(async () => {
      await this.writer?.close().catch(() => undefined);
      this.writer = undefined;
    });
    // After a failure the snapshot is skipped, so as not to wait again for a log that is out of reach.
    if (wasFailing || this.snapshotDueAt === Infinity) return;
    this.snapshotDueAt = 0;
    await this.catchUp().catch(() => undefined);
  }

  private enqueue<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work);
    this.queue = result.then(
      () => false,
      () => true,
    );
    return result;
  }

  private async write(operations: readonly AdminOperation[]): Promise<void> {
    const writer = this.writer ?? (await openWriter(this.log, ADMIN_TOPIC, this.protocol, { partitions: 1 }));
    // A failed writer is dropped: its next message would follow a gap, which would block every reader.
    this.writer = undefined;
    for (const operation of operations) await writer.put(operation.storeName, this.forProtocolVersion(operation));
    await writer.flush();
    this.writer = writer;
  }

  private operationOf(storeName: string, change: AdminChange): AdminOperation {
    let issuedAt = new Date();
    if (change.type === "CreateStore") {
      // The time identifies the store, so it must differ from that of any deleted store of the name.
      while (this.wasDeleted(storeName, issuedAt)) issuedAt = new Date(issuedAt.getTime() + 1);
    }
    const storeCreatedAt = this.createdAtByName.get(storeName) ?? null;
    return AdminOperation.create({ operationId: randomUUID(), issuedAt, storeName, change, storeCreatedAt });
  }

  /** Leaves out `storeCreatedAt` at admin versions without deletions, where a name always means the same store. */
  private forProtocolVersion(operation: AdminOperation): AdminOperation {
    return this.protocol.version < FIRST_VERSION_WITH_DELETION ? { ...operation, storeCreatedAt: null } : operation;
  }
}

/** Opens an Admin, runs `work` with it, and closes it. */
export async function withAdmin<T>(log: Log, options: AdminOptions, work: (admin: Admin) => Promise<T>): Promise<T> {
  const admin = await Admin.open(log, options);
  try {
    return await work(admin);
  } finally {
    await admin.close();
  }
}
