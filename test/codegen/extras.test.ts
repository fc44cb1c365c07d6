import { expect, test } from "@jest/globals";
import { embeddedText } from "../../codegen/embedded.js";
import { localName } from "../../codegen/type-names.js";
import { generated, source } from "../support/generated.js";
import { record, withDefault } from "../support/schemas.js";

test("no type or protocol can hide a global that the printed extras use", () => {
  const code = JSON.parse(embeddedText("extras.json"))
    .map(({ text }) => text.replace(/\/\*[^]*?\*\/|\/\/.*|"[^"\n]*"|'[^'\n]*'/g, ""))
    .join("\n");
  const words = new Set(code.match(/(?<![\w$.])[A-Za-z]\w*/g));
  const typesOnly = ["ArrayBufferLike", "Omit", "Partial", "Pick", "Readonly", "ReadonlyMap", "Record"];
  const globals = [...words].filter((word) => Object.hasOwn(globalThis, word) || typesOnly.includes(word));
  expect(globals).toContain("Number");
  expect(globals.filter((name) => localName(name) === name)).toEqual([]);
});

test("a module gets the extras that it uses and no others, whatever its schema's text says", () => {
  const text = "$.uuidText(x)";
  const day = { type: "int", logicalType: "date" };
  const output = generated(
    source("Visit", [record("Visit", { day, note: withDefault("string", text) }, { doc: text })]),
  );
  expect(output.files["Visit.ts"]).toContain("function $dateText(");
  expect(output.files["Visit.ts"]).not.toContain("$uuidText");
  const { Visit } = output.load();
  expect(Visit.decode(Visit.encode(Visit.create({ day: "2024-02-29" })))).toEqual({ day: "2024-02-29", note: text });
});
