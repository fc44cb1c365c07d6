// Mistakes that the types catch, told clearly to those who call from JavaScript.
import { refuseStaleCode } from "../codec/compile.js";
import { didYouMean } from "../schema/suggest.js";
import { describe } from "../wire/fault.js";
import type { Log } from "./log/log.js";

/** Fits a Kafka broker's default limit, with room for the broker's own framing. */
export const DEFAULT_MAX_MESSAGE_BYTES = 1_000_000;
export const DEFAULT_MAX_BUFFERED_BYTES = 8 * 2 ** 20;
export const MIN_MAX_MESSAGE_BYTES = 1024;
/** A value is assembled in memory. */
export const MAX_VALUE_BYTES = 256 * 2 ** 20;

export function requireLog(log: Log): Log {
  if (typeof (log as Partial<Log> | null | undefined)?.id === "function") return log;
  throw new TypeError(`A log is what openLog resolves with, or kafkaLog returns, not ${describe(log)}.`);
}

export function requireProtocol(protocol: object, members: readonly string[]): void {
  refuseStaleCode(protocol);
  const given = protocol as Record<string, unknown> | null | undefined;
  if (typeof given?.["schema"] === "string" && members.every((member) => given[member] !== undefined)) return;
  throw new TypeError(`The protocol is one that avrolve generate wrote, not ${describe(protocol)}.`);
}

export function requireKnownOptions(options: object, known: readonly string[]): void {
  const stray = Object.keys(options).find((name) => !known.includes(name));
  if (stray === undefined) return;
  const advice = didYouMean(stray, known) ?? `The options are ${known.join(", ")}.`;
  throw new TypeError(`There is no option ${describe(stray)}. ${advice}`);
}

export async function logsById(logs: readonly Log[]): Promise<Map<string, Log>> {
  return new Map(await Promise.all(logs.map(async (log) => [await requireLog(log).id(), log] as const)));
}
