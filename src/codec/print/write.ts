import { encodeDatum, MAX_DATUM_SIZE } from "../../schema/datum.js";
import {
  branchSegment,
  type EnumSchema,
  type Field,
  type RecordSchema,
  type Schema,
  type UnionSchema,
} from "../../schema/model.js";
import type { VersionedSchema } from "../../schema/versions.js";
import type { ValueOptions } from "../../wire/codec.js";
import {
  corresponds,
  fallbackBranches,
  roundingType,
  roundTripBranches,
  sourceFields,
  targetBranches,
} from "../cross-version.js";
import { typesWithDefaults } from "../defaults.js";
import { expectedTargetType, NO_FIELD, NO_VALUE, ONLY_DEFAULT, REMOVED_FIELD } from "../messages.js";
import { describeShape, printUnwrapped, shapeOf } from "../unions.js";
import {
  block,
  type Code,
  type FunctionParts,
  lines,
  printFieldAccess,
  quote,
  shortBlock,
  withErrorPath,
} from "./code.js";
import { printFiller } from "./fill.js";
import { bytesLiteral, Literals, printRefusal } from "./literal.js";
import type { Step } from "./merge.js";
import { RecordFunctions } from "./record-functions.js";
import { exactlyAs, writeScalar } from "./write-scalar.js";

/**
 * Declares a `Write` that takes a value of `schema` and writes any of `targets`, given in ascending order, throwing
 * where that would lose part of the value. Returns its name.
 */
export function printWriter(
  code: Code,
  schema: Schema,
  targets: readonly VersionedSchema[],
  options: ValueOptions,
): string {
  return new WritePrinter(code, options, false).print(schema, targets);
}

/**
 * Declares the `Write` behind `encode`, which writes values of `schema` as `current`. It also throws on a value that
 * would be read back in another branch of its union, and on a value for a field that only `current` has.
 */
export function printCurrentWriter(code: Code, schema: Schema, current: Schema, options: ValueOptions): string {
  return new WritePrinter(code, options, schema !== current).print(schema, [{ version: 0, schema: current }]);
}

/** Each function makes room as it starts and as it ends, so neither it nor its caller checks before each number. */
const MAKE_ROOM = "if (p > w.limit) p = w.room(p, 0);";
const RETURN_WITH_ROOM = "return p > w.limit ? w.room(p, 0) : p;";

function writeIndex(index: number): string {
  return index < 64 ? `w.out[p++] = ${index * 2};` : `p = w.varint(p, ${index});`;
}

function unwritable(target: Schema): string {
  return `p = $.reject(${quote(expectedTargetType(target))}, v, "INCOMPATIBLE");`;
}

class WritePrinter {
  private readonly code: Code;
  private readonly options: ValueOptions;
  /** Whether this prints the `encode` of values that have a later version's type. */
  private readonly isExact: boolean;
  private readonly records: RecordFunctions;
  private readonly literals: Literals;
  private readonly comparedLiterals: Literals;
  private readonly fillers = new Map<Schema, string>();

  constructor(code: Code, options: ValueOptions, isExact: boolean) {
    this.code = code;
    this.isExact = isExact;
    this.options = options;
    this.records = new RecordFunctions(code);
    this.literals = new Literals(code, options);
    this.comparedLiterals = new Literals(code, options, true);
  }

  print(schema: Schema, targets: readonly VersionedSchema[]): string {
    const rootOf = ({ schema: target }: VersionedSchema): string => {
      if (schema.type === "record" && target.type === "record" && corresponds(schema, target)) {
        return this.record(schema, target);
      }
      return this.function("write$", lines(this.write(schema, target), "return p;"), "value");
    };
    const defineRoot = (statements: string): string => this.function("write$", lines(statements, "return p;"));
    return this.records.print(targets, rootOf, defineRoot, (name) => `p = ${name}(w, p, value);`);
  }

  private parts(body: string, first?: string): FunctionParts {
    const locals = {
      version: "const version = w.version;",
      fields: `const fields = value${this.code.ts(" as $.Fields")};`,
      v: `let v${this.code.ts(": unknown")}${first === undefined ? "" : ` = ${first}`};`,
    };
    return { parameters: { w: "$.Writer", p: "number", value: "unknown" }, returns: "number", locals, body };
  }

  private function(hint: string, body: string, first?: string): string {
    return this.code.function(hint, this.parts(body, first));
  }

