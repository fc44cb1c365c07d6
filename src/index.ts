export { checkCompatibility, type Compatibility } from "./compat/check.js";
export type { Finding } from "./compat/finding.js";
export { type Codec, type CodecOptions, compileCodec } from "./codec/compile.js";
export { SchemaError } from "./schema/error.js";
export { canonicalForm, fingerprint } from "./schema/fingerprint.js";
export type { Schema } from "./schema/model.js";
export { type ParseOptions, parseNewSchema as parseSchema } from "./schema/parse.js";
export { DecodeError, EncodeError, UnknownVersionError } from "./wire/errors.js";
export type { ValueOptions } from "./wire/codec.js";
