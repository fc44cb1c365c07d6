// What only some schemas and options need at run time. `generate` prints into each module the declarations that it
// uses, which keeps `avrolve/wire` small. So these files use ES2020 alone, and of the runtime only what it exports.
export { kindOf, soleKey, toBuffer } from "./avsc.js";
export { writeBytes, writeFixed } from "./bytes.js";
export { checkedText, exactly } from "./exact.js";
export { dateDays, dateText } from "./date.js";
export { decimalBytes, decimalText, readBigDecimal, writeBigDecimal } from "./decimal.js";
export { enterReading, enterWriting } from "./depth.js";
export { readDouble, readFloat, readLongAsFloat, readSafeLong, smallLongs } from "./numbers.js";
export { writeDouble, writeFloat, writeSafeLong } from "./numbers.js";
export { framedHistory, framedProtocol, history, pinned } from "./protocols.js";
export { readSymbol, writeSymbol } from "./symbol.js";
export { readDuration, readTimestamp, timestampMillis, writeDuration } from "./time.js";
export { checkedUuid, uuidBytes, uuidText } from "./uuid.js";
export { isDefault, isMap, isObject, own, reject, setKey, withinKey } from "./values.js";
