import type { Schema } from "../schema/model.js";
import type { VersionedSchema } from "../schema/versions.js";
import type { Read, ValueOptions, Write } from "../wire/codec.js";

export type Fill = (init: unknown) => unknown;

/** A way to make a codec's three functions at run time. */
export interface Engine {
  /** Takes what any of `writers`, in ascending order, wrote. */
  readonly read: (reader: Schema, writers: readonly VersionedSchema[], options: ValueOptions) => Read<unknown>;
  /** Writes the values of `schema` as `current`, which is that schema or one that it reads. */
  readonly write: (schema: Schema, current: Schema, options: ValueOptions) => Write;
  readonly fill: (schema: Schema, options: ValueOptions) => Fill;
}
