import type { Schema } from "../../schema/model.js";
import { TextChunks, type TextProblem } from "../../tree/files/text.js";
import { Fault } from "../../wire/fault.js";
import { type ByteSource, chunksOf, pathOfSource, retryLength, thenUndefined } from "../source.js";
import type { JsonCodec } from "./codec.js";
import { advance, JsonError, type JsonErrorCode, jsonError, type Position } from "./error.js";
import { CLOSE_ARRAY, COMMA, END, OPEN_ARRAY, Scanner } from "./scanner.js";

const MAX_RECORD_LENGTH = 64 * 1024 * 1024;
/** A batch ends once its defaults weigh this much, since a chunk of `{}` can stand for gigabytes. */
const BATCH_WEIGHT = 2 ** 22;
/** A comma; the byte order mark of each file that was joined; DOS's end of file; the separator of RFC 7464. */
const FILLER = [COMMA, 0xfeff, 0x1a, 0x1e];
/** What may be the start of a longer token, where the text so far ends with it. */
const OPEN_ENDED = /[\w.+-]*$/y;

interface Records<T> {
  readonly values: readonly T[];
  /** The line on which each value starts, from 1. */
  readonly lines: readonly number[];
}

export interface JsonBatch<T> extends Records<T> {
  /** How many bytes of the input have been read so far. */
  readonly bytesRead: number;
}

export interface JsonRecordsOptions {
  /** What errors call the input. Default: its path, if it is one. */
  readonly name?: string | undefined;
  /** The most characters that one record may have. */
  readonly maxRecordLength?: number;
}

/** How many opening brackets a value can start with. */
function arrayDepth(schema: Schema): number {
  if (schema.type === "array") return 1 + arrayDepth(schema.items);
  return schema.type === "union" ? Math.max(0, ...schema.branches.map(arrayDepth)) : 0;
}

/** Reads records straight from the text so far. One that runs into its end is read again when there is more. */
class RecordSplitter<T> {
  private values: T[] = [];
  private lines: number[] = [];
  private weight = 0;
  private readonly codec: JsonCodec<T>;
  private readonly name: string | undefined;
  private readonly limit: number;
  private readonly arrayDepth: number;
  private text = "";
  private retryLength = 0;
  /** The line and column of `text[mark]`. */
  private position: Position = { line: 1, column: 1 };
  private mark = 0;
  /** Where the array that holds the records was opened, while it is open. */
  private array: Position | undefined;

  constructor(codec: JsonCodec<T>, { name, maxRecordLength = MAX_RECORD_LENGTH }: JsonRecordsOptions) {
    this.codec = codec;
    this.name = name;
    this.limit = maxRecordLength;
    this.arrayDepth = arrayDepth(codec.schema);
  }

  /** The records that have been read since the last call. */
  take(): Records<T> {
    const { values, lines } = this;
    [this.values, this.lines, this.weight] = [[], [], 0];
    return { values, lines };
  }

  /** Yields the batches that fill up. `problem` says why no more text will come, though the input goes on. */
  *add(text: string, isLast: boolean, problem: TextProblem | undefined): Generator<Records<T>, void> {
    this.text += text;
    if (this.text.length < this.retryLength && !isLast && problem === undefined) return;
    const scanner = new Scanner(this.text);
    while (this.readRecord(scanner, isLast && problem === undefined)) {
      if (this.weight > BATCH_WEIGHT) yield this.take();
    }
    this.text = this.text.slice(this.mark);
    this.mark = 0;
    const { length } = this.text;
    this.retryLength = retryLength(length, this.limit);
    if (problem) {
      throw this.error(`the input is ${problem.what}. ${problem.fix}`, advance(this.position, this.text, 0, length));
    }
    this.checkLength(length);
    if (isLast && this.array) throw this.error("the array is never closed; the input may be cut short", this.array);
  }

  private error(problem: string, position: Position, code: JsonErrorCode = "NOT_JSON"): JsonError {
    return new JsonError(problem, { ...position, file: this.name }, { code });
  }

  private checkLength(length: number): void {
    if (length <= this.limit) return;
    throw this.error(
      `the record is longer than the limit of ${this.limit} characters`,
      this.position,
      "LIMIT_EXCEEDED",
    );
  }

  private moveTo(index: number): void {
    this.position = advance(this.position, this.text, this.mark, index);
    this.mark = index;
  }

  /** False when the text holds no further whole record. */
  private readRecord(scanner: Scanner, isLast: boolean): boolean {
    let code = scanner.peek();
    for (; FILLER.includes(code) || (code === CLOSE_ARRAY && this.array); code = scanner.peek()) {
      if (code === CLOSE_ARRAY) this.array = undefined;
      scanner.pos++;
    }
    const start = scanner.pos;
    // A CR may be half of a line's end.
    this.moveTo(code === END && this.text.endsWith("\r") ? start - 1 : start);
    if (code === END) return false;
    if (code === OPEN_ARRAY && !this.array && this.opensArrayOfRecords(scanner)) {
      this.array = this.position;
      return true;
    }
    try {
      const value = this.codec.read(scanner);
      if (!isLast && this.mayGoOn(scanner.pos - 1)) return false;
      this.checkLength(scanner.pos - start);
      this.weight += scanner.weight;
      this.values.push(value);
      this.lines.push(this.position.line);
      return true;
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      if (!isLast && this.mayGoOn(scanner.pos)) return false;
      const position = advance(this.position, this.text, start, Number(error.found));
      throw jsonError(error, { ...position, file: this.name, recordLine: this.position.line });
    }
  }

  private mayGoOn(index: number): boolean {
    OPEN_ENDED.lastIndex = index;
    return OPEN_ENDED.test(this.text);
  }

  /**
   * Enters an array that holds the records, if one starts here. Where records are arrays themselves, it has one bracket
   * more than they can have.
   */
  private opensArrayOfRecords(scanner: Scanner): boolean {
    const start = scanner.pos;
    let depth = 0;
    for (; depth <= this.arrayDepth && scanner.peek() === OPEN_ARRAY; depth++) scanner.pos++;
    const isOuter = depth > this.arrayDepth;
    scanner.pos = isOuter ? start + 1 : start;
    return isOuter;
  }
}

/**
 * Reads JSON lines, pretty-printed values or one array of them, in UTF-8 or UTF-16, a batch at a time. The records
 * before a bad one are yielded, and then a JsonError is thrown.
 */
export async function* readJsonRecords<T>(
  source: ByteSource,
  codec: JsonCodec<T>,
  options: JsonRecordsOptions = {},
): AsyncGenerator<JsonBatch<T>, void, undefined> {
  const name = options.name ?? pathOfSource(source);
  const splitter = new RecordSplitter(codec, { ...options, name });
  const decoder = new TextChunks();
  let bytesRead = 0;
  for await (const chunk of thenUndefined(chunksOf(source))) {
    bytesRead += chunk?.length ?? 0;
    try {
      const text = decoder.decode(chunk);
      for (const full of splitter.add(text, chunk === undefined, decoder.problem)) yield { ...full, bytesRead };
    } finally {
      const { values, lines } = splitter.take();
      if (values.length > 0) yield { values, lines, bytesRead };
    }
  }
}
