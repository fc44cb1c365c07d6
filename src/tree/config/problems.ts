// Reports what is wrong with a config or a lock. Nothing can run until that is mended, so these are errors and not
// findings.
import type { ErrorObject } from "ajv";
import { formatLocation, SchemaError, type SchemaProblem } from "../../schema/error.js";
import { excerpt, itemsOf, type Json, member, plainValue } from "../../schema/json.js";
import { suggestOrList } from "../../schema/suggest.js";
import { decodeJson } from "../files/text.js";
import { UsageError } from "../usage-error.js";
import type { Validator } from "../validators.js";

export type Problem = SchemaProblem;

export interface FileFormat {
  readonly versionKey: string;
  readonly newest: number;
  /** The advice for a file that is not JSON, used where the parser has none of its own. */
  readonly remedy?: string;
}

const TYPE_NAMES: Readonly<Record<string, string>> = {
  integer: "a whole number",
  boolean: "true or false",
  object: "an object",
  array: "an array",
};

export function refusal(problems: readonly Problem[]): UsageError {
  const lines = problems
    .toSorted((a, b) => a.location.line - b.location.line || a.location.column - b.location.column)
    .map(({ location, message, fix }) => `${formatLocation(location)}: ${message}${fix ? ` ${fix}` : ""}`);
  return new UsageError(lines.join("\n"));
}

/** Parses a config or a lock. A format newer than `newest` is refused before it is judged by the wrong rules. */
export function readVersionedJson(bytes: Uint8Array, file: string, { versionKey, newest, remedy }: FileFormat): Json {
  let json: Json;
  try {
    json = decodeJson(bytes, file);
  } catch (error) {
    throw error instanceof SchemaError
      ? refusal(error.problems.map((one) => ({ ...one, fix: one.fix ?? remedy })))
      : error;
  }
  const version = member(json, versionKey);
  if (version?.kind !== "number" || Number(version.text) <= newest) return json;
  const message = `The file has format ${version.text}, and this avrolve reads up to ${newest}.`;
  throw refusal([{ location: version.location, message, fix: "Upgrade avrolve." }]);
}

function explain({ instancePath, keyword, params, parentSchema, message }: ErrorObject, root: Json): Problem {
  const keys = instancePath.split("/").slice(1);
  const path = keys.map((key) => key.replaceAll("~1", "/").replaceAll("~0", "~"));
  const json = path.reduce((parent, key) => member(parent, key) ?? itemsOf(parent)[Number(key)]!, root);
  const name = path.length === 0 ? "The file" : path.join(".");
  const { location } = json;
  switch (keyword) {
    case "additionalProperties": {
      const key = params.additionalProperty as string;
      return {
        location: json.kind === "object" ? json.members.get(key)!.location : location,
        message: `${JSON.stringify(key)} is not a known key.`,
        fix: suggestOrList(key, Object.keys(parentSchema?.properties as object)),
      };
    }
    case "required":
      return { location, message: `${name} lacks "${params.missingProperty as string}".` };
    case "const":
      return { location, message: `${name} must be ${String(params.allowedValue)}, not ${excerpt(json)}.` };
    case "enum": {
      const fix = suggestOrList(json.kind === "string" ? json.text : "", params.allowedValues as string[]);
      return { location, message: `${name} cannot be ${excerpt(json)}.`, fix };
    }
    case "type": {
      const expected = TYPE_NAMES[params.type as string] ?? `a ${params.type as string}`;
      const meant = json.kind === "string" ? /^v?(-?\d+|true|false)$/i.exec(json.text)?.[1] : undefined;
      const fix = meant && `Write ${meant.toLowerCase()}, without quotes.`;
      return { location, message: `${name} must be ${expected}, not ${excerpt(json)}.`, fix };
    }
    case "pattern":
      return { location, message: `${name} cannot be ${excerpt(json)}.`, fix: parentSchema?.description as string };
    default:
      return { location, message: `${name} ${message ?? "is not valid"}, not ${excerpt(json)}.` };
  }
}

/** Validates `json` against its JSON Schema, and gives at most one problem for each place. */
export function shapeProblems(json: Json, validate: Validator): Problem[] {
  if (validate(plainValue(json))) return [];
  const errors = validate.errors ?? [];
  const choices = new Set(
    errors.filter(({ keyword }) => ["enum", "const"].includes(keyword)).map((e) => e.instancePath),
  );
  return errors
    .filter(({ keyword, instancePath }) => keyword !== "type" || !choices.has(instancePath))
    .map((error) => explain(error, json));
}
