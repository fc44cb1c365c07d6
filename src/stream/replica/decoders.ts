import { compileCodec, schemaOf, type SchemaSource } from "../../codec/compile.js";
import type { ValueSchema } from "../../generated/StoreMetaValue.js";
import type { ValueOptions } from "../../wire/codec.js";

export type Decode<T> = (bytes: Uint8Array) => T;

/** Makes a decoder that reads `writer`'s bytes as `reader`. A generated protocol as `reader` brings its own options. */
export function decoder<T>(reader: SchemaSource, writer: string, options?: ValueOptions): Decode<T> {
  return compileCodec<T>(reader as string, { ...options, writer: schemaOf(writer, "writer") }).decode;
}

/** Holds a decoder for each of a store's value schemas, and compiles each when it is first needed. */
export class ValueDecoders<T = unknown> {
  private readonly compiled = new Map<number, Decode<T>>();
  private readonly schemas: readonly ValueSchema[];
  private readonly reader: SchemaSource | undefined;
  private readonly options: ValueOptions | undefined;

  /** Without `reader`, each value is read with the schema that wrote it. */
  constructor(schemas: readonly ValueSchema[], reader?: SchemaSource, options?: ValueOptions) {
    this.schemas = schemas;
    this.reader = reader;
    this.options = options;
  }

  of(version: number): Decode<T> | undefined {
    const known = this.compiled.get(version);
    if (known) return known;
    const writer = this.schemas.find((schema) => schema.version === version)?.schema;
    if (writer === undefined) return undefined;
    const decode = decoder<T>(this.reader ?? writer, writer, this.options);
    this.compiled.set(version, decode);
    return decode;
  }
}
