// A draft is what the Check form holds. Nothing here touches the document, so tests run it as the page does.
import type { SchemaInput, SchemaMetadata, SchemaReference } from "../../../client/answers.js";
import type { DryRun } from "../../../core/types.js";
import { indented, type VersionSource } from "../../source.js";
import type { Api } from "../api.js";

/** A reference as the user typed it. */
export type DraftReference = Readonly<Record<keyof SchemaReference, string>>;

export interface Draft {
  readonly schema: string;
  readonly references: readonly DraftReference[];
  /** JSON, or blank where none is sent. */
  readonly metadata: string;
  readonly normalize: boolean;
}

export const BLANK: Draft = { schema: "", references: [], metadata: "", normalize: false };

export function draftOf({ schema, references, metadata }: VersionSource): Draft {
  return {
    ...BLANK,
    schema: indented(schema),
    references: references.map(({ name, subject, version }) => ({ name, subject, version: String(version) })),
    metadata: metadata ? indented(JSON.stringify(metadata)) : "",
  };
}

function referenceOf({ name, subject, version }: DraftReference): SchemaReference {
  const number = /^\s*(?:v?(\d+)|latest|-1)?\s*$/.exec(version);
  if (!number) throw new Error(`The version of the reference to ${subject} is a number or "latest", not ${version}.`);
  return { name: name || subject, subject, version: Number(number[1] ?? -1) };
}

function metadataOf(text: string): SchemaMetadata | undefined {
  try {
    return text.trim() === "" ? undefined : (JSON.parse(text) as SchemaMetadata);
  } catch (cause) {
    throw new Error(`The metadata is not JSON. ${(cause as Error).message}`, { cause });
  }
}

function bodyOf({ schema, references, metadata }: Draft): SchemaInput {
  const filled = references.filter(({ name, subject }) => name !== "" || subject !== "");
  return { schema, references: filled.map(referenceOf), metadata: metadataOf(metadata) };
}

export interface Checked extends DryRun {
  readonly headline: string;
}

function headlineOf({ outcome, version, id, refusal }: DryRun): string {
  if (refusal) return `Would be refused, with error ${refusal.error_code}`;
  if (outcome === "known") return `Already registered as v${version!}, with the id ${id!}`;
  return `Would be registered as v${version!}`;
}

/** Asks the server what registering the draft would answer now. */
export async function checkDraft(api: Api, subject: string, draft: Draft): Promise<Checked> {
  const rehearsal = await api.check(subject, bodyOf(draft), draft.normalize);
  return { ...rehearsal, headline: headlineOf(rehearsal) };
}
