// Describes readers in messages.
import { count } from "../../../report/terminal.js";
import { versionRanges } from "../../../schema/versions.js";
import type { Reach, ReaderBuild, Refusal } from "../../client/readers.js";

export const NEW_SCHEMA = "the new schema";
export const READERS_HEADING = "The schema is incompatible with the readers of subject";
const MAX_NAMED = 10;

export interface Named extends ReaderBuild {
  readonly service: string;
  readonly user?: string | undefined;
}

/** Formats a time with its numbers as separate words, so that a finding's fingerprint leaves them out. */
export function describeTime(iso: string): string {
  return `${iso.slice(0, 10)} ${iso.slice(11, 16)} UTC`;
}

/** Describes readers, as in `"billing" (2 running instances), "audit" (stopped; last seen 2031-05-01 02:00 UTC)`. */
export function describeReaders(readers: readonly Named[]): string {
  const named = readers.slice(0, MAX_NAMED).map(({ service, user, instances, lastSeen }) => {
    const state = instances > 0 ? count(instances, "running instance") : `stopped; last seen ${describeTime(lastSeen)}`;
    return `${JSON.stringify(service)} (${user === undefined || user === service ? "" : `user ${user}; `}${state})`;
  });
  return named.join(", ") + (readers.length > MAX_NAMED ? ` and ${readers.length - MAX_NAMED} more` : "");
}

export function describeRefusal({ service, subject, user, reason }: Refusal): string {
  const who =
    service === undefined ? "many readers" : `${JSON.stringify(service)}, a reader of ${JSON.stringify(subject)}`;
  return `The registry turned away ${who}${user === undefined ? "" : `, from the user ${user}`}. ${reason}`;
}

export function describeLoss(writer: string, field: string, readers: readonly Named[]): string {
  return `${field} is gone from ${writer}, and is read by ${describeReaders(readers)}, which will get only its default.`;
}

/** Describes the `chosen` versions as ranges, among all the versions that a reader was checked against. */
export function describeReach(chosen: readonly number[], { versions = [], unreadable = [] }: Reach): string {
  return versionRanges(
    new Set(chosen),
    [...versions, ...unreadable].sort((a, b) => a - b),
  );
}
