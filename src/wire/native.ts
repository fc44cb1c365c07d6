// What Node's Buffer does faster than the web's APIs, where there is a Buffer. Nothing is imported from Node.

interface NodeBuffer {
  prototype: {
    latin1Slice?: (this: Uint8Array, start: number, end: number) => string;
    ucs2Slice?: (this: Uint8Array, start: number, end: number) => string;
    utf8Slice?: (this: Uint8Array, start: number, end: number) => string;
    utf8Write?: (this: Uint8Array, text: string, offset: number, length: number) => number;
  };
  from(buffer: ArrayBufferLike, offset: number, length: number): Uint8Array;
  [Symbol.species]?: unknown;
}
type ViewConstructor = new (buffer: ArrayBufferLike, offset: number, length: number) => Uint8Array;

const nodeBuffer = (globalThis as { Buffer?: unknown }).Buffer as NodeBuffer | undefined;
const FastBuffer = nodeBuffer?.[Symbol.species];

export const latin1Slice = nodeBuffer?.prototype.latin1Slice;
export const ucs2Slice = nodeBuffer?.prototype.ucs2Slice;
export const utf8Slice = nodeBuffer?.prototype.utf8Slice;
export const utf8Write = nodeBuffer?.prototype.utf8Write;

/** A Buffer where there is one: kafkajs turns a plain Uint8Array into text. */
export function outputView(buffer: ArrayBufferLike, offset: number, length: number): Uint8Array {
  if (FastBuffer && FastBuffer !== nodeBuffer) return new (FastBuffer as ViewConstructor)(buffer, offset, length);
  return nodeBuffer ? nodeBuffer.from(buffer, offset, length) : new Uint8Array(buffer, offset, length);
}

/** One bigint and its two halves share memory, which converts between them faster than bigint arithmetic does. */
export const int64 = new BigInt64Array([1n]);
export const halves = new Int32Array(int64.buffer);
export const HIGH = halves[0] === 1 ? 1 : 0;
export const LOW = 1 - HIGH;
