import {
  createWith,
  decodeWith,
  type Encoded,
  encodeWith,
  type Read,
  requireBytes,
  type Subject,
  type ValueOptions,
  type Write,
} from "./codec.js";
import { DecodeError, UnknownVersionError } from "./errors.js";

/**
 * One protocol of the tree, at its current version. `Init` is `T` with the fields that have defaults made optional.
 * `Given` is what `encode` takes, which with avsc's values is `Init`.
 */
export interface Protocol<T, Init = T, Given = T> {
  readonly name: string;
  /** The version that `encode` writes. */
  readonly version: number;
  /** The versions that `decode` reads, in order. */
  readonly versions: readonly number[];
  /** The current schema as JSON text, with the types that it takes from other files inlined. */
  readonly schema: string;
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

interface Parts extends Subject {
  readonly versions: readonly number[];
  readonly write: Write;
}

interface ProtocolParts<T> extends Parts {
  readonly version: number;
  readonly schema: string;
  readonly read: Read<T>;
  readonly fill: (init: unknown) => unknown;
}

interface HistoryParts extends Parts {
  /** In the order of `versions`. */
  readonly schemas: readonly string[];
}

function known({ name, versions }: Parts, version: number): number {
  if (versions[version - versions[0]!] === version || versions.includes(version)) return version;
  throw new UnknownVersionError(name, version, versions);
}

export function protocol<T, Init, Given = T>(parts: ProtocolParts<T>): Protocol<T, Init, Given> {
  const { name, version, versions, schema, options, read, write, fill } = parts;
  return {
    name,
    version,
    versions,
    schema,
    options,
    create: (init) => createWith(fill, name, init) as T,
    encode: (value) => encodeWith(write, parts, value, version, undefined),
    decode: (bytes, written) =>
      decodeWith(read, parts, bytes, 0, written === undefined ? version : known(parts, written)),
  };
}

export function framedProtocol<T, Init, Given = T>(
  magicByte: number,
  parts: ProtocolParts<T>,
): FramedProtocol<T, Init, Given> {
  const { name, version, read, write } = parts;
  return {
    ...protocol(parts),
    magicByte,
    serialize: (value) => encodeWith(write, parts, value, version, magicByte),
    deserialize: (bytes) => {
      requireBytes(name, bytes);
      if (bytes.length < 2) throw new DecodeError(name, "", bytes.length, "the input ends within the 2-byte header");
      if (bytes[0] !== magicByte) throw new DecodeError(name, "", 0, `the magic byte is ${bytes[0]}, not ${magicByte}`);
      return decodeWith(read, parts, bytes, 2, known(parts, bytes[1]!));
    },
  };
}

function encodeAt(parts: HistoryParts, value: unknown, version: number, magicByte: number | undefined): Encoded {
  const subject = { name: `${parts.name} as v${known(parts, version)}`, options: parts.options };
  return encodeWith(parts.write, subject, value, version, magicByte);
}

export function history<T>(parts: HistoryParts): History<T> {
  const { name, versions, schemas } = parts;
  return {
    name,
    versions,
    schema: (version) => schemas[versions.indexOf(known(parts, version))]!,
    encode: (value, version) => encodeAt(parts, value, version, undefined),
  };
}

export function framedHistory<T>(magicByte: number, parts: HistoryParts): FramedHistory<T> {
  return {
    ...history(parts),
    serialize: (value, version) => encodeAt(parts, value, version, magicByte),
  };
}
