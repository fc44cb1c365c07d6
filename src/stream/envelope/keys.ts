// In avrolve's own format, a message's key is a header byte, followed by the user's key if there is one.
import { type Codec, compileCodec, refuseStaleCode } from "../../codec/compile.js";
import { scratchEncoder } from "../../codec/scratch.js";
import { describe } from "../../wire/fault.js";
import { copyOf } from "../../wire/native.js";
import { crc32, fromSlab } from "../bytes.js";

/** The header byte of a put or a delete. */
export const RECORD = 0;
/** This bit marks a piece of a value or of a snapshot that was too large for one message. */
export const CHUNK = 1;
/** The header byte of a control message, such as the start of a segment or the end of a push. */
export const CONTROL = 2;
/** This bit marks avrolve's own data, which is never a user's record, and which a reader may skip. */
export const INTERNAL = 8;

/** Converts keys to bytes and back. A generated protocol is a KeyCodec, and so is what `compileCodec` returns. */
export interface KeyCodec<K> {
  readonly encode: (key: K) => Uint8Array;
  readonly decode: (bytes: Uint8Array) => K;
}

/** One of the two functions is enough, since a writer or a consumer uses only its own. */
export function isKeyCodec(given: unknown): boolean {
  const { encode, decode } = Object(given) as Partial<KeyCodec<unknown>>;
  return typeof encode === "function" || typeof decode === "function";
}

let strings: Codec<string> | undefined;

/** Returns the codec for keys, which are Avro strings by default. Each `encode` may overwrite the last one's bytes. */
export function keyCodec<K>(given: KeyCodec<K> | undefined): KeyCodec<K> {
  if (given) {
    if (!isKeyCodec(given))
      throw new TypeError(
        `keys is a generated protocol, a compiled codec, or an object with encode and decode, not ${describe(given)}.`,
      );
    refuseStaleCode(given);
    // The user's codec gets a copy, because it may return the very bytes that it is given.
    return { encode: (key) => given.encode(key), decode: (bytes) => given.decode(copyOf(bytes)) };
  }
  strings ??= compileCodec<string>('"string"');
  return { encode: scratchEncoder(strings), decode: strings.decode } as unknown as KeyCodec<K>;
}

export function messageKey(header: number, key?: Uint8Array): Uint8Array {
  const size = 1 + (key?.length ?? 0);
  return fromSlab(size, (target, start) => {
    target[start] = header;
    if (key) target.set(key, start + 1);
    return start + size;
  });
}

/** Chooses the partition of a user's key, without its header byte. Stored data depends on this never changing. */
export function partitionOf(key: Uint8Array, partitionCount: number): number {
  return crc32(key) % partitionCount;
}
