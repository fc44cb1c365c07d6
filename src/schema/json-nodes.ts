// Builds JSON that keeps its positions, so that the schema parser's errors point into the imported file.
import type { Location } from "./error.js";
import type { Json, JsonObject, JsonScalar } from "./json.js";

export type Entry = readonly [key: string, value: Json | undefined];

export function stringNode(text: string, location: Location): JsonScalar {
  return { kind: "string", text, location };
}

/** Entries without a value are left out. */
export function objectNode(entries: readonly Entry[], location: Location): JsonObject {
  const members = entries.flatMap(([key, value]) =>
    value ? [[key, { key, value, location: value.location, overrides: undefined }] as const] : [],
  );
  return { kind: "object", members: new Map(members), location };
}

export function entriesOf({ members }: JsonObject): Entry[] {
  return Array.from(members.values(), ({ key, value }) => [key, value]);
}
