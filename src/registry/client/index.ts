export type { Announcing } from "./announce.js";
export type {
  RegisteredSchema,
  RegistryConfig,
  SchemaContent,
  SchemaInput,
  SchemaMetadata,
  SchemaReference,
  SubjectVersion,
} from "./answers.js";
export { RegistryClient, type RegistryClientOptions } from "./client.js";
export { RegistryError } from "./error.js";
export { createDeserializer, type Deserializer, type DeserializerOptions } from "./serde/deserializer.js";
export type { MessageHeaders } from "./serde/headers.js";
export { createSchemaSource } from "./serde/schema-source.js";
export {
  createSerializer,
  type HeaderSerializer,
  type Serializer,
  type SerializerOptions,
} from "./serde/serializer.js";
export type { SubjectOptions } from "./subject.js";
