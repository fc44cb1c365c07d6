import { createReadStream } from "node:fs";
import { fileURLToPath } from "node:url";
import { kindAndSize } from "../wire/fault.js";
import { copyOf } from "../wire/native.js";
import { isBytes } from "../wire/values.js";

/** A file's path or URL, bytes, or bytes in pieces, such as `process.stdin`. */
export type ByteSource = string | URL | Uint8Array | AsyncIterable<Uint8Array> | Iterable<Uint8Array>;

/** Chunks are small, so that their records can be collected before they leave V8's young generation. */
const CHUNK_SIZE = 64 * 1024;

export function pathOfSource(source: ByteSource): string | undefined {
  return typeof source === "string" ? source : source instanceof URL ? fileURLToPath(source) : undefined;
}

/** Copies a source of plain bytes that is read after the call returns, by when the user may have reused the buffer. */
export function ownSource<Source>(source: Source): Source | Uint8Array {
  return isBytes(source) ? copyOf(source) : source;
}

export function requireRecords(records: unknown): void {
  if (typeof records === "object" && records && (Symbol.iterator in records || Symbol.asyncIterator in records)) return;
  throw new TypeError(`The records are an array, an iterable or an async iterable, not ${kindAndSize(records)}.`);
}

export async function* chunksOf(source: ByteSource): AsyncGenerator<Uint8Array, void> {
  const path = pathOfSource(source);
  const pieces = path === undefined ? (isBytes(source) ? [source] : source) : createReadStream(path);
  for await (const piece of pieces as AsyncIterable<unknown>) {
    if (!isBytes(piece))
      throw new TypeError(`The source yields ${kindAndSize(piece)}, not bytes. Give it no encoding.`);
    for (let start = 0; start < piece.length; start += CHUNK_SIZE) yield piece.subarray(start, start + CHUNK_SIZE);
  }
}

/** Yields the items and then undefined, for a loop that has something to do at the end. */
export async function* thenUndefined<T>(items: AsyncIterable<T>): AsyncGenerator<T | undefined, void> {
  yield* items;
  yield undefined;
}

/**
 * Gives the length at which to parse an unfinished record again. A long one waits until it has doubled, which keeps the
 * work linear.
 */
export function retryLength(length: number, limit: number): number {
  return length < 4 * CHUNK_SIZE ? 0 : Math.min(2 * length, limit + 1);
}

/** Throws the signal's reason in place of the next item, even while the source is silent. */
export async function* abortable<T>(source: AsyncIterable<T>, signal: AbortSignal): AsyncGenerator<T, void> {
  const items = source[Symbol.asyncIterator]();
  let fail: ((reason: unknown) => void) | undefined;
  const onAbort = (): void => fail?.(signal.reason);
  signal.addEventListener("abort", onAbort);
  try {
    for (;;) {
      signal.throwIfAborted();
      const next = await new Promise<IteratorResult<T>>((resolve, reject) => {
        fail = reject;
        items.next().then(resolve, reject);
      });
      if (next.done) return;
      yield next.value;
    }
  } finally {
    signal.removeEventListener("abort", onAbort);
    // This is not awaited, since a stalled source would never finish.
    void items.return?.().catch(() => undefined);
  }
}
