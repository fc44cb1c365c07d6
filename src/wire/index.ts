// For services: the errors, and the types of protocol objects and their values.
export type { Bytes, Duration, ValueOptions } from "./codec.js";
export { DecodeError, EncodeError, UnknownVersionError } from "./errors.js";
export type { FramedHistory, FramedProtocol, History, Protocol } from "./protocol.js";

// For generated code. What an earlier release generated must go on running, so these only ever grow.
export { mismatch, refuse, within } from "./fault.js";
export { protocol, type ProtocolParts } from "./protocol.js";
export type { Reader } from "./reader.js";
export { decodeText } from "./text.js";
export { classOf, type Fields, isBytes } from "./values.js";
export type { Writer } from "./writer.js";
