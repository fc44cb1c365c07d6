import type { Schema } from "./model.js";

export interface VersionedSchema {
  readonly version: number;
  readonly schema: Schema;
  /** What messages call it where its number only gives its place in git's history, such as "main". */
  readonly label?: string | undefined;
}

export function nameOf({ version, label }: Omit<VersionedSchema, "schema">): string {
  return label ?? `v${version}`;
}
