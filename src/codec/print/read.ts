// Prints the functions that read a plan: first the printer, then its pieces for collections and records.
import { measure } from "../../schema/measure.js";
import { branchSegment, type Field, type RecordSchema, type Schema, tagsOf } from "../../schema/model.js";
import { isAvroName } from "../../schema/names.js";
import {
  type BranchPlan,
  type CollectionPlan,
  type EnumPlan,
  type Plan,
  type RecordPlan,
  resolve,
} from "../../schema/plan.js";
import type { VersionedSchema } from "../../schema/versions.js";
import type { ValueOptions } from "../../wire/codec.js";
import { MAX_FREE_DEFAULT_SIZE, withoutUnion } from "../defaults.js";
import { describeFailPlan, EMPTY_UNION, NO_DEFAULT } from "../messages.js";
import { printWrapped, shapeOf } from "../unions.js";
import { Weights } from "../weight.js";
import { block, type Code, type FunctionParts, lines, quote, withErrorPath } from "./code.js";
import { eachBlock, eachItem, readBranch, readerFunction, type Store, storeCall } from "./cursor.js";
import { isConstant, Literals, mayThrow } from "./literal.js";
import type { Step } from "./merge.js";
import { readScalar } from "./read-scalar.js";
import { RecordFunctions } from "./record-functions.js";
import { SkipPrinter, withDepthLimit } from "./skip.js";

/** Declares a `Read` for the data of any of `writers`, which are in ascending order. Returns its name. */
export function printReader(
  code: Code,
  reader: Schema,
  writers: readonly VersionedSchema[],
  options: ValueOptions,
): string {
  return new ReadPrinter(code, options).print(reader, writers);
}

function printIncompatible(problem: string): string {
  return `$.refuse(${quote(problem)}, r.base + p, "INCOMPATIBLE")`;
}

function charge(weight: number): string {
  return weight > 0 ? `r.charge(p, ${weight});` : "";
}

/**
 * Whether a union is read by a function of its own. Tags need their own path, and long unions would crowd the caller.
 */
function needsFunction({ reader, writer }: Plan): boolean {
  if (writer.type === "union" && writer.branches.length > 2) return true;
  return reader.type === "union" && tagsOf(reader).some((tag) => tag !== undefined);
}

class ReadPrinter {
  private readonly code: Code;
  private readonly options: ValueOptions;
  private readonly records: RecordFunctions;
  private readonly literals: Literals;
  private readonly skips: SkipPrinter;
  private readonly weights: Weights;

  constructor(code: Code, options: ValueOptions) {
    this.code = code;
    this.options = options;
    this.records = new RecordFunctions(code);
    this.literals = new Literals(code, options);
    this.skips = new SkipPrinter(code, this.records);
    this.weights = new Weights(options);
  }

  print(reader: Schema, writers: readonly VersionedSchema[]): string {
    const root = this.records.print(
      writers,
      ({ schema }) => this.functionOf(resolve(reader, schema)),
      (statements) => this.code.function("read$", this.returning(reader, statements)),
      (name) => storeCall((expression) => `value = ${expression};`, `${name}(r, p)`),
    );
    const body = lines(charge(this.weights.ofMessage(reader, writers)), `return ${root}(r, p);`);
    return this.code.function("read$", readerFunction(this.code.typeOf(reader), body));
  }

  /** Makes a function of statements that assign `value`, which it returns. */
  private returning(reader: Schema, statements: string): FunctionParts {
    const type = this.code.typeOf(reader);
    return readerFunction(
      type,
      lines(`let value${this.code.ts(`!: ${type}`)};`, statements, "r.pos = p;", "return value;"),
    );
  }

  private functionOf(plan: Plan): string {
    if (plan.kind === "record") return this.record(plan);
    if (plan.kind === "array" || plan.kind === "map") return this.collection(plan);
    const statements = this.inline(plan, (expression) => `value = ${expression};`);
    return this.code.function("read$", this.returning(plan.reader, withErrorPath(statements)));
  }

  private read(plan: Plan, store: Store): string {
    return needsFunction(plan) ? storeCall(store, `${this.functionOf(plan)}(r, p)`) : this.inline(plan, store);
  }

  private inline(plan: Plan, store: Store): string {
    switch (plan.kind) {
      case "scalar":
        return readScalar(this.code, plan, this.options, store);
      case "enum":
        return storeCall(store, this.symbol(plan));
      case "record":
        return storeCall(store, `${this.record(plan)}(r, p)`);
      case "array":
      case "map": {
        const full = storeCall(store, `${this.collection(plan)}(r, p)`);
        return `if (b[p] === 0) { ${store(emptyCollection(this.code, plan, this.options))} p++; } else { ${full} }`;
      }
      case "union":
        if (plan.branches.length === 0) return store(printIncompatible(EMPTY_UNION));
        return readBranch(
          this.code,
          plan.branches.map((branch) => this.inline(branch, store)),
        );
      case "branch": {
        const segment = branchSegment(plan.reader, plan.index);
        const wrap = this.wrapper(plan);
        const statements = this.inline(plan.plan, (value) => store(wrap(value)));
        return lines(
          segment && `at = ${quote(segment)};`,
          charge(this.weights.ofBranch(plan.reader, plan.index)),
          statements,
        );
      }
      case "fail":
        return store(printIncompatible(describeFailPlan(plan)));
    }
  }

