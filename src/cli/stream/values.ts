// Turns the text of the options for stores and topics into the values that the library takes.
import { AdminOperation } from "../../generated/AdminOperation.js";
import { visible } from "../../report/terminal.js";
import type { RecordFileOptions } from "../../stream/index.js";
import { UsageError } from "../../tree/usage-error.js";
import { messageOf, STORE_ADVICE } from "../advice.js";
import { blockBytesFrom, decodedBytesFrom, wholeNumberFrom } from "../values.js";

const MILLIS_IN = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** Reads a whole number within wide bounds. The library checks each setting's own range. */
export function numberFrom(flag: string, text: string | undefined, least = 1): number | undefined {
  return text === undefined ? undefined : wholeNumberFrom(flag, text, least, 2 ** 31 - 1);
}

export function millisFrom(flag: string, text: string): number {
  const [, amount, unit = "s"] = /^(\d{1,9}(?:\.\d+)?) ?(ms|s|m|h|d)?$/.exec(text) ?? [];
  if (amount !== undefined) return Math.round(Number(amount) * MILLIS_IN[unit as keyof typeof MILLIS_IN]);
  throw new UsageError(
    `--${flag} is in seconds, or has a unit as in 500ms, 10m, 2h or 7d, not ${JSON.stringify(text)}.`,
  );
}

/** Prints a duration in the form that `millisFrom` reads, in the largest unit that is exact. */
export function durationOf(millis: bigint | number): string {
  const [unit, size] = Object.entries(MILLIS_IN).findLast((each) => Number(millis) % each[1] === 0)!;
  return `${Number(millis) / size}${unit}`;
}

export function adminOptionsFrom({ adminVersion }: { readonly adminVersion?: string | undefined }): {
  readonly adminVersion: number | undefined;
} {
  const text = adminVersion ?? process.env["AVROLVE_ADMIN_VERSION"];
  const flag = adminVersion === undefined ? "admin-version, which AVROLVE_ADMIN_VERSION sets," : "admin-version";
  return { adminVersion: text ? wholeNumberFrom(flag, text, 1, AdminOperation.version) : undefined };
}

interface InputFlags {
  readonly json: "plain" | "avro";
  readonly logicalTypes: "convert" | "raw";
  readonly maxBlockBytes: string | undefined;
  readonly maxDecodedBytes: string | undefined;
  readonly acceptChanges: boolean | undefined;
}

/** Returns the options with which `push` and `write` read their input. */
export function readingFrom(flags: InputFlags, say: (...lines: string[]) => void): RecordFileOptions {
  const { json, logicalTypes, acceptChanges } = flags;
  return {
    json,
    logicalTypes,
    acceptChanges,
    ...decodedBytesFrom(flags.maxDecodedBytes),
    maxBlockBytes: blockBytesFrom(flags.maxBlockBytes),
    onChanges: (changes) => {
      say(...changes.map((change) => `accepted: ${visible(change)}`));
    },
    explain: (error) => messageOf(error, STORE_ADVICE),
  };
}
