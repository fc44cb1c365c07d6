// Turns stored versions into the bodies of responses.
import { DEFAULT_CONTEXT } from "../../client/context.js";
import { contentOf, metadataOf, referencesOf } from "../../storage/schema-row.js";
import type { Entry } from "../../storage/tables.js";
import { ReferenceReader, targetOf } from "../references.js";
import type { Transaction } from "../transactions.js";
import type { Format, SubjectVersion } from "../types.js";

export function answerOf(entry: Entry): SubjectVersion {
  const { subject, version, id, guid, body } = entry;
  const [references, metadata] = [referencesOf(entry), metadataOf(entry)];
  const optional = { ...(references.length > 0 && { references }), ...(metadata && { metadata }) };
  return { subject, version, id, guid, schemaType: "AVRO", ...optional, schema: body, deleted: entry.deleted === 1 };
}

/** Drops members from a response, which leaves out what its request gave. */
export function without<T extends object, Key extends keyof T>(answer: T, ...keys: Key[]): Omit<T, Key> {
  return Object.fromEntries(Object.entries(answer).filter(([key]) => !keys.includes(key as Key))) as Omit<T, Key>;
}

export async function formatted(
  { tables, analyse }: Transaction,
  entry: Entry,
  query: Format,
): Promise<SubjectVersion> {
  let answer = answerOf(entry);
  const { references } = answer;
  const { findTags = [] } = query;
  const isResolved = references && query.format?.toLowerCase() === "resolved";
  const source = (isResolved || findTags.length > 0) && (await new ReferenceReader(tables).stored(entry));
  if (source && isResolved) answer = { ...answer, schema: analyse({ kind: "inline", source }) };
  if (source && findTags.length > 0) {
    const isWanted = (tag: string): boolean => findTags.includes("*") || findTags.includes(tag);
    const schemaTags = analyse({ kind: "tags", source }).filter(({ tags }) => tags.some(isWanted));
    if (schemaTags.length > 0) answer = { ...answer, schemaTags };
  }
  if (references && query.referenceFormat === "qualified" && entry.context !== DEFAULT_CONTEXT) {
    answer = { ...answer, references: references.map((reference) => targetOf(entry.context, reference)) };
  }
  return answer;
}

/** On a version's route, Confluent works the guid out again after it has qualified the references. */
export function withGuidAsShown(answer: SubjectVersion, entry: Entry): SubjectVersion {
  const { references = [], metadata } = answer;
  return JSON.stringify(references) === entry.refs
    ? answer
    : { ...answer, guid: contentOf(answer.schema, references, metadata).guid };
}
