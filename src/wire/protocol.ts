import {
  createWith,
  decodeWith,
  type Encoded,
  encodeWith,
  type Read,
  type Subject,
  type ValueOptions,
  type Write,
} from "./codec.js";
import { UnknownVersionError } from "./errors.js";

/**
 * One protocol of the tree, at its current version. `Init` is `T` with the fields that have defaults made optional.
 * `Given` is what `encode` takes, which with avsc's values is `Init`.
 */
export interface Protocol<T, Init = T, Given = T> {
  readonly name: string;
  /** The version that `encode` writes. */
  readonly version: number;
  /** The released versions, in order, without any later one that `decode` cannot wholly read. */
  readonly versions: readonly number[];
  /** The current schema as JSON text, with the types that it takes from other files inlined. */
  readonly schema: string;
  /** Present where `T` is the type of a later version, since the current one's could not hold what `decode` reads. */
  readonly valueType?: { readonly version: number; readonly schema: string };
  readonly options: Readonly<ValueOptions>;
  /** Fills in defaults, at every depth. It validates nothing: `encode` does. */
  readonly create: (init: Init) => T;
  /** Avro binary. The result is a view of a shared slab: never use its `.buffer`. */
  readonly encode: (value: Given) => Encoded;
  /** Reads Avro binary that was written at `version`, by default the current one. */
  readonly decode: (bytes: Uint8Array, version?: number) => T;
}

/** A protocol with a `magicByte`, whose messages can say which version wrote them. */
export interface FramedProtocol<T, Init = T, Given = T> extends Protocol<T, Init, Given> {
  readonly magicByte: number;
  /** The magic byte, the version byte, then Avro binary. */
  readonly serialize: (value: Given) => Encoded;
  readonly deserialize: (bytes: Uint8Array) => T;
}

/** Every released version of a protocol, for a fleet that does not read the current one yet. */
export interface History<T> {
  readonly name: string;
  readonly versions: readonly number[];
  readonly schema: (version: number) => string;
  /** Avro binary at `version`. Throws an EncodeError rather than drop a value that is not its field's default. */
  readonly encode: (value: T, version: number) => Encoded;
}

export interface FramedHistory<T> extends History<T> {
  readonly serialize: (value: T, version: number) => Encoded;
}

/** What generated code supplies. */
export interface ProtocolParts<T> extends Subject {
  readonly version: number;
  readonly versions: readonly number[];
  readonly schema: string;
  readonly read: Read<T>;
  readonly write: Write;
  readonly fill: (init: unknown) => unknown;
}

export function protocol<T, Init, Given = T>(parts: ProtocolParts<T>): Protocol<T, Init, Given> {
  const { name, version, versions, schema, options, read, write, fill } = parts;
  const known = new Set(versions);
  return {
    name,
    version,
    versions,
    schema,
    options,
    create: (init) => createWith(fill, name, init) as T,
    encode: (value) => encodeWith(write, parts, value, version),
    decode: (bytes, written = version) => {
      if (written !== version && !known.has(written)) throw new UnknownVersionError(name, written, versions);
      return decodeWith(read, parts, bytes, 0, written);
    },
  };
}
