import { codecWith } from "../../src/codec/compile.js";
import { PRINTING_ENGINE, WALKING_ENGINE } from "../../src/codec/engine.js";
import { parse } from "../support/schemas.js";

/** For `describe.each`: a name, and a function from schemas as JSON values to a codec. */
export const ENGINES = Object.entries({ printed: PRINTING_ENGINE, walked: WALKING_ENGINE }).map(([name, engine]) => [
  name,
  (schema, { writer = undefined, ...options } = {}) =>
    codecWith(engine, parse(schema), { ...options, writer: writer && parse(writer) }),
]);
