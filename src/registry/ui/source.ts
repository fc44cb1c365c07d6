import { parseJson } from "../../schema/json.js";
import type { Schema } from "../../schema/model.js";
import { parseStoredSchema } from "../../schema/parse/parse.js";
import { layOut } from "../../schema/print.js";
import type { SchemaContent } from "../client/answers.js";

export interface VersionSource extends Pick<SchemaContent, "schema" | "references" | "metadata"> {
  readonly version: number;
  /** The schema, with the types of its references written in by the server. */
  readonly resolved: string;
}

/** Parses a schema as leniently as the registry does, since an imported schema was never validated. */
export function parseSource({ resolved }: VersionSource): Schema {
  return parseStoredSchema(resolved, []);
}

/** Lays out a schema that the registry stores on one line. It avoids JSON.parse, which would round large numbers. */
export function indented(text: string): string {
  return layOut(parseJson(text, undefined));
}
