// What the text of the store commands' flags stands for.
import { MAX_BLOCK_BYTES } from "../../data/container/limits.js";
import { AdminOperation } from "../../generated/AdminOperation.js";
import { visible } from "../../report/terminal.js";
import type { RecordFileOptions } from "../../stream/index.js";
import { UsageError } from "../../tree/usage-error.js";
import { messageOf, STORE_ADVICE } from "../advice.js";
import { decodedBytesFrom, wholeNumberFrom } from "../numbers.js";

const MILLIS_IN = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };

/** The library knows each setting's range. */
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

/** As `millisFrom` takes it, in the largest unit that is exact. */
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

/** For the input of `push` and `write`. */
export function readingFrom(flags: InputFlags, say: (...lines: string[]) => void): RecordFileOptions {
  const { json, logicalTypes, acceptChanges, maxBlockBytes: limit } = flags;
  return {
    json,
    logicalTypes,
    acceptChanges,
    ...decodedBytesFrom(flags.maxDecodedBytes),
    maxBlockBytes: limit === undefined ? undefined : wholeNumberFrom("max-block-bytes", limit, 1, MAX_BLOCK_BYTES),
    onChanges: (changes) => {
      say(...changes.map((change) => `accepted: ${visible(change)}`));
    },
    explain: (error) => messageOf(error, STORE_ADVICE),
  };
}
