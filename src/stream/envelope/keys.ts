// A message's key is a header byte, then the user's key where there is one.
import { type Codec, compileCodec, refuseStaleCode } from "../../codec/compile.js";
import { scratchEncoder } from "../../codec/scratch.js";
import { copyOf } from "../../wire/native.js";
import { crc32, fromSlab } from "../bytes.js";

export const RECORD = 0;
/** A flag: a piece of a record's value, or of a snapshot. */
export const CHUNK = 1;
export const CONTROL = 2;
/** A flag: the runtime's own data, which is never a user's record, and which a reader may pass over. */
export const INTERNAL = 8;

/** A generated protocol is one, and so is what `compileCodec` returns. */
export interface KeyCodec<K> {
  readonly encode: (key: K) => Uint8Array;
  readonly decode: (bytes: Uint8Array) => K;
}

let strings: Codec<string> | undefined;

/** Keys are Avro strings unless a codec is given. The next call may overwrite what `encode` gives. */
export function keyCodec<K>(given: KeyCodec<K> | undefined): KeyCodec<K> {
  if (given) {
    refuseStaleCode(given);
    // The user's codec may hand out the very bytes that it is given.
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

/** Stored data depends on this, so it never changes. It takes the user's key, without the header byte. */
export function partitionOf(key: Uint8Array, partitionCount: number): number {
  return crc32(key) % partitionCount;
}
