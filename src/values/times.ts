// Formats, parses and describes Avro's dates, times and timestamps in plain JSON.
import { parseTime, parseTimestamp, timestampText, timeText } from "../wire/logical/clock.js";
import { dateDays, dateText } from "../wire/logical/date.js";
import type { JsonSchema } from "./form.js";
import { either, paddedPattern, type Range } from "./patterns.js";

const DAY_SECONDS = 86_400;
const HOUR = "(?:[01][0-9]|2[0-3])";
const ZONE = `(?:[Zz]|[+-]${HOUR}(?::?[0-5][0-9])?)`;

/** The last date is cached, since neighbouring records mostly fall on one day and the calendar is the slow part. */
let lastDays = 0;
let lastDate = "1970-01-01";

export function printDate(days: number): string {
  if (days !== lastDays) [lastDate, lastDays] = [dateText(days), days];
  return lastDate;
}

export function parseDate(text: string): number | undefined {
  if (text === lastDate) return lastDays;
  if (!/^[+-]?\d+-\d\d-\d\d$/.test(text)) return undefined;
  try {
    [lastDays, lastDate] = [dateDays(text), text];
    return lastDays;
  } catch {
    return undefined;
  }
}

/** Returns a pattern for the dates in the years that the two days span. It allows 31 days in every month. */
function datePattern(firstDay: number, lastDay: number): string {
  const yearOf = (days: number): number => Number(dateText(days).slice(0, -6));
  const [first, last] = [yearOf(firstDay), yearOf(lastDay)];
  const years = either(
    paddedPattern(Math.max(first, 0), Math.min(last, 9999), 4),
    ...(last > 9999 ? [`\\+${paddedPattern(10_000, last, 6)}`] : []),
    ...(first < 0 ? [`-${paddedPattern(1, -first, 6)}`] : []),
  );
  return `${years}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])`;
}

/**
 * Matches dates that do not exist. The last alternative is 29 February of a year or century that four does not divide.
 */
const NO_SUCH_DAY = "-02-3|-(?:0[469]|11)-31|(?:[13579]|[02468][26]|[13579][048])(?:00)?-02-29";

function calendarSchema(pattern: string): JsonSchema {
  return { type: "string", pattern: `^${pattern}$`, not: { pattern: NO_SUCH_DAY } };
}

export function dateSchema({ min, max }: Range): JsonSchema {
  return calendarSchema(datePattern(Number(min), Number(max)));
}

function timePattern(hours: string, digits: number): string {
  return `${hours}:[0-5][0-9](?::[0-5][0-9](?:[.,][0-9]{1,${digits}}0*)?)?`;
}

/** The text format of a time or a timestamp. `print` and `parse` return undefined for what they cannot convert. */
export interface TimeFormat {
  readonly example: string;
  readonly print: (count: bigint) => string | undefined;
  readonly parse: (text: string) => bigint | undefined;
  /** Describes the text of the counts in a range. */
  readonly jsonSchema: (range: Range) => JsonSchema;
}

/** `digits` is the length of a second's fraction. With `isText` the values are strings, so every count has a text. */
export function timeOfDayFormat(digits: number, isText: boolean): TimeFormat {
  const hour = BigInt(3600 * 10 ** digits);
  const day = 24n * hour;
  const hasText = (count: bigint): boolean => isText || (count >= 0n && count < day);
  return {
    example: "13:45:00",
    print: (count) => (hasText(count) ? timeText(count, digits) : undefined),
    parse: (text) => {
      const count = isText || !text.startsWith("-") ? parseTime(text, digits) : undefined;
      return count !== undefined && hasText(count) ? count : undefined;
    },
    jsonSchema: ({ max }) => {
      const hours = isText ? `-?${paddedPattern(0, Number(max / hour), 2)}` : HOUR;
      return { type: "string", pattern: `^${timePattern(hours, digits)}$` };
    },
  };
}

/**
 * A count beyond the range of Avro's date stands for infinity or the like, so it has no text unless `isText` is set.
 */
export function timestampFormat(digits: number, isLocal: boolean, isText: boolean): TimeFormat {
  const day = BigInt(DAY_SECONDS * 10 ** digits);
  const bound = day << 31n;
  return {
    example: `2024-02-29T13:45:00${isLocal ? "" : "Z"}`,
    print: (count) =>
      isText || (count >= -bound && count < bound) ? timestampText(count, digits, isLocal) : undefined,
    parse: (text) => parseTimestamp(text, digits, isLocal),
    jsonSchema: ({ min, max }) => {
      const date = datePattern(Number(min / day), Number(max / day));
      return calendarSchema(`${date}[Tt ]${timePattern(HOUR, digits)} ?${isLocal ? "" : ZONE}`);
    },
  };
}
