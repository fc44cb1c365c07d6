// The values that Avro Java gives to defaults which the specification does not allow.

const DECIMAL = /^((?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?)[fd]?$/i;
const HEXADECIMAL = /^0x(?=\.?[\da-f])([\da-f]*)(?:\.([\da-f]*))?p([+-]?\d+)[fd]?$/i;
/** More digits than a double holds. */
const MAX_HEX_DIGITS = 32;

function magnitudeOf(text: string): number | undefined {
  if (text === "NaN" || text === "Infinity") return Number(text);
  const decimal = DECIMAL.exec(text);
  if (decimal) return Number(decimal[1]);
  const [, whole, fraction = "", power] = HEXADECIMAL.exec(text) ?? [];
  if (whole === undefined) return undefined;
  const digits = (whole + fraction).replace(/^0+/, "");
  if (digits === "") return 0;
  const significant = digits.slice(0, MAX_HEX_DIGITS);
  const exponent = Number(power) + 4 * (digits.length - significant.length - fraction.length);
  // In two steps, since the power alone may lie beyond a double's range.
  return Number(BigInt(`0x${significant}`)) * 2 ** Math.ceil(exponent / 2) * 2 ** Math.floor(exponent / 2);
}

/** Parses a number as Java's `Double.parseDouble` does. */
export function javaDouble(text: string): number | undefined {
  const [, sign, unsigned] = /^[\0- ]*([+-]?)([!-~]+)[\0- ]*$/.exec(text) ?? [];
  const magnitude = unsigned === undefined ? undefined : magnitudeOf(unsigned);
  return sign === "-" && magnitude !== undefined ? -magnitude : magnitude;
}

/** Half of a surrogate pair becomes a question mark. */
export function javaString(text: string): string {
  return text.replace(/\p{Surrogate}/gu, "?");
}

/** A character that is no byte becomes a question mark, and a fixed is cut or filled with zeros to its size. */
export function javaBytes(text: string, size?: number): Uint8Array {
  const latin1 = text.replace(/[\u0100-\u{10ffff}]/gu, "?");
  return Uint8Array.from({ length: size ?? latin1.length }, (_, index) => latin1.charCodeAt(index) || 0);
}
