// Converts days since 1970 to and from dates. The arithmetic starts each year on 1 March, so that a leap day comes
// last, and counts in eras of 400 years, after which the calendar repeats.
import { mismatch } from "../fault.js";
import { charCodeAt } from "../native.js";
import type { Reader } from "../reader.js";
import type { Writer } from "../writer.js";

const ERA_DAYS = 146_097;
/** The number of days from 1 March of the year 0 to 1 January 1970. */
const EPOCH_DAYS = 719_468;

function daysBefore(year: number): number {
  return year * 365 + Math.floor(year / 4) - Math.floor(year / 100) + Math.floor(year / 400);
}

/** `month` is 0 for March. From March on, every five months have 153 days. */
function daysBeforeMonth(month: number): number {
  return ((153 * month + 2) / 5) | 0;
}

function digitCode(value: number, place: number): number {
  return 48 + (((value / place) | 0) % 10);
}

/** Formats a date as `YYYY-MM-DD`. A year outside 0 to 9999 has a sign and at least six digits, as in ISO 8601. */
export function dateText(days: number): string {
  const total = days + EPOCH_DAYS;
  let year = Math.floor(((total + 2) * 400) / ERA_DAYS);
  if (daysBefore(year) > total) year--;
  const dayOfYear = (total - daysBefore(year)) | 0;
  const fromMarch = ((5 * dayOfYear + 2) / 153) | 0;
  const day = dayOfYear - daysBeforeMonth(fromMarch) + 1;
  const month = ((fromMarch + 2) % 12) + 1;
  if (month < 3) year++;
  const size = Math.abs(year) | 0;
  // prettier-ignore
  const text = String.fromCharCode(
    digitCode(size, 1000), digitCode(size, 100), digitCode(size, 10), digitCode(size, 1), 45,
    digitCode(month, 10), digitCode(month, 1), 45, digitCode(day, 10), digitCode(day, 1),
  );
  if (year >= 0 && year <= 9999) return text;
  return (year < 0 ? "-" : "+") + String(size).padStart(6, "0") + text.slice(4);
}

export function twoDigitsAt(text: string, index: number): number {
  return charCodeAt.call(text, index) * 10 + charCodeAt.call(text, index + 1) - 11 * 48;
}

/** Returns the days since 1970, or undefined if there is no such date. */
export function daysOf(year: number, month: number, day: number): number | undefined {
  if (month < 1 || month > 12 || day < 1) return undefined;
  const fromMarch = (month + 9) % 12;
  const yearStart = daysBefore(month < 3 ? year - 1 : year);
  const total = yearStart + daysBeforeMonth(fromMarch) + day - 1;
  const fits = day <= 28 || total < (month === 2 ? daysBefore(year) : yearStart + daysBeforeMonth(fromMarch + 1));
  return fits ? total - EPOCH_DAYS : undefined;
}

export function dateDays(value: unknown): number {
  if (typeof value === "string" && /^(?:\d{4}|[+-]\d{6,7})-\d\d-\d\d$/.test(value)) {
    const { length } = value;
    const year = length === 10 ? twoDigitsAt(value, 0) * 100 + twoDigitsAt(value, 2) : Number(value.slice(0, -6));
    const days = daysOf(year, twoDigitsAt(value, length - 5), twoDigitsAt(value, length - 2));
    if (days !== undefined && (length === 10 || dateText(days | 0) === value)) return days | 0;
  }
  throw mismatch("a date as YYYY-MM-DD", value);
}

export function readDate(r: Reader, p: number): string {
  return dateText(r.int(p));
}

export function writeDate(w: Writer, p: number, value: unknown): number {
  return w.varint(p, dateDays(value));
}
