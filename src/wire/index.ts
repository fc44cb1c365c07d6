// Services use these: the errors, and the types of protocol objects and their values.
export type { Decoded, Duration, ValueOptions } from "./codec.js";
export type { Converted, Converter, TypeAttributes } from "./converters.js";
export { DecodeError, EncodeError, UnknownVersionError } from "./errors.js";
export type { DecodeCode, EncodeCode } from "./fault.js";
export type { Bytes } from "./native.js";
export type { FramedHistory, FramedProtocol, History, Protocol } from "./protocol.js";

// Only generated code uses these. They may change with any release.
export { constructorOf, doubleArray } from "./allocation.js";
export { checkedConverter, type Route } from "./converters.js";
export { converted } from "./converting.js";
export { changedMap, mismatch, refuse, reject, within, withinKey } from "./fault.js";
export {
  readTimestampText,
  readTimeText,
  timeCount,
  timestampCount,
  timestampText,
  timeText,
  writeTimestampText,
  writeTimeText,
} from "./logical/clock.js";
export { dateDays, dateText, readDate, writeDate } from "./logical/date.js";
export {
  bigDecimalBytes,
  bigDecimalText,
  decimalBytes,
  decimalText,
  readBigDecimal,
  readDecimal,
  readFixedDecimal,
  writeBigDecimal,
  writeDecimal,
  writeFixedDecimal,
} from "./logical/decimal.js";
export {
  durationBytes,
  durationOf,
  readDuration,
  readTimestamp,
  timestampDate,
  timestampMillis,
  writeDuration,
  writeTimestamp,
} from "./logical/time.js";
export {
  checkedUuid,
  readFixedUuid,
  readUuid,
  uuidBytes,
  uuidText,
  writeFixedUuid,
  writeUuid,
} from "./logical/uuid.js";
export { readKey } from "./map-keys.js";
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
export {
  checkedText,
  copyBuffer,
  copyBytes,
  exactly,
  readLongAsFloat,
  readSafeLong,
  readSymbol,
  smallLongs,
  toBuffer,
  viewBuffer,
  viewBytes,
  writeBytes,
  writeDouble,
  writeFixed,
  writeFloat,
  writeSafeLong,
  writeSymbol,
} from "./scalars.js";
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