  private symbol({ reader, writer, symbols }: EnumPlan): string {
    const list = (names: readonly (string | undefined)[]): string => {
      const literal = `[${names.map((name) => (name === undefined ? "undefined" : quote(name))).join(", ")}]`;
      return this.code.constant(`symbols$${reader.name}`, literal + this.code.ts(" as const"));
    };
    const written = symbols.includes(undefined) ? `, ${list(writer.symbols)}` : "";
    return `$.readSymbol${this.code.ts(`<${this.code.typeOf(reader)}>`)}(r, p, ${list(symbols)}${written})`;
  }

  private collection(plan: CollectionPlan): string {
    const itemWeight = this.weights.ofItem(plan.reader);
    return printCollectionReader(this.code, plan, this.options, itemWeight, (store) => this.read(plan.items, store));
  }

  /** Returns a function that prints the union's value, given the expression for its branch's value. */
  private wrapper({ reader, index }: BranchPlan): (value: string) => string {
    const shape = shapeOf(reader, this.options);
    const label = shape.labels[index];
    if (label === undefined || shape.style.property(label) === undefined) return (value) => value;
    const type = this.code.typeOf(reader.branches[index]!);
    // Wrapping null shows the wrapper's properties: the one that is null holds the value, and any other the label.
    const properties = Object.entries(shape.style.wrap(label, null) as object).map(([name, value]): Property => [
      name,
      value === null ? "value" : quote(label),
    ]);
    const name = printConstructor(this.code, "Branch$", printWrapped(shape, index, type, ";"), properties, type);
    return (value) => `new ${name}(${value})`;
  }

  private record(plan: RecordPlan): string {
    return this.records.nameOf({
      verb: "read",
      record: plan.reader,
      written: plan.writer,
      steps: () => this.steps(plan),
      define: (name, parts) => {
        defineRecordReader(this.code, this.literals, plan.reader, name, parts);
      },
    });
  }

  private steps({ reader, writer, body }: RecordPlan): Step[] {
    const { steps, absent } = body();
    const zeroWidthItems = measure(writer).minSize === 0 ? reader.fields.length : 0;
    const present = steps.map((step) =>
      step.kind === "skip"
        ? this.skips.field(step.writer.name, step.writer.type)
        : fieldStep(step.reader, (store) => this.read(step.plan, store)),
    );
    return withDepthLimit(writer, [
      { text: zeroWidthItems > 0 ? `r.spend(p, ${zeroWidthItems});` : "" },
      ...present,
      ...absent.map((field) => this.absent(field)),
    ]);
  }

  private absent(field: Field): Step {
    const { default: datum } = field;
    if (!datum) return fieldStep(field, (store) => store(printIncompatible(NO_DEFAULT)));
    if (constantDefaultOf(field, this.literals) !== undefined) return { text: "" };
    const cost = datum.size > MAX_FREE_DEFAULT_SIZE ? `r.spend(p, ${datum.size});` : "";
    const literal = this.literals.of(datum);
    // A default that has no value is reported at the Reader's position.
    const place = mayThrow(literal) ? "r.pos = p;" : "";
    return fieldStep(field, (store) => lines(cost, charge(this.weights.ofDefault(datum)), place, store(literal)));
  }
}

function fieldStep(field: Field, read: (store: Store) => string): Step {
  const statements = read((expression) => `${propertyOf(field)} = ${expression};`);
  return { text: lines(`at = ${quote(`.${field.name}`)};`, statements) };
}

/** Prints the statements that read one item. */
type ReadItem = (store: Store) => string;

/**
 * Only arrays of scalars are allocated in full at once, since nested counts could each claim all the remaining bytes.
 */
const MAX_PREALLOCATED = 256;

/** Prints an empty array. src/wire/allocation.ts says why it is not a literal. */
function newArray(code: Code, length = ""): string {
  return `Array${code.ts("<never>")}(${length})`;
}

function emptyCollection(code: Code, { kind }: CollectionPlan, options: ValueOptions): string {
  return kind === "array" ? newArray(code) : options.maps === "object" ? "{}" : "new Map()";
}

