import { expect, test } from "@jest/globals";
import avsc from "avsc";
import { readContainer, toJson } from "../../src/data/index.js";
import { compileCodec, parseSchema } from "../../src/index.js";
import { fileOf } from "../data/container/support.js";
import { fixedOf, record } from "../support/schemas.js";

const MONEY = JSON.stringify(fixedOf("Money", 1));
const BILL = JSON.stringify(record("Bill", { total: "Money" }));

test.each([
  [() => parseSchema(BILL), "give the schema that defines it: parseSchema(text, { references })."],
  [() => parseSchema(BILL, { references: [] }), "or in one of the schema's references."],
  [() => compileCodec(BILL), /parseSchema\(text, { references }\).*pass the result/],
  [() => compileCodec(MONEY, { writer: BILL }), /parseSchema\(text, { references }\).*pass the result/],
  [() => compileCodec(BILL, { references: [MONEY] }), /^There is no option "references". Call parseSchema/],
  [() => toJson(BILL, {}, { references: [MONEY] }), /^There is no option "references". Call parseSchema/],
  [() => toJson(compileCodec(MONEY), 1), "For a codec, pass the schema's text"],
  [() => compileCodec(avsc.Type.forSchema("int")), "For an avsc type, pass the schema's text"],
  [() => compileCodec(JSON.parse(MONEY)), "Pass the schema's text: JSON.stringify(schema)."],
  [() => compileCodec(["null", "int"]), "Pass the schema's text: JSON.stringify(schema)."],
  [() => compileCodec(Buffer.from(MONEY)), "read its file as UTF-8"],
  [() => compileCodec(MONEY, MONEY), "Pass the writer's schema as { writer }."],
  [() => compileCodec(MONEY, parseSchema(MONEY)), "Pass the writer's schema as { writer }."],
  [() => compileCodec(MONEY, { schema: MONEY }), "Pass the writer's schema as { writer }."],
])("the advice fits the call: %#", (call, message) => {
  expect(call).toThrow(message);
});

test("a schema in place of a container's options is taken for the reader's", async () => {
  await expect(readContainer(fileOf(MONEY, "null"), MONEY)).rejects.toThrow("Pass the reader's schema as { reader }.");
});
