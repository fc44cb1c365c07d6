// Services use these: the errors, and the types of protocol objects and their values.
export type { Bytes, Decoded, Duration, ValueOptions } from "./codec.js";
export type { Converted, Converter, TypeAttributes } from "./converters.js";
export { DecodeError, EncodeError, UnknownVersionError } from "./errors.js";
export type { DecodeCode, EncodeCode } from "./fault.js";
export type { FramedHistory, FramedProtocol, History, Protocol } from "./protocol.js";

// Only generated code uses these. They may change with any release.
export { checkedConverter, converted, type Route } from "./converters.js";
export { changedMap, mismatch, refuse, reject, within, withinKey } from "./fault.js";
export * from "./logical/clock.js";
export * from "./logical/date.js";
export * from "./logical/decimal.js";
export * from "./logical/time.js";
export * from "./logical/uuid.js";
export { readKey } from "./map-keys.js";
export { constructorOf, doubleArray } from "./objects.js";
export {
  framedHistory,
  framedProtocol,
  history,
  pinned,
  protocol,
  type ProtocolParts,
  withSymbols,
} from "./protocol.js";
export { enterReading, type Reader } from "./reader.js";
export * from "./scalars.js";
export {
  defineKey,
  type Fields,
  isDefault,
  isMap,
  isObject,
  kindOf,
  own,
  setKey,
  soleKey,
  spelling,
} from "./values.js";
export { enterWriting, type Writer } from "./writer.js";
