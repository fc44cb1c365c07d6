import { DecodeError } from "../../wire/errors.js";
import type { DecodeCode, Remedy } from "../../wire/fault.js";
import { type ByteSource, chunksOf, pathOfSource } from "../source.js";

const MAX_LONG_BYTES = 10;

/** A source's bytes, in whatever pieces the format needs. */
export class Input {
  /** How many bytes have been taken. */
  offset = 0;
  /** What errors call the input. */
  readonly name: string;
  private readonly chunks: AsyncGenerator<Uint8Array, void>;
  private chunk: Uint8Array = new Uint8Array(0);
  private position = 0;

  constructor(source: ByteSource, name: string | undefined) {
    this.name = name ?? pathOfSource(source) ?? "the container";
    this.chunks = chunksOf(source);
  }

  error(offset: number, problem: string, code: DecodeCode = "MALFORMED", option?: Remedy): DecodeError {
    return new DecodeError(this.name, "", offset, problem, code, { option });
  }

  async hasMore(): Promise<boolean> {
    while (this.position === this.chunk.length) {
      const { done, value } = await this.chunks.next();
      if (done) return false;
      this.chunk = value;
      this.position = 0;
    }
    return true;
  }

  /** Takes `size` bytes, or fewer where the input ends. They are a copy, since a source may use its buffer again. */
  async take(size: number): Promise<Buffer> {
    const bytes = Buffer.allocUnsafeSlow(size);
    let filled = 0;
    while (filled < size && (this.position < this.chunk.length || (await this.hasMore()))) {
      const piece = this.chunk.subarray(this.position, this.position + size - filled);
      bytes.set(piece, filled);
      filled += piece.length;
      this.position += piece.length;
    }
    this.offset += filled;
    return filled === size ? bytes : Buffer.from(bytes.subarray(0, filled));
  }

  /** Reads a long, rounded beyond 2^53. Gives undefined where the input ends, and NaN where the bytes are no long. */
  async long(): Promise<number | undefined> {
    let sign = 0;
    let magnitude = 0;
    for (let index = 0; index < MAX_LONG_BYTES; index++) {
      if (this.position === this.chunk.length && !(await this.hasMore())) return undefined;
      const byte = this.chunk[this.position++]!;
      this.offset++;
      if (index === 0) sign = byte & 1;
      magnitude += Math.floor(((byte & 127) * 128 ** index) / 2);
      if (byte < 128) return sign ? -magnitude - 1 : magnitude;
    }
    return NaN;
  }

  async close(): Promise<void> {
    await this.chunks.return();
  }
}
