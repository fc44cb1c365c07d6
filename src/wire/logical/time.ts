import type { Duration } from "../codec.js";
import { mismatch, refuse, reject, within } from "../fault.js";
import type { Reader } from "../reader.js";
import { writeFixed, writeSafeLong } from "../scalars.js";
import { classOf, isObject } from "../values.js";
import type { Writer } from "../writer.js";

const MAX_DATE_MILLIS = 8.64e15;

export function timestampDate(millis: number | bigint): Date {
  return Math.abs(Number(millis)) <= MAX_DATE_MILLIS
    ? new Date(Number(millis))
    : reject("a time that fits a Date", millis);
}

export function readTimestamp(r: Reader, p: number): Date {
  const offset = r.base + p;
  const millis = r.longAsDouble(p);
  if (Math.abs(millis) <= MAX_DATE_MILLIS) return new Date(millis);
  return refuse("the time is too far off for a Date", offset, "UNREPRESENTABLE", "logicalTypes");
}

export function timestampMillis(value: unknown): number {
  if (!(value instanceof Date) && classOf(value) !== "Date") throw mismatch("a valid Date", value);
  const millis = (value as Date).getTime();
  return Number.isNaN(millis) ? refuse("a valid Date", "an invalid Date") : millis;
}

export function writeTimestamp(w: Writer, p: number, value: unknown): number {
  return writeSafeLong(w, p, timestampMillis(value));
}

/** A duration is three unsigned 32-bit counts, each little-endian. */
export function durationOf(bytes: Uint8Array): Duration {
  const count = (at: number): number =>
    (bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24)) >>> 0;
  return { months: count(0), days: count(4), millis: count(8) };
}

export function durationBytes(value: unknown): Uint8Array {
  if (!isObject(value)) throw mismatch("{ months, days, millis }", value);
  const bytes = new Uint8Array(12);
  ["months", "days", "millis"].forEach((name, index) => {
    const count = value[name];
    if (typeof count !== "number" || count >>> 0 !== count) {
      throw within(mismatch("a whole number from 0 to 2^32 - 1", count), `.${name}`);
    }
    for (let byte = 0; byte < 4; byte++) bytes[4 * index + byte] = count >>> (8 * byte);
  });
  return bytes;
}

export function readDuration(r: Reader, p: number): Duration {
  return durationOf(r.content(r.take(p, 12)));
}

export function writeDuration(w: Writer, p: number, value: unknown): number {
  return writeFixed(w, p, durationBytes(value), 12);
}
