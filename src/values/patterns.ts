// Regular expressions for JSON Schema, which has no other way to bound a number that is written as a string. They keep
// to the syntax that common engines share: no lookahead, and no `\d`, which may match other scripts' digits.

export interface Range {
  readonly min: bigint;
  readonly max: bigint;
}

export function either(...patterns: readonly string[]): string {
  return patterns.length === 1 ? patterns[0]! : `(?:${patterns.join("|")})`;
}

function anyDigits(count: number): string {
  return count === 0 ? "" : count === 1 ? "[0-9]" : `[0-9]{${count}}`;
}

/** Matches the numbers from `low` to `high`, which have the same number of digits. */
function between(low: string, high: string): string {
  if (low === high) return low;
  const [first, last, rest] = [Number(low[0]), Number(high[0]), low.length - 1];
  if (first === last) return low[0]! + between(low.slice(1), high.slice(1));
  const [zeros, nines] = ["0".repeat(rest), "9".repeat(rest)];
  // If the first digit is between `from` and `to`, any digits may follow.
  const from = low.endsWith(zeros) ? first : first + 1;
  const to = high.endsWith(nines) ? last : last - 1;
  return either(
    ...(from > first ? [between(low, `${first}${nines}`)] : []),
    ...(from <= to ? [(from === to ? `${from}` : `[${from}-${to}]`) + anyDigits(rest)] : []),
    ...(to < last ? [between(`${last}${zeros}`, high)] : []),
  );
}

/** Matches the numbers from `low` to `high`, with zeros in front where they have fewer than `width` digits. */
export function paddedPattern(low: number, high: number, width: number): string {
  const most = 10 ** width - 1;
  const padded = (number: number): string => String(number).padStart(width, "0");
  if (high <= most) return between(padded(low), padded(high));
  return either(paddedPattern(low, most, width), paddedPattern(most + 1, high, width + 1));
}

/** Matches the whole numbers of a range whose `min` is `-max`, or one less. */
export function integerPattern({ min, max }: Range): string {
  const { length } = String(max);
  const sizes = either(`[1-9][0-9]{0,${length - 2}}`, between("1".padEnd(length, "0"), String(max)));
  return either("0", `-?${sizes}`, ...(min < -max ? [String(min)] : []));
}