  private write(schema: Schema, target: Schema): string {
    if (schema.type === "union") return this.union(schema, target);
    if (target.type === "union") return this.branch(schema, schema, target, targetBranches(schema, target)[0]);
    if (!corresponds(schema, target)) return unwritable(target);
    // They correspond, so the target is of the same kind.
    switch (schema.type) {
      case "record":
        return `p = ${this.record(schema, target as typeof schema)}(w, p, v);`;
      case "enum":
        return `p = $.writeSymbol(w, p, v, ${this.symbolIndexes(schema, target as typeof schema)});`;
      case "array": {
        const name = this.array(this.write(schema.items, (target as typeof schema).items));
        return `if (Array.isArray(v) && v.length === 0) w.out[p++] = 0; else p = ${name}(w, p, v);`;
      }
      case "map": {
        const call = `p = ${this.map(this.write(schema.values, (target as typeof schema).values))}(w, p, v);`;
        return this.options.maps === "object"
          ? call
          : `if (v instanceof Map && v.size === 0) w.out[p++] = 0; else ${call}`;
      }
      default:
        return writeScalar(schema, target as typeof schema, this.options);
    }
  }

  private symbolIndexes(schema: EnumSchema, target: EnumSchema): string {
    const known = new Set(schema.symbols);
    const entries = target.symbols.flatMap((symbol, index) =>
      known.has(symbol) ? `[${quote(symbol)}, ${index}]` : [],
    );
    const map = `new Map${this.code.ts("<unknown, number>")}([${entries.join(", ")}])`;
    return this.code.constant(`indexes$${schema.name}`, map);
  }

  /** Writes `branch`, which is a branch of `schema`, or `schema` itself if that is no union. */
  private branch(schema: Schema, branch: Schema, target: UnionSchema, index: number | undefined): string {
    if (index === undefined) return unwritable(target);
    const fallbacks = this.isExact ? fallbackBranches(schema, branch, target, index) : [];
    const tries = [index, ...fallbacks].map((one) => lines(writeIndex(one), this.write(branch, target.branches[one]!)));
    if (tries.length === 1) return tries[0]!;
    // Writing a number never reallocates the buffer, so the position stays valid.
    return block(
      "const start$ = p;",
      tries.reduceRight((rest, first) => `try ${block(first)} catch ${block("p = start$;", rest)}`),
    );
  }

  private union(schema: UnionSchema, target: Schema): string {
    const indexes = target.type === "union" ? targetBranches(schema, target) : [];
    const roundTripping = this.isExact ? roundTripBranches(schema, target) : undefined;
    const writes = schema.branches.map((branch, position) => {
      if (roundTripping && roundTripping[position] === undefined) return unwritable(target);
      const index = indexes[position];
      if (branch.type === "null" && index !== undefined) return writeIndex(index);
      if (branch.type === "null" && target.type === "null") return "";
      if (target.type !== "union") return lines(this.roundingCheck(schema, branch, target), this.write(branch, target));
      return lines(
        this.roundingCheck(schema, branch, target.branches[index ?? -1]),
        this.branch(schema, branch, target, index),
      );
    });
    const shape = shapeOf(schema, this.options);
    const ifNull = writes[schema.branches.findIndex(({ type }) => type === "null")];
    if (schema.branches.length === 2 && ifNull !== undefined) {
      const otherwise = writes[schema.branches.findIndex(({ type }) => type !== "null")]!;
      return `if (v === null) ${shortBlock(ifNull)} else ${block(otherwise)}`;
    }

    const cases = shape.labels.flatMap((label, position) => {
      if (label === undefined) return [];
      const at = `at = ${quote(branchSegment(schema, position))};`;
      const value = `v = ${printUnwrapped(shape, label)};`;
      return `case ${quote(label)}: ${block(at, value, writes[position]!, RETURN_WITH_ROOM)}`;
    });
    const body = lines(
      MAKE_ROOM,
      ifNull === undefined ? "" : `if (value === null) ${block(ifNull, RETURN_WITH_ROOM)}`,
      cases.length > 0 ? withErrorPath(`switch (${shape.style.printedLabel}) ${block(cases)}`) : "",
      `throw $.mismatch(${quote(describeShape(shape))}, value);`,
    );
    return `p = ${this.function("writeUnion$", body, "value")}(w, p, v);`;
  }

  /** Prints a check that refuses a number which the target can hold, but which would be read back rounded. */
  private roundingCheck(union: UnionSchema, branch: Schema, written: Schema | undefined): string {
    if (branch.type !== "int" && branch.type !== "long" && branch.type !== "double") return "";
    const type = written && roundingType(union, branch, written);
    return type ? `${exactlyAs(type, branch, this.options)};` : "";
  }

  /** Declares a collection's write function, which puts all items in one block. */
  private collection(hint: string, start: string, items: string): string {
    const full = `if (count > 0) ${block("p = w.varint(p, count);", items)}`;
    return this.function(hint, lines(start, MAKE_ROOM, full, "w.out[p++] = 0;", RETURN_WITH_ROOM));
  }

  private array(item: string): string {
    const loop = `for (; i < count; i++) ${block("v = value[i];", item, MAKE_ROOM)}`;
    return this.collection(
      "writeArray$",
      lines('if (!Array.isArray(value)) throw $.mismatch("an array", value);', "const count = value.length;"),
      lines("let i = 0;", `try ${block(loop)} catch (error) ${block("throw $.within(error, `[${i}]`);")}`),
    );
  }

