import { unsharedMembers } from "../../schema/identity.js";
import { matchFields } from "../../schema/match.js";
import type { Field, RecordSchema } from "../../schema/model.js";
import type { Side } from "./place.js";
import { renamedFields } from "./renames.js";

/** The fields of two records, matched up, without those that are identical. Each list is in the order of its schema. */
export interface RecordPair {
  readonly reader: RecordSchema;
  readonly writer: RecordSchema;
  /** The fields that both sides have, but that differ. */
  readonly changed: readonly Readonly<Record<Side, Field>>[];
  /** The reader's fields that nothing fills. */
  readonly absent: readonly Field[];
  /** The writer's fields that nothing reads. */
  readonly skipped: readonly Field[];
  /** Maps an absent field to the skipped one that seems to be the same field under another name. */
  readonly renames: ReadonlyMap<Field, Field>;
}

export function pairRecords(reader: RecordSchema, writer: RecordSchema): RecordPair {
  const unshared = unsharedMembers(reader, writer).map((index) => reader.fields[index]!);
  // An alias can take a value away from a field that is itself unchanged.
  const isWhole = unshared.some((field) => field.aliases.length > 0);
  const fields = isWhole ? reader.fields : unshared;
  const matches = matchFields({ fields }, writer);
  const changed: Record<Side, Field>[] = [];
  const skipped: Field[] = [];
  const filled = new Set<Field>();
  for (const index of isWhole ? writer.fields.keys() : unsharedMembers(writer, reader)) {
    const match = matches[index];
    if (!match) skipped.push(writer.fields[index]!);
    else {
      changed.push({ reader: match, writer: writer.fields[index]! });
      filled.add(match);
    }
  }
  const absent = filled.size === 0 ? fields : fields.filter((field) => !filled.has(field));
  const renames = renamedFields(reader, writer, absent, skipped);
  return { reader, writer, changed, absent, skipped, renames };
}
