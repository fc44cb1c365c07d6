import type { SchemaReference as Reference } from "../client/answers.js";
import { subjectWithin } from "../client/context.js";
import { referencesOf, type SchemaRow } from "../storage/schema-row.js";
import { type Entry, LIVE, type Tables, type VersionKey, type Visibility } from "../storage/tables.js";
import type { Source } from "./analysis/stored-form.js";
import { ApiError, CODES } from "./errors.js";
import { MAX_REFERENCE_DEPTH, MAX_REFERENCED_LENGTH, MAX_REFERENCES } from "./limits.js";

/** Resolves a reference of a schema in this context. It follows no alias, and never falls back to another context. */
export function targetOf(context: string, reference: Reference): Reference & VersionKey {
  return { ...reference, subject: subjectWithin(context, reference.subject) };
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

  /** Replaces the version -1 in references by the number of the latest version. */
  async pin(context: string, references: readonly Reference[]): Promise<Reference[]> {
    const pinned: Reference[] = [];
    for (const reference of references) {
      pinned.push(
        reference.version === -1
          ? { ...reference, version: (await this.target(context, reference)).version }
          : reference,
      );
    }
    return pinned;
  }

  /** Sorts references and drops duplicates, unless that would change which of two references with one name wins. */
  async normalized(context: string, references: readonly Reference[]): Promise<readonly Reference[]> {
    const order = (a: string, b: string): number => (a < b ? -1 : a > b ? 1 : 0);
    const distinct = new Map(references.map((reference) => [JSON.stringify(reference), reference]));
    const sorted = [...distinct.values()].sort(
      (a, b) => order(a.name, b.name) || order(a.subject, b.subject) || a.version - b.version,
    );
    const winners = async (list: readonly Reference[]): Promise<string> =>
      JSON.stringify((await this.source(context, "", list)).references.map(({ file }) => file).sort());
    return (await winners(sorted)) === (await winners(references)) ? sorted : references;
  }

  async requireLive(context: string, references: readonly Reference[]): Promise<void> {
    for (const reference of references) {
      if ((await this.target(context, reference)).deleted) throw unusable(targetOf(context, reference), "is deleted");
    }
  }

  /** Collects a text with all that it refers to, depth first. Of two references with one name, the first wins. */
  async source(context: string, text: string, direct: readonly Reference[]): Promise<Source> {
    const found = new Map<string, Source["references"][number]>();
    let length = 0;
    const tooLarge = (limit: string): ApiError =>
      new ApiError(CODES.tooLarge, `The references exceed the limit of ${limit}. Inline or drop some types.`);
    const follow = async (within: string, references: readonly Reference[], depth: number): Promise<void> => {
      for (const reference of references) {
        // Even a reference that lost to another of its name must exist, since it is stored.
        const target = await this.target(within, reference);
        if (found.has(reference.name)) continue;
        if (depth > MAX_REFERENCE_DEPTH) throw tooLarge(`${MAX_REFERENCE_DEPTH} in a chain`);
        if (found.size === MAX_REFERENCES) throw tooLarge(`${MAX_REFERENCES} schemas in all`);
        length += target.body.length + target.refs.length;
        if (length > MAX_REFERENCED_LENGTH) throw tooLarge(`${MAX_REFERENCED_LENGTH} characters in all`);
        found.set(reference.name, { file: `${target.subject} version ${target.version}`, text: target.body });
        await follow(target.context, referencesOf(target), depth + 1);
      }
    };
    await follow(context, direct, 1);
    return { text, references: [...found.values()] };
  }

  stored(row: SchemaRow): Promise<Source> {
    return this.source(row.context, row.body, referencesOf(row));
  }

  private async target(context: string, written: Reference): Promise<Entry> {
    const reference = targetOf(context, written);
    const { subject, version } = reference;
    const key = `${version} ${subject}`;
    const target =
      this.targets.get(key) ??
      (version === -1 ? await this.tables.latest(subject) : await this.tables.entry(reference));
    if (!target) throw unusable(reference, "does not exist. Register it first");
    this.targets.set(key, target);
    return target;
  }
}

const MAX_NAMED_REFERRERS = 10;

const describeVersion = ({ subject, version }: VersionKey): string => `version ${version} of subject '${subject}'`;

/**
 * Throws if a version is referenced. Live referrers block a soft delete, and all referrers block a permanent one. Those
 * in `deletedSubject` never block, since they are deleted too.
 */
export async function requireUnreferenced(
  tables: Tables,
  targets: readonly VersionKey[],
  blocking: Visibility,
  deletedSubject?: string,
): Promise<void> {
  for (const target of targets) {
    const referrers = (await tables.referrers(target, blocking))
      .filter(({ subject }) => subject !== deletedSubject)
      .map(describeVersion);
    if (referrers.length === 0) continue;
    const more = referrers.length > MAX_NAMED_REFERRERS ? ` and ${referrers.length - MAX_NAMED_REFERRERS} more` : "";
    throw new ApiError(
      CODES.referenced,
      `There are references to ${describeVersion(target)}, from ${referrers.slice(0, MAX_NAMED_REFERRERS).join(", ")}${more}. ` +
        `Delete those ${blocking === LIVE ? "" : "permanently "}first.`,
    );
  }
}
