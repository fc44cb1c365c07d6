import { execFileSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { ROOT } from "../support/project.js";
import { arrayOf, record } from "../support/schemas.js";

const SCHEMA = record("Batch", {
  lines: arrayOf(record("Line", { count: "int" })),
  offsets: arrayOf("long"),
  samples: arrayOf("double"),
  tags: arrayOf("string"),
  payload: [record("Put", { size: "int" }), record("Delete", { size: "int" })],
});

// A young generation of fixed size, and no compiler thread, make V8's decision the same in every run.
const FLAGS = [
  "--allow-natives-syntax",
  "--expose-gc",
  "--no-concurrent-recompilation",
  "--min-semi-space-size=16",
  "--max-semi-space-size=16",
];

const PROGRAM = `
  const { schema, options, payload } = JSON.parse(process.argv[1]);
  const { encode, decode } = require("avrolve").compileCodec(JSON.stringify(schema), options);
  const bytes = encode({ lines: [{ count: 1 }], offsets: [options.values ? 5 : 5n], samples: [0.5], tags: [], payload });

  function oldParts(make) {
    globalThis.kept = Array.from({ length: 30000 }, make);
    gc({ type: "minor" });
    for (let i = 0; i < 50000; i++) globalThis.last = make();
    const old = [];
    (function visit(value, path) {
      if (typeof value !== "object") return;
      if (!%InYoungGeneration(value)) old.push(path);
      for (const key of Object.keys(value)) visit(value[key], path + "." + key);
    })(make(), "value");
    return old;
  }
  const literal = (count) => ({ count });
  %NeverOptimizeFunction(oldParts);
  console.log(JSON.stringify({ literal: oldParts(() => literal(1)), decoded: oldParts(() => decode(bytes)) }));
`;

test.each([
  ["tagged", {}, { type: "Put", value: { size: 1 } }],
  ["keyed", { values: "avsc" }, { Put: { size: 1 } }],
])("a decoder whose first values were kept still makes young ones, with %s unions", (_, options, payload) => {
  const input = JSON.stringify({ schema: SCHEMA, options, payload });
  const output = execFileSync(process.execPath, [...FLAGS, "-e", PROGRAM, input], { cwd: ROOT, encoding: "utf8" });
  // The plain literal shows that V8 does move objects in such a run.
  expect(JSON.parse(output)).toEqual({ literal: ["value"], decoded: [] });
});
