import { measure } from "../schema/measure.js";
import type { Field, Schema } from "../schema/model.js";
import {
  type BranchPlan,
  type CollectionPlan,
  type EnumPlan,
  type Plan,
  type RecordPlan,
  resolve,
} from "../schema/plan.js";
import { branchSegment, tagsOf } from "../schema/tags.js";
import type { VersionedSchema } from "../schema/versions.js";
import type { ValueOptions } from "../wire/codec.js";
import { type Code, lines, located, quote } from "./code.js";
import { printConstructor, type Property } from "./constructors.js";
import { calling, readBranch, readerFunction, type Take } from "./cursor.js";
import { MAX_FREE_DEFAULT_SIZE } from "./defaults.js";
import { Literals, mayThrow } from "./literal.js";
import type { Step } from "./merge.js";
import { emptyCollection, printCollectionReader } from "./read-collection.js";
import { defineRecordReader, firstValueOf, propertyOf } from "./read-record.js";
import { readScalar } from "./read-scalar.js";
import { RecordFunctions } from "./record-functions.js";
import { EMPTY_UNION, NO_DEFAULT, problemOf } from "./refusals.js";
import { SkipPrinter, withDepthLimit } from "./skip.js";
import { printWrapped, shapeOf } from "./unions.js";
import { Weights } from "./weight.js";

/** Declares a `Read` for the data of any of `writers`, which are in ascending order. Returns its name. */
export function printReader(
  code: Code,
  reader: Schema,
  writers: readonly VersionedSchema[],
  options: ValueOptions,
): string {
  return new ReadPrinter(code, options).print(reader, writers);
}

function refusal(problem: string): string {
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
      (name) => calling((expression) => `value = ${expression};`, `${name}(r, p)`),
    );
    const body = lines(charge(this.weights.ofMessage(reader, writers)), `return ${root}(r, p);`);
    return this.code.function("read$", readerFunction(this.code.typeOf(reader), body));
  }

  /** Makes a function of statements that assign `value`, which it returns. */
  private returning(reader: Schema, statements: string): ReturnType<typeof readerFunction> {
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
    return this.code.function("read$", this.returning(plan.reader, located(statements)));
  }

  private read(plan: Plan, take: Take): string {
    return needsFunction(plan) ? calling(take, `${this.functionOf(plan)}(r, p)`) : this.inline(plan, take);
  }

  private inline(plan: Plan, take: Take): string {
    switch (plan.kind) {
      case "scalar":
        return readScalar(this.code, plan, this.options, take);
      case "enum":
        return calling(take, this.symbol(plan));
      case "record":
        return calling(take, `${this.record(plan)}(r, p)`);
      case "array":
      case "map": {
        const full = calling(take, `${this.collection(plan)}(r, p)`);
        return `if (b[p] === 0) { ${take(emptyCollection(this.code, plan, this.options))} p++; } else { ${full} }`;
      }
      case "union":
        if (plan.branches.length === 0) return take(refusal(EMPTY_UNION));
        return readBranch(
          this.code,
          plan.branches.map((branch) => this.inline(branch, take)),
        );
      case "branch": {
        const segment = branchSegment(plan.reader, plan.index);
        const wrap = this.wrapper(plan);
        const statements = this.inline(plan.plan, (value) => take(wrap(value)));
        return lines(
          segment && `at = ${quote(segment)};`,
          charge(this.weights.ofBranch(plan.reader, plan.index)),
          statements,
        );
      }
      case "fail":
        return take(refusal(problemOf(plan)));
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
    return printCollectionReader(this.code, plan, this.options, itemWeight, (take) => this.read(plan.items, take));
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
    const unpaid = measure(writer).minSize === 0 ? reader.fields.length : 0;
    const present = steps.map((step) =>
      step.kind === "skip"
        ? this.skips.field(step.writer.name, step.writer.type)
        : fieldStep(step.reader, (take) => this.read(step.plan, take)),
    );
    return withDepthLimit(writer, [
      { text: unpaid > 0 ? `r.spend(p, ${unpaid});` : "" },
      ...present,
      ...absent.map((field) => this.absent(field)),
    ]);
  }

  private absent(field: Field): Step {
    const { default: datum } = field;
    if (!datum) return fieldStep(field, (take) => take(refusal(NO_DEFAULT)));
    if (firstValueOf(field, this.literals) !== undefined) return { text: "" };
    const cost = datum.size > MAX_FREE_DEFAULT_SIZE ? `r.spend(p, ${datum.size});` : "";
    const literal = this.literals.of(datum);
    // A default that has no value is reported at the Reader's position.
    const place = mayThrow(literal) ? "r.pos = p;" : "";
    return fieldStep(field, (take) => lines(cost, charge(this.weights.ofDefault(datum)), place, take(literal)));
  }
}

function fieldStep(field: Field, read: (take: Take) => string): Step {
  const statements = read((expression) => `${propertyOf(field)} = ${expression};`);
  return { text: lines(`at = ${quote(`.${field.name}`)};`, statements) };
}
