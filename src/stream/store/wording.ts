import { describeVersions } from "../../tree/load/layout.js";

/** As in "partition 3" and "partitions 0, 1, 4 to 7". The numbers rise. */
export function listOf(noun: string, numbers: readonly number[]): string {
  return `${noun}${numbers.length === 1 ? "" : "s"} ${describeVersions(numbers, "")}`;
}
