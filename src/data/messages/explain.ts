// Walks a value by the writer's schema, to say what each of its bytes is. The codec's own parts do the reading.
import { compileRead } from "../../codec/compile.js";
import { describeType } from "../../schema/describe.js";
import { measure } from "../../schema/measure.js";
import { type ArraySchema, branchSegment, type MapSchema, type Schema } from "../../schema/model.js";
import { pathOf, type ValueOptions } from "../../wire/codec.js";
import { type Advice, Fault, withAdvice } from "../../wire/fault.js";
import { enterReading, Reader } from "../../wire/reader.js";
import { compileJson } from "../json/codec.js";
import { startOf } from "../json/pieces.js";
import { describeFrame } from "./frame.js";
import type { MessageBatch } from "./read.js";

/** A range of a message's bytes, and what it means. */
export interface Span {
  readonly start: number;
  readonly end: number;
  /** The field, by name. Empty for the header and the value itself. */
  readonly path: string;
  /** A value as JSON, or words such as "length 4". */
  readonly meaning: string;
  /** Set on the last span of a bad message, whose `meaning` is what is wrong and which covers all that is left. */
  readonly isError?: true;
}

/** A walk yields the walk of each nested value to a loop, so that deep values need no deep call stack. */
type Walk = Generator<Span | Walk, void>;
type Leaf = (r: Reader, p: number) => string;

export class Explainer {
  private readonly options: ValueOptions;
  private readonly advice: Advice | undefined;
  private readonly maxLength: number;
  private readonly leaves = new Map<Schema, Leaf>();
  private r!: Reader;
  private position = 0;

  /** With a `maxLength`, paths and keys are cut there, and a value after its first piece. */
  constructor(options: ValueOptions, advice?: Advice, maxLength = Infinity) {
    this.maxLength = maxLength;
    this.advice = advice;
    this.options = options;
  }

  /**
   * Yields the spans of the value at `start`. `fault` is the decoder's error for that value, and becomes the last span.
   */
  *value(writer: Schema, bytes: Uint8Array, start: number, fault: Fault | undefined): Generator<Span, void> {
    this.r = new Reader(bytes, 0, this.options);
    this.position = start;
    const limit = fault ? Number(fault.found) : Infinity;
    try {
      for (const walks = [this.walk(writer, "")]; walks.length > 0;) {
        const { done, value } = walks.at(-1)!.next();
        if (done) walks.pop();
        else if (!("meaning" in value)) walks.push(value);
        else if (value.end > limit) break;
        else yield value;
      }
    } catch (error) {
      if (!(error instanceof Fault)) throw error;
      // The decoder passes over a field that the reader lacks, and so over its faults.
      if (!fault) yield errorSpan(error, bytes, this.advice);
    }
    if (fault) yield errorSpan(fault, bytes, this.advice);
  }

  /** Yields the spans of a batch that has one message, or only a fault. */
  *message({ reading, bytes, fault }: MessageBatch): Generator<Span, void> {
    if (!reading) {
      yield errorSpan(fault!, bytes, this.advice);
      return;
    }
    const end = reading.header.length;
    if (end > 0) yield { start: 0, end, path: "", meaning: describeFrame(reading.frame) };
    yield* this.value(reading.writer, bytes, end, fault);
  }

  /** Makes a span of the bytes that were read since the last span. */
  private span(path: string, meaning: string, end = this.r.base + this.r.pos): Span {
    const start = this.position;
    this.position = end;
    return { start, end, path: path.replace(/^\./, ""), meaning };
  }

  /** Other Readers may have used the window since the last span. */
  private get p(): number {
    return this.r.seek(this.position);
  }

  private *walk(schema: Schema, fullPath: string): Walk {
    const path = fullPath.slice(0, this.maxLength);
    const { r } = this;
    switch (schema.type) {
      case "record":
        if (schema.recursive) enterReading(r, this.p);
        if (measure(schema).minSize === 0) r.spend(this.p, schema.fields.length);
        for (const { name, type } of schema.fields) yield this.walk(type, `${path}.${name}`);
        if (schema.recursive) r.depthLeft++;
        return;
      case "union": {
        const index = r.index(this.p, schema.branches.length);
        const branch = schema.branches[index]!;
        yield this.span(path, `branch ${index}: ${describeType(branch)}`);
        if (branch.type !== "null") yield this.walk(branch, path + branchSegment(schema, index));
        return;
      }
      case "array":
      case "map":
        yield this.collection(schema, path);
        return;
      case "string":
      case "bytes": {
        const json = this.leaf(schema)(r, this.p);
        const content = r.sized(this.p);
        yield this.span(path, `length ${r.pos - content}`, r.base + content);
        yield this.span(path, json);
        return;
      }
      default:
        yield this.span(path, this.leaf(schema)(r, this.p));
    }
  }

  private *collection(schema: ArraySchema | MapSchema, path: string): Walk {
    const { r } = this;
    const type = schema.type === "array" ? schema.items : schema.values;
    const itemSize = measure(type).minSize + (schema.type === "map" ? 1 : 0);
    for (let index = 0, count; (count = r.block(this.p, itemSize, 0, index)) > 0;) {
      yield this.span(path, count === 1 ? "1 item" : `${count} items`);
      for (; count > 0; count--, index++) {
        const key = schema.type === "map" ? JSON.stringify(r.string(this.p).slice(0, this.maxLength)) : index;
        if (schema.type === "map") yield this.span(path, `key ${key}`);
        yield this.walk(type, `${path}[${key}]`);
      }
    }
    yield this.span(path, `end of the ${schema.type}`);
  }

  private leaf(schema: Schema): Leaf {
    let leaf = this.leaves.get(schema);
    if (!leaf) {
      const read = compileRead({ schema, options: this.options }, schema);
      const { print, text } = compileJson(schema, this.options);
      const show = this.maxLength === Infinity ? print : (value: unknown): string => startOf(text(value));
      this.leaves.set(schema, (leaf = (r, p) => show(read(r, p))));
    }
    return leaf;
  }
}

function errorSpan(fault: Fault, bytes: Uint8Array, advice: Advice | undefined): Span {
  const meaning = withAdvice(fault.message, fault.option, advice);
  return { start: Number(fault.found), end: bytes.length, path: pathOf(fault), meaning, isError: true };
}
