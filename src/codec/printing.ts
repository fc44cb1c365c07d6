import type { Read, Write } from "../wire/codec.js";
import * as wire from "../wire/index.js";
import { Code } from "./code.js";
import { converting } from "./converters.js";
import type { Engine, Fill } from "./engine.js";
import { printFiller } from "./fill.js";
import { printReader } from "./read.js";
import { printCurrentWriter } from "./write.js";

/** Makes each function's text unique. V8 shares feedback between functions of the same text, which slows both. */
let serial = 0;

function compile(print: (code: Code) => string): unknown {
  const code = new Code();
  const name = print(code);
  // eslint-disable-next-line @typescript-eslint/no-implied-eval -- Code lets schema text in only as names and literals
  const link = new Function("$", `"use strict";\n${code.toString()}\nreturn ${name}; // ${serial++}`) as (
    runtime: object,
  ) => unknown;
  return link({ ...wire });
}

export const PRINTING: Engine = /* @__PURE__ */ converting({
  read: (reader, writers, options) => compile((code) => printReader(code, reader, writers, options)) as Read<unknown>,
  write: (schema, current, options) => compile((code) => printCurrentWriter(code, schema, current, options)) as Write,
  fill: (schema, options) => compile((code) => printFiller(code, schema, options)) as Fill,
});
