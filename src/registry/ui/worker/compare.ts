import { diffSchemas } from "../../../compat/diff.js";
import { pageChange } from "../../../report/html/items.js";
import { matrixOf } from "../../../report/html/matrix.js";
import { versionTypes } from "../../../report/html/reference.js";
import type { Matrix, PageChange } from "../../../report/page/data.js";
import type { VersionTypes } from "../../../report/page/reference/catalog.js";
import { SchemaError } from "../../../schema/error.js";
import type { Schema } from "../../../schema/model.js";
import { indented, parseSource, type VersionSource } from "../source.js";
import { type DiffLine, diffLines } from "./lines.js";

export interface Difference {
  /** The matrix of just the two versions. */
  readonly matrix: Matrix;
  readonly changes: readonly PageChange[];
  readonly lines: readonly DiffLine[];
  /** The diff of the references and the metadata, which are registered beside the text. */
  readonly extras: readonly DiffLine[];
}

/** Prints the references and the metadata. A diff of this shows that a sensitive property changed, but not its values. */
function extrasOf({ version, references, metadata }: VersionSource, other: VersionSource): string {
  const hidden = [metadata, other.metadata].flatMap((one) => one?.sensitive ?? []);
  const masked = (name: string, value: string): string =>
    value === other.metadata?.properties?.[name] ? "(sensitive)" : `(sensitive, as in v${version})`;
  const entries = Object.entries(metadata?.properties ?? {});
  const shown = entries.map(([name, value]) => [name, hidden.includes(name) ? masked(name, value) : value] as const);
  const properties = shown.length > 0 ? Object.fromEntries(shown) : undefined;
  return indented(JSON.stringify({ references, metadata: metadata && { ...metadata, properties } }));
}

export function diff([from, to]: readonly [VersionSource, VersionSource]): Difference {
  const [before, after] = [parseSource(from), parseSource(to)];
  return {
    matrix: matrixOf([
      { version: from.version, schema: before },
      { version: to.version, schema: after },
    ]),
    changes: diffSchemas(before, after).map(pageChange),
    lines: diffLines(indented(from.schema), indented(to.schema)),
    extras: diffLines(extrasOf(from, to), extrasOf(to, from)),
  };
}

function schemaIfValid(source: VersionSource): Schema | undefined {
  try {
    return parseSource(source);
  } catch (error) {
    if (error instanceof SchemaError) return undefined;
    throw error;
  }
}

export function matrix(sources: readonly VersionSource[], report: (progress: string) => void): Matrix {
  const versions = sources.map((source) => ({ version: source.version, schema: schemaIfValid(source) }));
  return matrixOf(versions, {
    onRow: (done) => {
      report(`Comparing version ${done + 1} of ${versions.length} with the others…`);
    },
  });
}

/** Describes the valid versions for the field reference. */
export function types(sources: readonly VersionSource[]): VersionTypes[] {
  return sources.flatMap((source) => {
    const schema = schemaIfValid(source);
    return schema ? versionTypes({ version: source.version, schema }) : [];
  });
}
