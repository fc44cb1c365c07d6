import type { Schema } from "../schema/model.js";
import type { VersionedSchema } from "../schema/versioned.js";
import type { Read, ValueOptions, Write } from "../wire/codec.js";

export type Fill = (init: unknown) => unknown;

/** A way to make a codec's three functions at run time. */
export interface Engine {
  /** Takes what any of `writers`, in ascending order, wrote. */
  readonly read: (reader: Schema, writers: readonly VersionedSchema[], options: ValueOptions) => Read<unknown>;
  readonly write: (schema: Schema, options: ValueOptions) => Write;
  readonly fill: (schema: Schema, options: ValueOptions) => Fill;
}
