import { parseJson } from "../../schema/json.js";
import { layOut } from "../../schema/lay-out.js";
import type { Schema } from "../../schema/model.js";
import { parseStoredSchema } from "../../schema/parse.js";
import type { Source } from "../core/analyse.js";

export type { Source };

export interface VersionSource extends Source {
  readonly version: number;
}

/** As leniently as the registry reads it: an imported schema was never validated. */
export function parseSource({ text, references }: Source): Schema {
  return parseStoredSchema(text, references);
}

/** The registry stores a schema on one line. JSON.parse would round its numbers. */
export function indented(text: string): string {
  return layOut(parseJson(text, undefined));
}
