import { measure } from "../../schema/measure.js";
import type { RecordSchema, Schema } from "../../schema/model.js";
import { type Code, lines, quote, withErrorPath } from "./code.js";
import { eachBlock, eachItem, readBranch, readerFunction } from "./cursor.js";
import type { Step } from "./merge.js";
import type { RecordFunctions } from "./record-functions.js";

/** Surrounds a recursive record's steps with the check of maxDepth. */
export function withDepthLimit(record: RecordSchema, steps: Step[]): Step[] {
  return record.recursive ? [{ text: "$.enterReading(r, p);" }, ...steps, { text: "r.depthLeft++;" }] : steps;
}

/** Prints the code that skips a value for which the reader has no field. */
export class SkipPrinter {
  private readonly code: Code;
  private readonly records: RecordFunctions;

  constructor(code: Code, records: RecordFunctions) {
    this.code = code;
    this.records = records;
  }

  field(name: string, schema: Schema): Step {
    const statements = this.skip(schema);
    return { text: statements && lines(`at = ${quote(`.${name}`)};`, statements) };
  }

  private skip(schema: Schema): string {
    const { minSize } = measure(schema);
    if (minSize === 0) return "";
    switch (schema.type) {
      case "int":
      case "enum":
        return "r.zigzag(p); p = r.pos;";
      case "long":
        return "r.longAsDouble(p); p = r.pos;";
      case "bytes":
      case "string":
        return "r.sized(p); p = r.pos;";
      case "array":
        return this.collection(measure(schema.items).minSize, this.skip(schema.items));
      case "map":
        return this.collection(
          measure(schema.values).minSize + 1,
          lines("r.sized(p); p = r.pos;", this.skip(schema.values)),
        );
      case "union": {
        const branches = schema.branches.map((branch) => this.skip(branch));
        return this.call(lines(readBranch(this.code, branches), "return p;"));
      }
      case "record":
        return `p = ${this.record(schema)}(r, p);`;
      default:
        return `r.take(p, ${minSize}); p = r.pos;`;
    }
  }

  private call(body: string): string {
    return `p = ${this.code.function("skip$", readerFunction("number", body))}(r, p);`;
  }

  private collection(itemSize: number, item: string): string {
    return this.call(lines(eachBlock(itemSize, 0, "0", eachItem(item)), "return r.pos;"));
  }

  private record(record: RecordSchema): string {
    const body = (statements: string): string => lines(withErrorPath(statements), "return p;");
    return this.records.nameOf({
      verb: "skip",
      record,
      written: record,
      steps: () =>
        withDepthLimit(
          record,
          record.fields.map(({ name, type }) => this.field(name, type)),
        ),
      define: (name, parts) => {
        const whole =
          parts.length > 1
            ? lines(
                parts.map((part) => this.call(body(part))),
                "return p;",
              )
            : body(parts[0]!);
        this.code.define(name, readerFunction("number", whole));
      },
    });
  }
}
