// For services: the errors, and the types of protocol objects.
export type { ValueOptions } from "./codec.js";
export { DecodeError, EncodeError, UnknownVersionError } from "./errors.js";
export type { FramedHistory, FramedProtocol, History, Protocol } from "./protocol.js";
export type { Duration } from "./time.js";

// For generated code. What an earlier release generated must go on running, so these only ever grow.
export { type Bytes, kindOf, soleKey, toBuffer } from "./avsc.js";
export { decimalBytes, decimalText, readBigDecimal, writeBigDecimal } from "./decimal.js";
export { checkedText, exactly } from "./exact.js";
export { mismatch, refuse, reject, within, withinKey } from "./fault.js";
export { framedHistory, framedProtocol, history, protocol } from "./protocol.js";
export type { Reader } from "./reader.js";
export { dateDays, dateText, readDuration, readTimestamp, timestampMillis, writeDuration } from "./time.js";
export { checkedUuid, uuidBytes, uuidText } from "./uuid.js";
export { type Fields, isDefault, isMap, isObject, own, setKey } from "./values.js";
export type { Writer } from "./writer.js";
