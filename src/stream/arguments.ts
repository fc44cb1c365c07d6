// The limits and the checks on what callers pass to avrolve/stream. TypeScript catches most of these mistakes, so the
// checks are for callers in JavaScript.
import { refuseStaleCode } from "../codec/compile.js";
import { didYouMean } from "../schema/suggest.js";
import { describe } from "../wire/fault.js";
import type { Log } from "./log/log.js";

/** This fits a Kafka broker's default limit, with room for the broker's own framing. */
export const DEFAULT_MAX_MESSAGE_BYTES = 1_000_000;
export const MIN_MAX_MESSAGE_BYTES = 1024;
export const DEFAULT_MAX_BUFFERED_BYTES = 8 * 2 ** 20;
/** Even a chunked value has a limit, because a reader assembles it in memory. */
export const MAX_VALUE_BYTES = 256 * 2 ** 20;

export function requireLog(log: Log): Log {
  if (typeof (log as Partial<Log> | null | undefined)?.id === "function") return log;
  throw new TypeError(`A log is what openLog resolves with, or kafkaLog returns, not ${describe(log)}.`);
}

/** Checks that each argument is a log, and indexes the logs by their ids. */
export async function logsById(logs: readonly Log[]): Promise<Map<string, Log>> {
  return new Map(await Promise.all(logs.map(async (log) => [await requireLog(log).id(), log] as const)));
}

/** Throws unless `protocol` is generated code that fits this runtime and has all of `members`. */
export function requireProtocol(protocol: object, members: readonly string[]): void {
  refuseStaleCode(protocol);
  const given = protocol as Record<string, unknown> | null | undefined;
  if (typeof given?.["schema"] === "string" && members.every((member) => given[member] !== undefined)) return;
  throw new TypeError(`The protocol is one that avrolve generate wrote, not ${describe(protocol)}.`);
}

/** Throws on a misspelled option, which would otherwise be ignored. */
export function requireKnownOptions(options: object, known: readonly string[]): void {
  const unknown = Object.keys(options).find((name) => !known.includes(name));
  if (unknown === undefined) return;
  const advice = didYouMean(unknown, known) ?? `The options are ${known.join(", ")}.`;
  throw new TypeError(`There is no option ${describe(unknown)}. ${advice}`);
}
