// Converts counts of milliseconds, microseconds or nanoseconds to and from ISO 8601 text, exactly and for every long.
// `digits` is the number of digits in a second's fraction: 3, 6 or 9.
import { reject } from "../fault.js";
import { charCodeAt } from "../native.js";
import type { Reader } from "../reader.js";
import type { Writer } from "../writer.js";
import { dateText, daysOf, twoDigitsAt } from "./date.js";

const DAY_SECONDS = 86_400;
const TIME = /^(-?)(\d\d|[1-9]\d{2,9}):([0-5]\d)(?::([0-5]\d)(?:[.,](\d+))?)?$/;
const TIMESTAMP =
  /^(?:\d{4}|(?!\+00|-0{6})[+-](?:\d{6}|[1-9]\d{6,8}))-\d\d-\d\d[Tt ](?:[01]\d|2[0-3]):[0-5]\d(?::[0-5]\d(?:[.,]\d+)?)? ?(?:[Zz]|[+-](?:[01]\d|2[0-3])(?::?[0-5]\d)?)?$/;

function twoDigits(count: number): string {
  return count < 10 ? `0${count}` : `${count}`;
}

function clockText(seconds: number, fraction: bigint, digits: number): string {
  const minutes = Math.floor(seconds / 60);
  const whole = `${twoDigits(Math.floor(minutes / 60))}:${twoDigits(minutes % 60)}:${twoDigits(seconds % 60)}`;
  return `${whole}.${`${fraction}`.padStart(digits, "0")}`;
}

/** Formats a time of day. It may be negative or exceed 24 hours, as MySQL's times do. */
export function timeText(count: number | bigint, digits: number): string {
  if (count < 0) return `-${timeText(-BigInt(count), digits)}`;
  const unit = BigInt(10 ** digits);
  return clockText(Number(BigInt(count) / unit), BigInt(count) % unit, digits);
}

export function parseTime(text: string, digits: number): bigint | undefined {
  const parts = TIME.exec(text);
  if (!parts) return undefined;
  const [, sign, hours, minutes, seconds = 0, fraction = ""] = parts;
  if (/[1-9]/.test(fraction.slice(digits))) return undefined;
  const whole = Number(hours) * 3600 + Number(minutes) * 60 + Number(seconds);
  return BigInt(`${sign!}${whole}${fraction.slice(0, digits).padEnd(digits, "0")}`);
}

export function timestampText(count: number | bigint, digits: number, isLocal: boolean): string {
  const unit = BigInt(10 ** digits);
  const day = BigInt(DAY_SECONDS) * unit;
  const time = ((BigInt(count) % day) + day) % day;
  const date = dateText(Number((BigInt(count) - time) / day));
  return `${date}T${clockText(Number(time / unit), time % unit, digits)}${isLocal ? "" : "Z"}`;
}

function isDigitAt(text: string, at: number): boolean {
  return at < text.length && charCodeAt.call(text, at) >= 48 && charCodeAt.call(text, at) <= 57;
}

/** Reads the offset of the time zone that starts at index `at`. */
function offsetSeconds(text: string, at: number): number {
  const length = text.length - at;
  if (length <= 1) return 0;
  const seconds = twoDigitsAt(text, at + 1) * 3600 + (length > 3 ? twoDigitsAt(text, text.length - 2) * 60 : 0);
  return text[at] === "-" ? -seconds : seconds;
}

/**
 * Parses a timestamp. A local one must have no zone. Any other must have one, since a guess would silently shift it by
 * hours. Reading the parts by position takes a third of the time that capture groups do.
 */
export function parseTimestamp(text: string, digits: number, isLocal: boolean): bigint | undefined {
  if (!TIMESTAMP.test(text)) return undefined;
  const dash = text[4] === "-" ? 4 : text.indexOf("-", 1);
  const year = dash === 4 ? twoDigitsAt(text, 0) * 100 + twoDigitsAt(text, 2) : Number(text.slice(0, dash));
  const days = daysOf(year, twoDigitsAt(text, dash + 1), twoDigitsAt(text, dash + 4));
  if (days === undefined) return undefined;
  let time = twoDigitsAt(text, dash + 7) * 3600 + twoDigitsAt(text, dash + 10) * 60;
  let at = dash + 12;
  if (text.startsWith(":", at)) {
    time += twoDigitsAt(text, at + 1);
    at += 3;
  }
  if (text.startsWith(".", at) || text.startsWith(",", at)) at++;
  let [fraction, unit] = [0, 1];
  for (let place = 0; place < digits; place++, unit *= 10) {
    fraction = fraction * 10 + (isDigitAt(text, at) ? charCodeAt.call(text, at++) - 48 : 0);
  }
  while (isDigitAt(text, at)) if (text[at++] !== "0") return undefined;
  if (text.startsWith(" ", at)) at++;
  if ((at === text.length) !== isLocal) return undefined;
  time -= offsetSeconds(text, at);
  const count = (days * DAY_SECONDS + time) * unit + fraction;
  if (Math.abs(count) < 2 ** 52) return BigInt(count);
  return BigInt(days) * BigInt(DAY_SECONDS * unit) + BigInt(time * unit + fraction);
}

function fits(count: bigint | undefined, bits: number): count is bigint {
  return count !== undefined && BigInt.asIntN(bits, count) === count;
}

/** Parses a time of day into its count, which is an int for milliseconds and a long for finer units. */
export function timeCount(value: unknown, digits: number): number | bigint {
  const count = typeof value === "string" ? parseTime(value, digits) : undefined;
  if (fits(count, digits === 3 ? 32 : 64)) return digits === 3 ? Number(count) : count;
  return reject(`a time such as "${timeText(49_500 * 10 ** digits, digits)}"`, value);
}

export function timestampCount(value: unknown, digits: number, isLocal: boolean): bigint {
  const count = typeof value === "string" ? parseTimestamp(value, digits, isLocal) : undefined;
  if (fits(count, 64)) return count;
  const example = `2024-02-29T13:45:00.${"0".repeat(digits)}`;
  return reject(
    isLocal ? `a timestamp with no zone, such as "${example}"` : `a timestamp such as "${example}Z"`,
    value,
  );
}

export function readTimeText(r: Reader, p: number, digits: number): string {
  return timeText(digits === 3 ? r.int(p) : r.long(p), digits);
}

export function writeTimeText(w: Writer, p: number, value: unknown, digits: number): number {
  return w.long(p, BigInt(timeCount(value, digits)));
}

export function readTimestampText(r: Reader, p: number, digits: number, isLocal: boolean): string {
  return timestampText(r.long(p), digits, isLocal);
}

export function writeTimestampText(w: Writer, p: number, value: unknown, digits: number, isLocal: boolean): number {
  return w.long(p, timestampCount(value, digits, isLocal));
}
