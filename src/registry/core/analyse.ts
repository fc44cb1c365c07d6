// All the parsing and checking that the registry does: a pure function of plain data, so that any thread can run it.
import { createHash } from "node:crypto";
import type { Finding } from "../../compat/finding.js";
import { type Level, LEVELS } from "../../compat/level.js";
import { PairChecker } from "../../compat/pair.js";
import { byLocation, findingOf, isBreak } from "../../compat/wording.js";
import { SchemaError } from "../../schema/error.js";
import type { Schema } from "../../schema/model.js";
import { parseStoredSchema } from "../../schema/parse.js";
import { reprint } from "./reprint.js";
import { requireValid } from "./validity.js";

export interface Source {
  readonly text: string;
  /** All that it refers to, directly or not. */
  readonly references: readonly { readonly file: string; readonly text: string }[];
}

export interface Job {
  readonly source: Source;
  readonly normalize?: boolean;
  readonly inline?: boolean;
  /** Holds the schema to the rules for a new version, against these versions, the latest first. */
  readonly check?: { readonly level: Level; readonly earlier: readonly (Source & { readonly version: number })[] };
}

export interface Analysis {
  readonly text: string;
  /** Equal for schemas that differ only in spelling, the order of custom attributes and aliases, or what they inline. */
  readonly likeness: string;
  readonly breaks: readonly Finding[];
}

export type Outcome = Analysis | { readonly invalid: string };

const parse = ({ text, references }: Source): Schema => parseStoredSchema(text, references);

function findBreaks(schema: Schema, { level, earlier }: NonNullable<Job["check"]>): Finding[] {
  const checker = new PairChecker();
  const { backward, forward } = LEVELS[level];
  return (level === "NONE" ? [] : earlier).flatMap((source) => {
    const [old, oldName, newName] = [parse(source), `version ${source.version}`, "the new schema"];
    const breaks = (reader: Schema, writer: Schema): Finding[] => {
      const voice =
        reader === schema
          ? ({ reader: newName, writer: oldName, editable: "reader", bothWays: false } as const)
          : ({ reader: oldName, writer: newName, editable: "writer", bothWays: false } as const);
      const issues = checker.issues(reader, writer).filter((issue) => isBreak(issue) && !issue.observation.repeated);
      return issues.map((issue) => ({ ...findingOf(issue, voice) })).sort(byLocation);
    };
    return [...(backward > 0 ? breaks(schema, old) : []), ...(forward > 0 ? breaks(old, schema) : [])];
  });
}

export function analyse({ source, normalize = false, inline = false, check }: Job): Outcome {
  try {
    const schema = parse(source);
    if (check) requireValid(source, check.earlier[0]);
    const whole = reprint(schema, { normalize: true, inline: true, loose: true });
    return {
      text: reprint(schema, { normalize, inline }),
      likeness: createHash("sha256").update(whole).digest("base64url"),
      breaks: check ? findBreaks(schema, check) : [],
    };
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    return { invalid: error.problems.map((problem) => new SchemaError(problem).message).join("\n") };
  }
}
