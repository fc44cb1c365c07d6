// The `store status` command.
import { count, safeJson, visible } from "../../report/terminal.js";
import {
  listStores,
  readStore,
  readStoreHealth,
  type StoreHealth,
  type StoreStatus,
  type StoreVersionStatus,
} from "../../stream/index.js";
import { print } from "../print.js";
import { withLog, withLogsAt } from "../stream/logs.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { storeStatusCommand } from "./commands.js";
import { describeSize, listOf, settingsLine } from "./wording.js";

/** A running mirror or ingest reports far more often than this, so a longer silence gets a warning. */
const SILENCE_MILLIS = 30_000;

/** Rounds a duration, as in "4 s" or "3 h". */
function spanOf(millis: number): string {
  const units = Object.entries({ s: 1000, min: 60_000, h: 3_600_000, d: 86_400_000 });
  const [unit, size] = units.findLast((each) => millis >= 2 * each[1]) ?? units[0]!;
  return `${Math.max(0, Math.round(millis / size))} ${unit}`;
}

function detailOf(version: StoreVersionStatus): string {
  const { status, failure, size, unfinishedTasks } = version;
  if (failure) return `${failure.code}: ${failure.message}`;
  const contents = `${size ? `${describeSize(size)}, ` : ""}key ${version.key}`;
  if (status === "READY") return contents;
  if (status === "PUSHED")
    return `${contents}; no replica has reported ${listOf("partition", version.silentPartitions)}`;
  if (status !== "PUSHING") return "";
  const job = version.job === null ? "" : `job ${version.job}, `;
  return unfinishedTasks.length > 0 && (job || version.tasks > 1)
    ? `${job}waiting for ${listOf("task", unfinishedTasks)}`
    : `${job}running, or abandoned`;
}

function age(time: Date): number {
  return Date.now() - time.getTime();
}

function mirrorLines({ mirror }: StoreStatus): string[] {
  if (!mirror) return [];
  const { source, reportedAt, reachedSourceAt, lagMessages, completeAsOf } = mirror;
  const behind = `${count(lagMessages, "message")} behind, complete as of ${spanOf(age(completeAsOf))} ago`;
  const line = `  mirrored from ${source}: ${behind}, reported ${spanOf(age(reportedAt))} ago`;
  if (age(reportedAt) > SILENCE_MILLIS)
    return [line, "    warning: The mirror is not running, or cannot reach this log."];
  if (age(reachedSourceAt) <= SILENCE_MILLIS) return [line];
  return [line, `    warning: The mirror has not reached its source for ${spanOf(age(reachedSourceAt))}.`];
}

function realTimeLines({ realTime, mirror }: StoreStatus & StoreHealth): string[] {
  if (!realTime) return [];
  const { unrelayedWrites, oldestUnrelayedAt, partitions, unseenSourceLogIds } = realTime;
  const oldest = oldestUnrelayedAt ? `, the oldest from ${spanOf(age(oldestUnrelayedAt))} ago` : "";
  const isPartial = unseenSourceLogIds.length > 0;
  const least = isPartial ? "at least " : "";
  const total = unrelayedWrites === null ? "unknown" : `${least}${unrelayedWrites}`;
  const lines = [`  real-time writes not yet relayed: ${total}${oldest}`];
  if (isPartial) {
    const copy = mirror
      ? `This is a mirror's copy, and writes wait in the logs that take them, such as ${mirror.source}. `
      : "";
    const ids = unseenSourceLogIds.join(", ");
    lines.push(
      `    warning: ${copy}${mirror ? "The count" : "That"} leaves out the logs with the ids ${ids}. Add --source.`,
    );
  }
  for (const leader of new Set(partitions.map((each) => each.leader))) {
    const led = partitions.filter((each) => each.leader === leader);
    const waiting = led.reduce((sum, each) => sum + (each.unrelayedWrites ?? 0), 0);
    const backlog = isPartial && waiting === 0 ? "" : `, ${least}${waiting} not yet relayed`;
    const which = listOf(
      "partition",
      led.map(({ partition }) => partition),
    );
    lines.push(`    ${which}: ${leader === null ? "never led" : `last led by ${leader}`}${backlog}`);
  }
  return lines;
}

function replicaLines({ replicas }: StoreHealth): string[] {
  return replicas.flatMap(({ process, folder, group, reportedAt, follows, servingVersion, loadingVersion }) => {
    const parts = [
      servingVersion === null ? "serves nothing" : `serves v${servingVersion}`,
      ...(loadingVersion === null ? [] : [`loads v${loadingVersion}`]),
      `${follows ? "reported" : "ran once,"} ${spanOf(age(reportedAt))} ago`,
    ];
    const line = `  replica ${folder} (${process}${group === null ? "" : `, group ${group}`}): ${parts.join(", ")}`;
    const isSilent = follows && age(reportedAt) > SILENCE_MILLIS;
    return isSilent ? [line, "    warning: Its ingest is not running, or cannot reach this log."] : [line];
  });
}

function linesOf(store: StoreStatus & StoreHealth): string[] {
  const { name, servingVersion, versions } = store;
  const width = String(versions.at(-1)?.version).length;
  const rows = versions.flatMap((version) => {
    const { status, startedAt, hybrid, rolledBack, failure } = version;
    const time = startedAt.toISOString().replace(/\.\d+/, "");
    const kind =
      failure || status === "RETIRED" ? "" : `${rolledBack ? "rolled back, " : ""}${hybrid ? "hybrid, " : ""}`;
    const row = `  v${String(version.version).padEnd(width)}  ${status.padEnd(7)}  ${time}  ${kind}${detailOf(version)}`;
    return [row.trimEnd(), ...version.warnings.map((warning) => `    warning: ${warning}`)];
  });
  const serving = servingVersion === null ? "no version is served" : `serving v${servingVersion}`;
  const health = [
    ...realTimeLines(store),
    ...replicaLines(store),
    ...store.warnings.map((each) => `  warning: ${each}`),
  ];
  return [
    `${name}: ${serving}`,
    `  ${settingsLine(store)}`,
    ...[...mirrorLines(store), ...rows, ...health].map(visible),
  ];
}

export function runStatus({
  log: location,
  name,
  format,
  source = [],
}: ArgumentsOf<typeof storeStatusCommand>): Promise<void> {
  return withLog(location, async (log) => {
    const stores: (StoreStatus & StoreHealth)[] = [];
    await withLogsAt(source, {}, async (sources) => {
      for (const store of name === undefined ? await listStores(log) : [await readStore(log, name)])
        stores.push({ ...store, ...(await readStoreHealth(log, store.name, { sources })) });
    });
    if (format === "json") print(safeJson({ statusVersion: 1, stores }));
    else print(stores.map((store) => linesOf(store).join("\n")).join("\n\n") || `${log.name} has no stores.`);
  });
}
