// JSON text to values.
import { memoize } from "../../codec/memoize.js";
import { defaultMakers } from "../../codec/walk/defaults.js";
import { Weights } from "../../codec/weight.js";
import { MAX_DATUM_SIZE } from "../../schema/datum.js";
import type { Datum } from "../../schema/model.js";
import type { FieldForm, Form, MapForm, RecordForm, ScalarForm } from "../../values/form.js";
import { quoted, suggestion } from "../../values/scalars.js";
import type { ValueOptions } from "../../wire/codec.js";
import { describe, Fault, type Remedy, unlessFault, within, withinKey } from "../../wire/fault.js";
import { defaultMaxWeight } from "../../wire/reader.js";
import { setKey } from "../../wire/values.js";
import { CLOSE_ARRAY, CLOSE_OBJECT, OPEN_ARRAY, OPEN_OBJECT, QUOTE, type Scanner } from "./scanner.js";
import { adviseOnDate, type Read, UnionReader } from "./union.js";

type Weigh = (field: FieldForm) => number;

export interface ReadOptions extends ValueOptions {
  /**
   * If this is set, an unknown member of a record is skipped and reported to it, instead of being refused. @internal
   */
  onDropped?: ((record: string, key: string) => void) | undefined;
}

const WIDER_OPTIONS: readonly ValueOptions[] = [
  { logicalTypes: "raw" },
  { longs: "bigint" },
  { logicalTypes: "raw", longs: "bigint" },
];

function scalarReader(form: ScalarForm): Read {
  const { expected, fromString, fromNumber, fromQuotedLong, advise } = form;
  return (scanner) => {
    const isString = scanner.peek() === QUOTE;
    const start = scanner.pos;
    const text = isString ? scanner.string() : scanner.number();
    if (text === undefined) throw scanner.mismatch(expected, start);
    const value = isString ? (fromString?.(text) ?? fromQuotedLong?.(text)) : fromNumber?.(text);
    if (value !== undefined) return value;
    const fault = scanner.mismatch(expected, start);
    if (isString) fault.message += advise?.(text) ?? "";
    else adviseOnDate(fault, form, text);
    throw fault;
  };
}

function missingField({ field }: FieldForm, start: number, options: ValueOptions): Fault {
  const missing = "the field is missing, and";
  const datum = field?.default;
  if (!datum) return new Fault(`${missing} it has no default`, start);
  const wider = WIDER_OPTIONS.find((more) => unlessFault(defaultMakers({ ...options, ...more })(datum)) !== undefined);
  const [first, second] = Object.keys(wider ?? {}) as Remedy[];
  if (!first) return new Fault(`${missing} its default is too large to make; give the field`, start);
  const problem = `${missing} its default has no value under these options`;
  if (!second) return new Fault(problem, start, "UNREPRESENTABLE", first);
  return new Fault(`${problem}; set logicalTypes to "raw" and longs to "bigint"`, start, "UNREPRESENTABLE");
}

/** Gives what an absent field costs. A default's strings are shared, but each use of them is encoded, so they count. */
function defaultWeigher(options: ValueOptions): Weigh {
  const weights = new Weights(options);
  const textLength = memoize((datum: Datum): number => {
    if (datum.kind === "scalar") return datum.schema.type === "string" ? (datum.value as string).length : 0;
    return datum.children.reduce((sum, child, index) => sum + textLength(child) + (datum.keys[index]?.length ?? 0), 0);
  });
  // A default that is too large to make gets its own error.
  return ({ field }) =>
    field?.default && field.default.size <= MAX_DATUM_SIZE
      ? weights.ofField(field.type) + weights.ofDefault(field.default) + textLength(field.default)
      : 0;
}

