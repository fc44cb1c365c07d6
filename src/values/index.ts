export type { JsonSchema } from "./form.js";
export { equals, fromPlain, jsonSchema, type StandardSchema, standardSchema, toPlain } from "./functions.js";
export { type Issue, ValidationError } from "./validation.js";
export type { JsonValue, Plain } from "./functions.js";
