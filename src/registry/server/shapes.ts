// The JSON Schemas of bodies and answers. They describe; the registry's own checks give the errors that clients expect.
import { LEVELS } from "../../compat/level.js";
import { MODES } from "../core/types.js";

export type Shape = Readonly<Record<string, unknown>>;

export const TEXT: Shape = { type: "string" };
export const INTEGER: Shape = { type: "integer" };
const BOOLEAN: Shape = { type: "boolean" };

export function listOf(items: Shape): Shape {
  return { type: "array", items };
}

export function objectOf(required: Record<string, Shape>, optional: Record<string, Shape> = {}): Shape {
  const names = Object.keys(required);
  return { type: "object", properties: { ...required, ...optional }, ...(names.length > 0 && { required: names }) };
}

const schema = { ...TEXT, description: "The Avro schema's JSON, inside a string" };
const schemaType = { ...TEXT, enum: ["AVRO"] };
const level = { ...TEXT, enum: Object.keys(LEVELS) };
const references = listOf(objectOf({ name: TEXT, subject: TEXT, version: INTEGER }));
const stored = { guid: TEXT, schemaType, schema };
const registered = { version: INTEGER, id: INTEGER, ...stored };

export const SHAPES = {
  SchemaRequest: objectOf({ schema }, { schemaType, references, id: INTEGER, version: INTEGER }),
  Registered: objectOf(registered, { references }),
  Version: objectOf({ subject: TEXT, ...registered }, { references, deleted: BOOLEAN }),
  Schema: objectOf(stored, { references, maxId: INTEGER }),
  AvroSchema: { description: "The Avro schema itself" },
  Verdict: objectOf({ is_compatible: BOOLEAN }, { messages: listOf(TEXT) }),
  Config: objectOf({}, { compatibilityLevel: level, normalize: BOOLEAN }),
  ConfigChange: objectOf({}, { compatibility: level, normalize: BOOLEAN }),
  Mode: objectOf({ mode: { ...TEXT, enum: MODES } }),
  Error: objectOf({ error_code: INTEGER, message: TEXT }),
} as const satisfies Record<string, Shape>;

export function named(name: keyof typeof SHAPES): Shape {
  return { $ref: `#/components/schemas/${name}` };
}
