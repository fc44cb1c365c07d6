import { type Entry, FIRST, LIVE, type SchemaRow, type Tables } from "../storage/tables.js";
import type { Source } from "./analyse.js";
import { CODES, ApiError } from "./errors.js";
import { MAX_REFERENCE_DEPTH, MAX_REFERENCED_LENGTH, MAX_REFERENCES } from "./limits.js";
import type { Reference } from "./types.js";

export function referencesOf({ refs }: SchemaRow): Reference[] {
  return JSON.parse(refs) as Reference[];
}

export function sortedReferences(references: readonly Reference[]): Reference[] {
  const order = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
  return references.toSorted((a, b) => order(a.name, b.name) || order(a.subject, b.subject) || a.version - b.version);
}

function unusable({ name, subject, version }: Reference, reason: string): ApiError {
  const target = `${version === -1 ? "the latest version" : `version ${version}`} of subject '${subject}'`;
  return new ApiError(CODES.badSchema, `The reference "${name}" is to ${target}, which ${reason}.`);
}

/** Follows references within one transaction, reading each target once. */
export class ReferenceReader {
  private readonly tables: Tables;
  private readonly targets = new Map<string, Entry>();

  constructor(tables: Tables) {
    this.tables = tables;
  }

  /** With -1 replaced by the latest version. */
  async pin(references: readonly Reference[]): Promise<Reference[]> {
    const pinned: Reference[] = [];
    for (const reference of references) {
      pinned.push(
        reference.version === -1 ? { ...reference, version: (await this.target(reference)).version } : reference,
      );
    }
    return pinned;
  }

  async requireLive(references: readonly Reference[]): Promise<void> {
    for (const reference of references) {
      if ((await this.target(reference)).deleted) throw unusable(reference, "is deleted");
    }
  }

  /** Depth first; of two references with one name, the first counts. */
  async source(text: string, direct: readonly Reference[]): Promise<Source> {
    const found = new Map<string, Source["references"][number]>();
    let length = 0;
    const tooLarge = (limit: string): ApiError =>
      new ApiError(CODES.tooLarge, `The references exceed the limit of ${limit}. Inline or drop some types.`);
    const follow = async (references: readonly Reference[], depth: number): Promise<void> => {
      for (const reference of references) {
        if (found.has(reference.name)) continue;
        if (depth > MAX_REFERENCE_DEPTH) throw tooLarge(`${MAX_REFERENCE_DEPTH} in a chain`);
        if (found.size === MAX_REFERENCES) throw tooLarge(`${MAX_REFERENCES} schemas in all`);
        const target = await this.target(reference);
        length += target.body.length + target.refs.length;
        if (length > MAX_REFERENCED_LENGTH) throw tooLarge(`${MAX_REFERENCED_LENGTH} characters in all`);
        found.set(reference.name, { file: `${target.subject} version ${target.version}`, text: target.body });
        await follow(referencesOf(target), depth + 1);
      }
    };
    await follow(direct, 1);
    // Even one that lost to another of its name must exist, since it is stored.
    for (const reference of direct) await this.target(reference);
    return { text, references: [...found.values()] };
  }

  stored(row: SchemaRow): Promise<Source> {
    return this.source(row.body, referencesOf(row));
  }

  private async target(reference: Reference): Promise<Entry> {
    const { subject, version } = reference;
    const key = `${version} ${subject}`;
    const target =
      this.targets.get(key) ??
      (version === -1 ? (await this.tables.newest(subject, LIVE, FIRST))[0] : await this.tables.entry(reference));
    if (!target) throw unusable(reference, "does not exist. Register it first");
    this.targets.set(key, target);
    return target;
  }
}