  private map(item: string): string {
    const isObject = this.options.maps === "object";
    const start = isObject
      ? [
          'if (!$.isObject(value)) throw $.mismatch("a plain object", value);',
          "const keys = Object.keys(value);",
          "const count = keys.length;",
        ]
      : ['if (!$.isMap(value)) throw $.mismatch("a Map", value);', "const count = value.size;"];
    const entry = block("p = w.string(p, key);", item);
    const guarded = `try ${entry} catch (error) ${block("throw $.withinKey(error, key);")}`;
    // Destructuring an entry would run an iterator of its own, and keeping it past a call would allocate it.
    const loop = isObject
      ? `for (const key of keys) ${block("v = value[key];", guarded)}`
      : lines(
          "let left = count;",
          `for (const entry of value) ${block("if (--left < 0) break;", "const key = entry[0];", "v = entry[1];", guarded)}`,
          "if (left !== 0) throw $.changedMap();",
        );
    return this.collection("writeMap$", lines(start), loop);
  }

  private record(record: RecordSchema, target: RecordSchema): string {
    const body = (statements: string): string => lines(MAKE_ROOM, withErrorPath(statements), RETURN_WITH_ROOM);
    const call = (part: string): string => `p = ${this.function(`write$${record.name}$`, body(part))}(w, p, value);`;
    const check = `if (typeof value !== "object" || value === null || Array.isArray(value)) ${block(
      `throw $.mismatch(${quote(`a record ${record.name} (an object)`)}, value);`,
    )}`;
    return this.records.nameOf({
      verb: "write",
      record,
      written: target,
      steps: () => this.steps(record, target),
      define: (name, parts) => {
        const whole = parts.length > 1 ? lines(parts.map(call), "return p;") : body(parts[0]!);
        this.code.define(name, this.parts(lines(check, whole)));
      },
    });
  }

  private steps(record: RecordSchema, target: RecordSchema): Step[] {
    const sources = sourceFields(record, target);
    const used = new Set(sources);
    const written = target.fields.map((field, index) => {
      const source = sources[index];
      return source ? this.fieldStep(source, this.write(source.type, field.type)) : this.targetOnlyField(field);
    });
    const dropped = record.fields.filter((field) => !used.has(field)).map((field) => this.droppedField(field));
    const steps = [...written, ...dropped];
    return record.recursive ? [{ text: "$.enterWriting(w);" }, ...steps, { text: "w.depthLeft++;" }] : steps;
  }

  /** Writes the default of a field that only the target has. */
  private targetOnlyField({ name, type, default: datum }: Field): Step {
    const at = `at = ${quote(`.${name}`)};`;
    if (!datum || datum.size > MAX_DATUM_SIZE) {
      return { text: `${at} p = ${printRefusal(...NO_VALUE)};` };
    }
    const bytes = encodeDatum(datum);
    const write = `p = $.writeFixed(w, p, ${this.code.constant("bytes$", bytesLiteral(bytes))}, ${bytes.length});`;
    if (!this.isExact) return { text: `${at} ${write}` };
    // The previous build wrote this field, so a program may still pass a value for it, which must not be lost silently.
    const isLost = `v !== undefined && !$.isDefault(${this.filled(type)}, ${this.comparedLiterals.of(datum)})`;
    const check = `if (${isLost}) throw $.mismatch(${quote(REMOVED_FIELD)}, v, "INCOMPATIBLE");`;
    return { text: lines(`${at} v = ${printFieldAccess(name)};`, check, write) };
  }

  private droppedField(field: Field): Step {
    if (!field.default) return this.fieldStep(field, `p = $.reject(${quote(NO_FIELD)}, v, "INCOMPATIBLE");`);
    const failure = `throw $.mismatch(${quote(ONLY_DEFAULT)}, v, "INCOMPATIBLE");`;
    const check = `if (!$.isDefault(${this.filled(field.type)}, ${this.comparedLiterals.of(field.default)})) ${failure}`;
    return this.fieldStep(field, check);
  }

  /** Prints `v` with its defaults filled in, since avsc's values may leave them out. */
  private filled(schema: Schema): string {
    if (this.options.values !== "avsc") return "v";
    if (!this.fillers.has(schema)) {
      const isNeeded = typesWithDefaults(schema).has(schema);
      this.fillers.set(schema, isNeeded ? `${printFiller(this.code, schema, this.options)}(v)` : "v");
    }
    return this.fillers.get(schema)!;
  }

  private fieldStep({ name, default: datum }: Field, statements: string): Step {
    const fallback =
      datum && this.options.values === "avsc" ? `if (v === undefined) v = ${this.literals.of(datum)};` : "";
    return { text: lines(`at = ${quote(`.${name}`)}; v = ${printFieldAccess(name)};`, fallback, statements) };
  }
}
