import { parseJson } from "../../schema/json.js";
import type { Schema } from "../../schema/model.js";
import { parseStoredSchema } from "../../schema/parse.js";
import { layOut } from "../../schema/print.js";
import type { SchemaContent } from "../client/answers.js";

export interface VersionSource extends Pick<SchemaContent, "schema" | "references" | "metadata"> {
  readonly version: number;
  /** The schema, with the types of its references written in by the server. */
  readonly resolved: string;
}

/** As leniently as the registry reads it: an imported schema was never validated. */
export function parseSource({ resolved }: VersionSource): Schema {
  return parseStoredSchema(resolved, []);
}

/** The registry stores a schema on one line. JSON.parse would round its numbers. */
export function indented(text: string): string {
  return layOut(parseJson(text, undefined));
}
