import { expect } from "@jest/globals";
import { compileCodec } from "../../src/codec/compile.js";
import { checkHistory } from "../../src/compat/history/check.js";
import { checkCompatibility, parseSchema } from "../../src/index.js";
import { fromHex, parse, record, thrownBy } from "../support/schemas.js";

export const crate = (fields) => record("Crate", fields);
export const field = (type, attributes) => ({ field: { type, ...attributes } });
export const logical = (type, logicalType, attributes = {}) => ({ type, logicalType, ...attributes });
export const decimal = (precision, scale) => logical("bytes", "decimal", { precision, scale });

export const textOf = (schema) => (typeof schema === "string" ? schema : JSON.stringify(schema, null, 2));

export const findingsOf = (reader, writer) =>
  checkCompatibility({ reader: parse(reader), writer: parse(writer) }).findings;

export function versionsOf(schemas, numbers = schemas.map((_, index) => index + 1)) {
  return schemas.map((schema, index) => ({
    version: numbers[index],
    schema: parseSchema(textOf(schema), { file: `v${numbers[index]}.avsc`, lenient: true }),
  }));
}

export const historyOf = (schemas, level = "FULL_TRANSITIVE", numbers = undefined, options = undefined) =>
  checkHistory("Crate", versionsOf(schemas, numbers), level, options);

export const summary = (findings) =>
  findings.map(({ version, rule, path }) => `${version === undefined ? "" : `v${version} `}${rule} ${path}`.trim());

/** The schema's text from a location on, with its layout removed. */
export function textAt(schema, { line, column }) {
  const rest = textOf(schema)
    .split("\n")
    .slice(line - 1)
    .join(" ");
  return rest.slice(column - 1).replace(/\s+/g, " ");
}

/** Checks that the writer's codec round-trips the witness, and returns the error with which the reader's refuses it. */
export function refusalOf({ witness }, reader, writer) {
  const own = compileCodec(writer);
  expect(own.decode(fromHex(witness.hex))).toEqual(witness.value);
  expect(Buffer.from(own.encode(witness.value)).toString("hex")).toBe(witness.hex);
  const error = thrownBy(() => compileCodec(reader, { writer }).decode(fromHex(witness.hex)));
  expect(error.name).toBe("DecodeError");
  return error;
}
