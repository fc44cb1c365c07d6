// The JSON Schemas of requests and responses. They only document the API, since the registry's own checks give the
// errors that clients expect.
import { LEVELS } from "../../../compat/level.js";
import { MODES } from "../../core/types.js";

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
const metadata = objectOf(
  {},
  {
    tags: { type: "object", additionalProperties: listOf(TEXT) },
    properties: { type: "object", additionalProperties: TEXT },
    sensitive: listOf(TEXT),
  },
);
const tags = listOf(objectOf({ schemaEntity: objectOf({ entityPath: TEXT, entityType: TEXT }), tags: listOf(TEXT) }));
const stored = { guid: TEXT, schemaType, schema, deleted: BOOLEAN };
const extras = { references, metadata, schemaTags: tags };
const mode = { ...TEXT, enum: MODES };
const config = {
  alias: TEXT,
  normalize: BOOLEAN,
  validateFields: BOOLEAN,
  validateNewSchemas: BOOLEAN,
  validateRules: BOOLEAN,
  protectReaders: BOOLEAN,
  compatibilityPolicy: TEXT,
  compatibilityGroup: TEXT,
  defaultMetadata: metadata,
  overrideMetadata: metadata,
};
const configChange = objectOf({}, { compatibility: level, ...config });
const error = objectOf({ error_code: INTEGER, message: TEXT });
const finding = objectOf(
  { rule: TEXT, severity: TEXT, message: TEXT, path: TEXT },
  { fix: TEXT, file: TEXT, line: INTEGER, column: INTEGER, version: INTEGER },
);
const summary = { version: INTEGER, id: INTEGER, deleted: BOOLEAN };
const nameMatches = listOf(objectOf({ name: TEXT, subject: TEXT, ...summary }));
const presence = { instances: INTEGER, lastSeen: TEXT };
const reach = { versions: listOf(INTEGER), unreadable: listOf(INTEGER), fields: listOf(TEXT) };
const readerSchemas = listOf(objectOf({ schema }, { references, options: { type: "object" } }));
const refused = listOf(objectOf({ reason: TEXT }, { service: TEXT, subject: TEXT, user: TEXT }));
const readersWith = (build: Shape, more: Record<string, Shape> = {}): Shape =>
  listOf(objectOf({ service: TEXT, subject: TEXT, ...presence, builds: listOf(build) }, { user: TEXT, ...more }));
const knownReaders = readersWith(objectOf({ ...presence, schemas: readerSchemas }));

export const SHAPES = {
  SchemaRequest: objectOf(
    {},
    {
      schema,
      schemaType,
      references,
      metadata,
      id: INTEGER,
      version: INTEGER,
      guid: { ...TEXT, description: "In IMPORT mode, a text that has this guid is stored as it is" },
      schemaTagsToAdd: tags,
      schemaTagsToRemove: tags,
      propagateSchemaTags: BOOLEAN,
    },
  ),
  TagRequest: objectOf({}, { newVersion: INTEGER, tagsToAdd: tags, tagsToRemove: tags, metadata }),
  Registered: objectOf({ version: INTEGER, id: INTEGER, ...stored }, extras),
  Version: objectOf({ subject: TEXT, version: INTEGER, id: INTEGER, ...stored }, { ...extras, aliases: listOf(TEXT) }),
  Schema: objectOf(stored, { id: INTEGER, subject: TEXT, version: INTEGER, ...extras, maxId: INTEGER }),
  AvroSchema: { description: "The Avro schema itself" },
  Verdict: objectOf({ is_compatible: BOOLEAN }, { messages: listOf(TEXT) }),
  Rehearsal: objectOf(
    { subject: TEXT, level, outcome: { ...TEXT, enum: ["new", "known", "refused"] }, findings: listOf(finding) },
    { version: INTEGER, id: INTEGER, refusal: error },
  ),
  Config: objectOf({ compatibilityLevel: level }, config),
  ConfigChange: configChange,
  Mode: objectOf({}, { mode: { ...mode, nullable: true } }),
  Settings: objectOf({ subject: TEXT }, { config: configChange, mode }),
  Matches: objectOf({
    versions: listOf(objectOf({ subject: TEXT, ...summary })),
    subjects: listOf(objectOf({ subject: TEXT, deleted: BOOLEAN }, { alias: TEXT })),
    types: nameMatches,
    fields: nameMatches,
  }),
  Overview: objectOf(
    { subject: TEXT, versions: listOf(objectOf(summary)), level, mode },
    { alias: TEXT, compatibilityGroup: TEXT, protectReaders: BOOLEAN },
  ),
  Announcement: objectOf(
    { service: TEXT, schemas: readerSchemas },
    { instance: TEXT, ageMillis: INTEGER, anyContext: BOOLEAN },
  ),
  Lease: objectOf({ renewMillis: INTEGER }),
  Readers: objectOf({ readers: readersWith(objectOf(presence, reach), reach), refused }, { next: TEXT }),
  Readership: objectOf({ readers: knownReaders, elsewhere: knownReaders, refused, protectReaders: BOOLEAN }),
  Error: error,
} as const satisfies Record<string, Shape>;

export function named(name: keyof typeof SHAPES): Shape {
  return { $ref: `#/components/schemas/${name}` };
}
