// Finds the properties of a value that are not fields of its schema. Encoding would drop them silently, so a push
// without a protocol checks for them.
import { checkedOptions, isConverted } from "../../codec/options.js";
import { shapeOf, unwrapped } from "../../codec/unions.js";
import { branchSegment, childrenOf, type RecordSchema, type Schema, type UnionSchema } from "../../schema/model.js";
import type { ValueOptions } from "../../wire/codec.js";
import { describe, Fault, within, withinKey } from "../../wire/fault.js";
import { type Fields, own } from "../../wire/values.js";

type Check = (value: unknown) => void;
/** Returns the check for a type, or undefined if the type holds no record. */
type CheckOf = (schema: Schema) => Check | undefined;

function holdsRecord(schema: Schema): boolean {
  return schema.type === "record" || childrenOf(schema).some(holdsRecord);
}

function recordCheck({ name, fields }: RecordSchema, checkOf: CheckOf): Check {
  const names = fields.map((field) => field.name);
  const known = new Set(names);
  const nested = fields.filter(({ type }) => holdsRecord(type));
  let checks: Check[] | undefined;
  return (value) => {
    const record = value as Fields;
    let position = 0;
    for (const key in record) {
      // Properties mostly come in the schema's order, which saves the look-up.
      if (key === names[position++] || known.has(key)) continue;
      const holdsData = record[key] !== undefined && typeof record[key] !== "function";
      if (holdsData) throw new Fault(`${name} has no field ${describe(key)}`, key);
    }
    checks ??= nested.map(({ type }) => checkOf(type)!);
    for (let index = 0; index < nested.length; index++) {
      const field = nested[index]!.name;
      const item = field in Object.prototype ? own(record, field) : record[field];
      try {
        // With avsc's values, a field may be left to its default.
        if (item !== undefined) checks[index]!(item);
      } catch (error) {
        throw within(error, `.${field}`);
      }
    }
  };
}

function arrayCheck(check: Check): Check {
  return (value) => {
    const items = value as readonly unknown[];
    let index = 0;
    try {
      for (; index < items.length; index++) check(items[index]);
    } catch (error) {
      throw within(error, `[${index}]`);
    }
  };
}

function mapCheck(check: Check, { maps }: ValueOptions): Check {
  return (value) => {
    for (const [key, item] of maps === "object" ? Object.entries(value as Fields) : (value as Map<string, unknown>)) {
      try {
        check(item);
      } catch (error) {
        throw withinKey(error, key);
      }
    }
  };
}

function unionCheck(union: UnionSchema, checkOf: CheckOf, options: ValueOptions): Check {
  const shape = shapeOf(union, options);
  const checks = union.branches.map(checkOf);
  const optional = checks.find((check, index) => check && shape.labels[index] === undefined);
  return (value) => {
    if (value === null) return;
    if (optional) {
      optional(value);
      return;
    }
    const label = shape.style.labelOf(value) as string;
    const index = shape.labels.indexOf(label);
    try {
      checks[index]?.(unwrapped(shape, label, value));
    } catch (error) {
      throw within(error, branchSegment(union, index));
    }
  };
}

/**
 * Makes a check that throws a Fault for an unknown property at any depth. It assumes that the value has been encoded.
 */
export function unknownFieldCheck(root: Schema, given: ValueOptions): Check {
  const options = checkedOptions(given);
  const known = new Map<Schema, Check | undefined>();
  const build: CheckOf = (schema) => {
    if (!holdsRecord(schema)) return undefined;
    if (isConverted(schema, options)) return () => undefined;
    if (schema.type === "array") return arrayCheck(checkOf(schema.items)!);
    if (schema.type === "map") return mapCheck(checkOf(schema.values)!, options);
    if (schema.type === "union") return unionCheck(schema, checkOf, options);
    return recordCheck(schema as RecordSchema, checkOf);
  };
  const checkOf: CheckOf = (schema) => {
    if (!known.has(schema)) known.set(schema, build(schema));
    return known.get(schema);
  };
  return checkOf(root) ?? (() => undefined);
}
