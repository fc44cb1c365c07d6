import type { Field, RecordSchema } from "../schema/model.js";
import { isAvroName } from "../schema/names.js";
import { block, type Code, keyOf, lines, located, quote } from "./code.js";
import { readerFunction } from "./cursor.js";
import { isConstant, type Literals } from "./literal.js";
import type { Part } from "./record-functions.js";
import { keptYoung } from "./young.js";

/** In a stored schema, a field's name is any text. */
export function propertyOf({ name }: Field): string {
  return isAvroName(name) ? `record.${name}` : `record[${quote(name)}]`;
}

/** A default that costs nothing is a field's first value, so a version that lacks the field needs no step for it. */
export function firstValueOf(field: Field, literals: Literals): string | undefined {
  const { default: datum } = field;
  const bare = datum?.kind === "compound" && datum.schema.type === "union" ? datum.children[0] : datum;
  const literal = datum && bare?.kind === "scalar" ? literals.of(datum) : "";
  return isConstant(literal) ? literal : undefined;
}

/** A field that only ever holds numbers stores them unboxed. */
function blankOf({ type: { type } }: Field): string {
  return type === "int" || type === "float" || type === "double" ? "0" : "null";
}

/** One literal gives every value of the record one shape. Filling it in makes half the machine code that locals do. */
export function defineRecordReader(
  code: Code,
  literals: Literals,
  record: RecordSchema,
  name: string,
  parts: readonly Part[],
): void {
  const type = code.typeOf(record);
  const call = ({ statements }: Part): string => {
    const part = readerFunction("number", lines(located(statements), "return p;"));
    const partName = code.name(`${name}$`);
    code.define(partName, { ...part, parameters: { ...part.parameters, record: type } });
    return `p = ${partName}(r, p, record);`;
  };
  const blank = record.fields.map(
    (field) => `${keyOf(field.name)}: ${firstValueOf(field, literals) ?? blankOf(field)},`,
  );
  const body = lines(
    `let record${code.ts(`: ${type}`)};`,
    keptYoung(code, record.name, name, `record = ${block(blank)}${code.ts(` as unknown as ${type}`)};`),
    parts.length === 1 ? located(parts[0]!.statements) : parts.map(call),
    "r.pos = p;",
    "return record;",
  );
  code.define(name, readerFunction(type, body));
}