/** Prints the allocation of an array for the `left` items of its first block. */
function allocateArray(code: Code, { reader, items }: CollectionPlan): string {
  if (items.kind !== "scalar") return newArray(code, `Math.min(left, ${MAX_PREALLOCATED})`);
  const hasFractions = items.reader.type === "float" || items.reader.type === "double";
  return hasFractions ? `$.doubleArray(left)${code.ts(` as ${code.typeOf(reader)}`)}` : newArray(code, "left");
}

function rethrowing(statements: string, failure: string): string {
  return `try ${block(statements)} catch (error) ${block(`throw ${failure};`)}`;
}

/** Declares the function that reads an array or a map, and returns its name. */
function printCollectionReader(
  code: Code,
  plan: CollectionPlan,
  options: ValueOptions,
  itemWeight: number,
  readItem: ReadItem,
): string {
  const type = code.typeOf(plan.reader);
  const itemSize = measure(plan.items.writer).minSize;

  if (plan.kind === "map") {
    const item = readItem((value) =>
      options.maps === "object" ? `$.setKey(items, key, ${value});` : `items.set(key, ${value});`,
    );
    const loop = eachItem("const key = $.readKey(r, p); p = r.pos;", rethrowing(item, "$.withinKey(error, key)"));
    const body = lines(
      `const items${code.ts(`: ${type}`)} = ${emptyCollection(code, plan, options)};`,
      eachBlock(itemSize + 1, itemWeight, "0", loop),
      "return items;",
    );
    return code.function("readMap$", readerFunction(type, body));
  }

  const item = readItem((value) => `items[count] = ${value};`);
  const loop = rethrowing(eachItem(item, "count++;"), "$.within(error, `[${count}]`)");
  const body = lines(
    `let items${code.ts(`: ${type} | undefined`)};`,
    "let count = 0;",
    eachBlock(
      itemSize,
      itemWeight,
      "count",
      lines(`if (items === undefined) items = ${allocateArray(code, plan)};`, loop),
    ),
    "return items ?? [];",
  );
  return code.function("readArray$", readerFunction(type, body));
}

/** Prints the access to a field of `record`. In a stored schema, a field's name may be any text. */
function propertyOf({ name }: Field): string {
  return isAvroName(name) ? `record.${name}` : `record[${quote(name)}]`;
}

/** Returns a default that is a constant. The constructor sets it, so a version that lacks the field needs no step. */
function constantDefaultOf(field: Field, literals: Literals): string | undefined {
  const { default: datum } = field;
  if (!datum || withoutUnion(datum).kind !== "scalar") return undefined;
  const literal = literals.of(datum);
  return isConstant(literal) ? literal : undefined;
}

/** Returns a field's placeholder value. V8 stores numbers unboxed in a field that has only ever held numbers. */
function placeholderOf({ type: { type } }: Field): string {
  return type === "int" || type === "float" || type === "double" ? "0" : "null";
}

/**
 * Declares a record's read function. One constructor gives all its values the same hidden class, and assigning to the
 * new object makes half the machine code that gathering locals does.
 */
function defineRecordReader(
  code: Code,
  literals: Literals,
  record: RecordSchema,
  name: string,
  parts: readonly string[],
): void {
  const type = code.typeOf(record);
  const call = (statements: string): string => {
    const part = readerFunction("number", lines(withErrorPath(statements), "return p;"));
    const partName = code.name(`${name}$`);
    code.define(partName, { ...part, parameters: { ...part.parameters, record: type } });
    return `p = ${partName}(r, p, record);`;
  };
  const blank = record.fields.map((field): Property => [
    field.name,
    constantDefaultOf(field, literals) ?? placeholderOf(field),
  ]);
  const body = lines(
    `const record = new ${printConstructor(code, `Blank$${record.name}`, type, blank)}();`,
    parts.length === 1 ? withErrorPath(parts[0]!) : parts.map(call),
    "r.pos = p;",
    "return record;",
  );
  code.define(name, readerFunction(type, body));
}

/** A property's name, and the expression that initialises it. */
type Property = readonly [name: string, value: string];

/**
 * Declares a constructor of plain objects of `type`, and returns its name. With `given`, the constructor takes a
 * `value` of that type. src/wire/allocation.ts says why decoders use no literals.
 */
function printConstructor(
  code: Code,
  hint: string,
  type: string,
  properties: readonly Property[],
  given?: string,
): string {
  // Assigning to a name that every object inherits would set the prototype, or fail where that is frozen.
  const statements = properties.map(([name, value]) =>
    name in Object.prototype ? `$.defineKey(this, ${quote(name)}, ${value});` : `this[${quote(name)}] = ${value};`,
  );
  const types = code.ts(given === undefined ? `<${type}>` : `<${type}, [${given}]>`);
  const init = `function (${given === undefined ? "" : "value"}) ${block(statements)}`;
  return code.constant(hint, `/* @__PURE__ */ $.constructorOf${types}(${init})`);
}
