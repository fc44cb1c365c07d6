// All the parsing and checking that the registry does. It is a pure function of plain data, so any thread can run it.
import { hash } from "node:crypto";
import type { Finding } from "../../../compat/finding.js";
import { findingsOfVersion } from "../../../compat/history/causes.js";
import { type Level, LEVELS } from "../../../compat/level.js";
import { PairChecker } from "../../../compat/pair/checker.js";
import { branchesOf } from "../../../compat/pair/place.js";
import { byLocation, findingOf, isBreak } from "../../../compat/pair/wording.js";
import { lintsOf } from "../../../compat/rules/linter.js";
import { SchemaError, type SchemaProblem } from "../../../schema/error.js";
import { isNamed, namedTypesOf, type Schema } from "../../../schema/model.js";
import { parseStoredSchema } from "../../../schema/parse/parse.js";
import { schemaText } from "../../../schema/print.js";
import type { ReaderSchema } from "../../client/announce.js";
import { ParsedBuild } from "../readers/parsed-build.js";
import { NEW_SCHEMA } from "../readers/wording.js";
import { comparisonsAt } from "./comparisons.js";
import { layout1LookupFormOf, lookupFormOf, reprint } from "./reprint.js";
import { type Source, storedForm } from "./stored-form.js";
import { changeTags, type SchemaTags, type TagChange, tagsOf } from "./tags.js";
import { requireValid, type Strictness } from "./validity.js";

/** What a new version is checked against. */
export interface Check {
  readonly level: Level;
  /** The versions that the level covers, the latest first. */
  readonly earlier: readonly (Source & { readonly version: number })[];
  readonly strictness: Strictness;
  /** The subject's latest version. A new version may keep the flaws of this one. */
  readonly latest: Source | undefined;
  /** Names that no field of the top record may have. */
  readonly reserved: readonly string[];
}

interface Builds {
  readonly builds: readonly (readonly ReaderSchema[])[];
}

/** Each kind of job, with what it takes besides its source, and its result. */
interface Jobs {
  print: [{ readonly normalize: boolean }, { readonly text: string; readonly lookupHashes: readonly [string, string] }];
  inline: [object, string];
  retag: [{ readonly change: TagChange }, string];
  tags: [object, SchemaTags[]];
  check: [{ readonly check: Check }, { readonly breaks: Finding[]; readonly reservedInUse: string[] }];
  /** Gives all the findings that `avrolve check` would report. */
  explain: [{ readonly check: Pick<Check, "level" | "earlier">; readonly version: number }, Finding[]];
  /** Gives a reader's schema in the form in which it is stored. */
  reader: [object, { readonly schema: string; readonly types: string[]; readonly fields: string[] }];
  /** Tells for each build whether it can read the source and each later version. */
  reach: [Builds & { readonly later: readonly Source[] }, boolean[][]];
  /** Tells for each build why it cannot read the source, and which of its fields only `previous` filled. */
  readers: [
    Builds & { readonly previous: Source | undefined },
    { readonly breaks: Finding[]; readonly lost: string[] }[],
  ];
}

export type Kind = keyof Jobs;
export type Job<K extends Kind = Kind> = {
  [One in K]: { readonly kind: One; readonly source: Source } & Jobs[One][0];
}[K];
export type Result<K extends Kind> = Jobs[K][1];
export type Outcome<K extends Kind = Kind> =
  { readonly result: Result<K> } | { readonly invalid: string; readonly problems: readonly Finding[] };

const hashOf = (text: string): string => hash("sha256", text, "base64url");
const parse = ({ text, references }: Source): Schema => parseStoredSchema(text, references);

