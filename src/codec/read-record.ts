import type { Field, RecordSchema } from "../schema/model.js";
import { isAvroName } from "../schema/names.js";
import { type Code, lines, located, quote } from "./code.js";
import { printConstructor, type Property } from "./constructors.js";
import { readerFunction } from "./cursor.js";
import { isConstant, type Literals } from "./literal.js";
import type { Part } from "./record-functions.js";

/** Prints the access to a field of `record`. In a stored schema, a field's name may be any text. */
export function propertyOf({ name }: Field): string {
  return isAvroName(name) ? `record.${name}` : `record[${quote(name)}]`;
}

/** Returns a default that is a constant. The constructor sets it, so a version that lacks the field needs no step. */
export function firstValueOf(field: Field, literals: Literals): string | undefined {
  const { default: datum } = field;
  const bare = datum?.kind === "compound" && datum.schema.type === "union" ? datum.children[0] : datum;
  const literal = datum && bare?.kind === "scalar" ? literals.of(datum) : "";
  return isConstant(literal) ? literal : undefined;
}

/** Returns a field's placeholder value. V8 stores numbers unboxed in a field that has only ever held numbers. */
function blankOf({ type: { type } }: Field): string {
  return type === "int" || type === "float" || type === "double" ? "0" : "null";
}

/**
 * Declares a record's read function. One constructor gives all its values the same hidden class, and assigning to the
 * new object makes half the machine code that gathering locals does.
 */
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
  const blank = record.fields.map((field): Property => [field.name, firstValueOf(field, literals) ?? blankOf(field)]);
  const body = lines(
    `const record = new ${printConstructor(code, `Blank$${record.name}`, type, blank)}();`,
    parts.length === 1 ? located(parts[0]!.statements) : parts.map(call),
    "r.pos = p;",
    "return record;",
  );
  code.define(name, readerFunction(type, body));
}
