import type { Schema } from "../schema/model.js";
import type { VersionedSchema } from "../schema/versions.js";
import type { Read, ValueOptions, Write } from "../wire/codec.js";

export type Fill = (init: unknown) => unknown;

/** Makes a codec's three functions at run time. */
export interface Engine {
  /** Makes a function that reads the data of any of `writers`, which are in ascending order. */
  readonly read: (reader: Schema, writers: readonly VersionedSchema[], options: ValueOptions) => Read<unknown>;
  /** Makes a function that writes values of `schema` as `current`, which is that schema or one that it can read. */
  readonly write: (schema: Schema, current: Schema, options: ValueOptions) => Write;
  readonly fill: (schema: Schema, options: ValueOptions) => Fill;
}