function findBreaks(schema: Schema, { level, earlier }: Check): Finding[] {
  const checker = new PairChecker();
  const { backward, forward } = LEVELS[level];
  return earlier.flatMap((source) => {
    const [old, oldName, newName] = [parse(source), `version ${source.version}`, NEW_SCHEMA];
    const breaks = (reader: Schema, writer: Schema): Finding[] => {
      const voice =
        reader === schema
          ? ({ reader: newName, writer: oldName, editable: "reader", bothWays: false } as const)
          : ({ reader: oldName, writer: newName, editable: "writer", bothWays: false } as const);
      const issues = checker.issues(reader, writer).filter((issue) => isBreak(issue) && !issue.violation.repeated);
      return issues.map((issue) => ({ ...findingOf(issue, voice) })).sort(byLocation);
    };
    return [...(backward > 0 ? breaks(schema, old) : []), ...(forward > 0 ? breaks(old, schema) : [])];
  });
}

function explain(schema: Schema, { check: { level, earlier }, version: next }: Job<"explain">): Finding[] {
  const older = earlier.toReversed().map((source) => ({ version: source.version, schema: parse(source) }));
  const numbers = older.map(({ version }) => version);
  const ofPairs = findingsOfVersion(next, comparisonsAt(level, schema, older, new PairChecker()), [...numbers, next]);
  // An invalid name or default that got this far is tolerated in this subject, so it is only a note.
  const lints = lintsOf(schema).map(({ finding }): Finding =>
    finding.severity === "error" ? { ...finding, severity: "note" } : finding,
  );
  return [...ofPairs, ...lints].map((finding) => ({ ...finding }));
}

const WORK: { readonly [K in Kind]: (schema: Schema, job: Job<K>) => Result<K> } = {
  print: (schema, { source, normalize }) => {
    const { text, schema: stored } = storedForm(schema, source, normalize);
    // The first hash is stored. Its prefix ensures that the second finds only versions that layout 1 stored.
    return { text, lookupHashes: [hashOf(`2${lookupFormOf(stored, normalize)}`), hashOf(layout1LookupFormOf(schema))] };
  },
  inline: (schema) => reprint(schema, { normalize: false }),
  retag: (schema, { source, change }) => {
    changeTags(schema, change);
    return storedForm(schema, source).text;
  },
  tags: tagsOf,
  check: (schema, { source, check }) => {
    requireValid(source, check.strictness, check.latest);
    const conflict = source.references.length > 0 && storedForm(schema, source).conflict;
    if (conflict) throw conflict;
    const fields = new Set(schema.type === "record" ? schema.fields.map(({ name }) => name) : []);
    return { breaks: findBreaks(schema, check), reservedInUse: check.reserved.filter((name) => fields.has(name)) };
  },
  explain,
  reader: (schema) => ({
    schema: schemaText(schema, { docs: false }),
    types: branchesOf(schema).flatMap((branch) => (isNamed(branch) ? branch.fullName : [])),
    fields: namedTypesOf(schema).flatMap((type) =>
      type.type === "record" ? type.fields.map(({ name }) => `${type.name}.${name}`) : [],
    ),
  }),
  reach: (schema, { later, builds }) => {
    const versions = [schema, ...later.map(parse)];
    return builds.map((one) => new ParsedBuild(one)).map((build) => versions.map((one) => build.canRead(one)));
  },
  readers: (schema, { previous, builds }) => {
    const before = previous && parse(previous);
    return builds
      .map((one) => new ParsedBuild(one))
      .map((build) => ({
        breaks: build.breaks(schema, NEW_SCHEMA).map((finding) => ({ ...finding })),
        lost: before ? build.lostFields(before, schema).map(({ label }) => label) : [],
      }));
  },
};

function asFinding({ message, fix, path = "", location: { file, line, column } }: SchemaProblem): Finding {
  const place = { path, line, column, ...(file !== undefined && { file }) };
  return { rule: "invalid-schema", severity: "error", message, ...(fix !== undefined && { fix }), ...place };
}

export function analyse<K extends Kind>(job: Job<K>): Outcome<K> {
  try {
    return { result: WORK[job.kind](parse(job.source), job) };
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    const invalid = error.problems.map((problem) => new SchemaError(problem).message).join("\n");
    return { invalid, problems: error.problems.map(asFinding) };
  }
}
