// Platform functions that are faster than plain JavaScript, mostly those of Node's Buffer. They are looked up and not
// imported, so that this also runs in a browser.

interface NodeBuffer {
  prototype: {
    latin1Slice?: (this: Uint8Array, start: number, end: number) => string;
    ucs2Slice?: (this: Uint8Array, start: number, end: number) => string;
    utf8Slice?: (this: Uint8Array, start: number, end: number) => string;
    utf8Write?: (this: Uint8Array, text: string, offset: number, length: number) => number;
  };
  from(buffer: ArrayBufferLike, offset: number, length: number): Uint8Array;
  allocUnsafeSlow(size: number): Uint8Array;
}

/** The type of bytes and fixed under `values: "avsc"`: a Buffer in Node, and a Uint8Array elsewhere. */
export type Bytes = typeof globalThis extends { Buffer: { isBuffer(value: unknown): value is infer B } }
  ? B
  : Uint8Array;

interface StringMethods {
  readonly charCodeAt: (this: string, index: number) => number;
  readonly isWellFormed?: (this: string) => boolean;
}

const nodeBuffer = (globalThis as { Buffer?: unknown }).Buffer as NodeBuffer | undefined;

export const latin1Slice = nodeBuffer?.prototype.latin1Slice;
export const ucs2Slice = nodeBuffer?.prototype.ucs2Slice;
export const utf8Slice = nodeBuffer?.prototype.utf8Slice;
export const utf8Write = nodeBuffer?.prototype.utf8Write;

// V8 has many kinds of string, and once `text.charCodeAt` has met five it looks the method up for every character.
// Calling this constant avoids that.
export const charCodeAt = (String.prototype as StringMethods).charCodeAt;
export const isWellFormed =
  (String.prototype as StringMethods).isWellFormed ??
  function (this: string): boolean {
    return !/\p{Surrogate}/u.test(this);
  };

/**
 * Copies bytes into memory of their own. In Node the copy is a Buffer, because kafkajs turns a plain Uint8Array into
 * text.
 */
export function copyOf(bytes: Uint8Array): Uint8Array {
  const copy = nodeBuffer ? nodeBuffer.allocUnsafeSlow(bytes.length) : new Uint8Array(bytes.length);
  copy.set(bytes);
  return copy;
}

/** Concatenates bytes into memory of their own. Buffer.concat would take a short result from Node's shared pool. */
export function concatBytes(parts: readonly Uint8Array[]): Uint8Array {
  const size = parts.reduce((sum, part) => sum + part.length, 0);
  const whole = nodeBuffer ? nodeBuffer.allocUnsafeSlow(size) : new Uint8Array(size);
  let end = 0;
  for (const part of parts) {
    whole.set(part, end);
    end += part.length;
  }
  return whole;
}

/** Returns a view of the same memory, which in Node is a Buffer. */
export function asBuffer(bytes: Uint8Array): Uint8Array {
  return nodeBuffer?.from(bytes.buffer, bytes.byteOffset, bytes.length) ?? bytes;
}

interface NodeProcess {
  getBuiltinModule?(name: "v8"): { getHeapStatistics?(): { heap_size_limit: number } } | undefined;
}

let heapBytes: number | undefined;

/** Returns the heap size at which Node ends the process, or Infinity if unknown. The first call takes milliseconds. */
export function heapLimit(): number {
  const node = (globalThis as { process?: unknown }).process as NodeProcess | undefined;
  return (heapBytes ??= node?.getBuiltinModule?.("v8")?.getHeapStatistics?.().heap_size_limit || Infinity);
}

/** One bigint and its two halves share memory, which converts between them faster than bigint arithmetic does. */
export const int64 = new BigInt64Array([1n]);
export const halves = new Int32Array(int64.buffer);
export const HIGH = halves[0] === 1 ? 1 : 0;
export const LOW = 1 - HIGH;