function recordReader(form: RecordForm, readerOf: (form: Form) => Read, weigh: Weigh, options: ReadOptions): Read {
  const { name, fields, indexes, depth, blank } = form;
  const keys = fields.map((field) => `${quoted(field.name)}:`);
  const maxWeight = options.maxDecodedBytes ?? defaultMaxWeight();
  let readers: Read[] | undefined;
  let weights: number[] | undefined;

  /** Reads a key and gives its field's index, or undefined for an unknown member, which it skips. */
  function indexOfKey(scanner: Scanner): number | undefined {
    const start = scanner.pos;
    const key = scanner.key();
    const index = indexes.get(key);
    if (index !== undefined) return index;
    if (!options.onDropped)
      throw new Fault(`${name} has no field ${describe(key)}${suggestion(key, indexes.keys())}`, start);
    scanner.skip();
    options.onDropped(name, key);
    return undefined;
  }

  function fillIn(record: Record<string, unknown>, scanner: Scanner, start: number): void {
    weights ??= fields.map(weigh);
    for (let index = 0; index < fields.length; index++) {
      const field = fields[index]!;
      if (record[field.name] !== undefined) continue;
      scanner.weight += weights[index]!;
      if (scanner.weight > maxWeight) {
        const problem = `the defaults of the absent fields would take more than ${maxWeight} bytes of memory`;
        throw within(new Fault(problem, start, "LIMIT_EXCEEDED", "maxDecodedBytes"), `.${field.name}`);
      }
      const value = field.fallback?.();
      if (value === undefined) throw within(missingField(field, start, options), `.${field.name}`);
      record[field.name] = value;
    }
  }

  return (scanner, depthLeft) => {
    if (scanner.peek() !== OPEN_OBJECT) throw scanner.mismatch(form.expected);
    const start = scanner.pos;
    if (depthLeft < depth) throw new Fault("nested too deeply", start, "LIMIT_EXCEEDED", "maxDepth");
    readers ??= fields.map((field) => readerOf(field.form));
    const record = { ...blank };
    let count = 0;
    /** No field from here on has been seen. */
    let unseen = 0;
    for (let more = scanner.open(CLOSE_OBJECT); more; more = scanner.next(CLOSE_OBJECT)) {
      const keyStart = scanner.pos;
      // Fields mostly come in the schema's order, which saves making a string of each key.
      const index = unseen < keys.length && scanner.take(keys[unseen]!) ? unseen : indexOfKey(scanner);
      if (index === undefined) continue;
      count++;
      const field = fields[index]!;
      try {
        if (index >= unseen) unseen = index + 1;
        else if (record[field.name] !== undefined) throw new Fault("the field is given twice", keyStart);
        record[field.name] = readers[index]!(scanner, depthLeft - depth);
      } catch (error) {
        throw within(error, `.${field.name}`);
      }
    }
    if (count < fields.length) fillIn(record, scanner, start);
    return record;
  };
}

function arrayReader(read: Read): Read {
  return (scanner, depthLeft) => {
    if (scanner.peek() !== OPEN_ARRAY) throw scanner.mismatch("an array");
    const items: unknown[] = [];
    for (let more = scanner.open(CLOSE_ARRAY); more; more = scanner.next(CLOSE_ARRAY)) {
      try {
        items.push(read(scanner, depthLeft));
      } catch (error) {
        throw within(error, `[${items.length}]`);
      }
    }
    return items;
  };
}

function mapReader(form: MapForm, read: Read): Read {
  return (scanner, depthLeft) => {
    if (scanner.peek() !== OPEN_OBJECT) throw scanner.mismatch(form.expected);
    const entries = new Map<string, unknown>();
    for (let more = scanner.open(CLOSE_OBJECT); more; more = scanner.next(CLOSE_OBJECT)) {
      const start = scanner.pos;
      const key = scanner.key();
      try {
        if (entries.has(key)) throw new Fault("the key is given twice", start);
        entries.set(key, read(scanner, depthLeft));
      } catch (error) {
        throw withinKey(error, key);
      }
    }
    if (!form.isObject) return entries;
    const object = {};
    for (const [key, value] of entries) setKey(object, key, value);
    return object;
  };
}

export function jsonReader(root: Form, isPlain: boolean, options: ReadOptions): Read {
  const weigh = defaultWeigher(options);
  const readerOf = memoize((form: Form): Read => {
    switch (form.kind) {
      case "null":
        return (scanner) => {
          scanner.peek();
          if (scanner.take("null")) return null;
          throw scanner.mismatch(form.expected);
        };
      case "boolean":
        return (scanner) => {
          scanner.peek();
          if (scanner.take("true")) return true;
          if (scanner.take("false")) return false;
          throw scanner.mismatch(form.expected);
        };
      case "scalar":
        return scalarReader(form);
      case "record":
        return recordReader(form, readerOf, weigh, options);
      case "array":
        return arrayReader(readerOf(form.item));
      case "map":
        return mapReader(form, readerOf(form.item));
      case "union": {
        const reader = new UnionReader(
          form,
          form.branches.all.map((branch) => readerOf(branch.form)),
          isPlain,
        );
        return (scanner, depthLeft) => reader.read(scanner, depthLeft);
      }
    }
  });
  return readerOf(root);
}
