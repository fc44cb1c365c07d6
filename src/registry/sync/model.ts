import type { Level } from "../../compat/level.js";
import type { SchemaReference } from "../client/index.js";

/** One version of a subject, as a registry holds it. */
export interface Entry {
  readonly version: number;
  readonly id: number;
  /** Soft-deleted: it no longer counts, yet its id resolves. */
  readonly deleted?: true;
  /** Absent for Avro. */
  readonly schemaType?: string;
  /** It has Confluent's `metadata` or `ruleSet`, which are not recorded. */
  readonly hasContract?: true;
  readonly references?: readonly SchemaReference[];
  readonly schema: string;
}

export interface Subject {
  readonly name: string;
  /** Its own level, if it has one. */
  readonly compatibility?: Level;
  /** In order. */
  readonly versions: readonly Entry[];
}

/** Some of a registry's subjects, with all that they refer to. */
export interface Snapshot {
  /** The level of subjects that have none of their own. */
  readonly compatibility: Level;
  /** The highest id that the registry has issued, also to a schema that is not here. Messages may still carry it. */
  readonly highestId?: number | undefined;
  readonly subjects: ReadonlyMap<string, Subject>;
}

export function levelOf({ compatibility, subjects }: Snapshot, subject: string): Level {
  return subjects.get(subject)?.compatibility ?? compatibility;
}

export function entryAt(
  { subjects }: Snapshot,
  { subject, version }: Omit<SchemaReference, "name">,
): Entry | undefined {
  return subjects.get(subject)?.versions.find((entry) => entry.version === version);
}

export function idsOf({ subjects }: Snapshot): number[] {
  return [...subjects.values()].flatMap(({ versions }) => versions.map(({ id }) => id));
}

export function highestIdOf(snapshot: Snapshot): number {
  return idsOf(snapshot).reduce((highest, id) => Math.max(highest, id), snapshot.highestId ?? 0);
}

/** A subject's name in a message. */
export function quoted(subject: string): string {
  return JSON.stringify(subject);
}
