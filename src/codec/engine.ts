// The two ways to make a codec at run time: printing its code, or building closures where that is forbidden.
import type { Schema } from "../schema/model.js";
import type { VersionedSchema } from "../schema/versions.js";
import type { Fill, Read, ValueOptions, Write } from "../wire/codec.js";
import type { Mapping } from "../wire/converters.js";
import { convertingFill, convertingRead, convertingWrite } from "../wire/converting.js";
import * as wire from "../wire/index.js";
import { canGenerateCode } from "./can-generate.js";
import { mappingFor } from "./converters.js";
import { Code } from "./print/code.js";
import { printFiller } from "./print/fill.js";
import { printReader } from "./print/read.js";
import { printCurrentWriter } from "./print/write.js";
import { walkingFiller } from "./walk/fill.js";
import { walkingReader } from "./walk/read.js";
import { walkingWriter } from "./walk/write.js";

/** Makes a codec's three functions at run time. */
export interface Engine {
  /** Makes a function that reads the data of any of `writers`, which are in ascending order. */
  readonly read: (reader: Schema, writers: readonly VersionedSchema[], options: ValueOptions) => Read<unknown>;
  /** Makes a function that writes values of `schema` as `current`, which is that schema or one that it can read. */
  readonly write: (schema: Schema, current: Schema, options: ValueOptions) => Write;
  readonly fill: (schema: Schema, options: ValueOptions) => Fill;
}

/** Wraps an engine so that its functions apply the converters in the options. */
function withConverters(engine: Engine): Engine {
  const wrapped = <T>(schema: Schema, options: ValueOptions, wrap: (mapping: Mapping, plain: T) => T, plain: T): T => {
    const mapping = mappingFor(schema, options);
    return mapping ? wrap(mapping, plain) : plain;
  };
  return {
    read: (reader, writers, options) => wrapped(reader, options, convertingRead, engine.read(reader, writers, options)),
    write: (schema, current, options) =>
      wrapped(schema, options, convertingWrite, engine.write(schema, current, options)),
    fill: (schema, options) => wrapped(schema, options, convertingFill, engine.fill(schema, options)),
  };
}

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

/** Runs the code that `generate` would print. */
export const PRINTING_ENGINE: Engine = /* @__PURE__ */ withConverters({
  read: (reader, writers, options) => compile((code) => printReader(code, reader, writers, options)) as Read<unknown>,
  write: (schema, current, options) => compile((code) => printCurrentWriter(code, schema, current, options)) as Write,
  fill: (schema, options) => compile((code) => printFiller(code, schema, options)) as Fill,
});

/** Builds closures from the plan that do what the printed code would, step for step. */
export const WALKING_ENGINE: Engine = /* @__PURE__ */ withConverters({
  read: walkingReader,
  write: walkingWriter,
  fill: walkingFiller,
});

export function availableEngine(): Engine {
  return canGenerateCode() ? PRINTING_ENGINE : WALKING_ENGINE;
}
