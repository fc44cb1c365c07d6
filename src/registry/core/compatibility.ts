import type { Finding } from "../../compat/finding.js";
import { isAvoidable } from "../../compat/rules.js";
import { breaksOf, candidateOf } from "./candidate.js";
import { findEntry } from "./entries.js";
import { CODES, noVersion, ApiError } from "./errors.js";
import type { Submission } from "./input.js";
import type { Transaction } from "./transactions.js";
import type { Flags, Verdict } from "./types.js";

/** Avro Java's words, which tools look for in a message. It would call any other break a TYPE_MISMATCH. */
const CATEGORIES: Readonly<Record<string, string>> = {
  "field-without-default": "READER_FIELD_MISSING_DEFAULT_VALUE",
  "name-mismatch": "NAME_MISMATCH",
  "fixed-size-changed": "FIXED_SIZE_MISMATCH",
  "missing-enum-symbol": "MISSING_ENUM_SYMBOLS",
  "missing-union-branch": "MISSING_UNION_BRANCH",
};

/** A registry has no waivers. */
const LEVEL_ADVICE =
  " Where no such value will reach that reader, lower the subject's compatibility level to register it.";

export function describeBreak(finding: Finding): string {
  const { rule, path, message, fix = "" } = finding;
  const advice = isAvoidable(finding) ? fix + LEVEL_ADVICE : fix;
  return `${CATEGORIES[rule] ?? "TYPE_MISMATCH"} at ${path || "the root"}: ${message} Fix: ${advice} [${rule}]`;
}

export async function testCompatibility(
  transaction: Transaction,
  subject: string,
  version: number | "latest" | undefined,
  submission: Submission,
  { verbose, normalize }: Flags<"verbose" | "normalize">,
): Promise<Verdict> {
  const only = version === undefined ? undefined : await findEntry(transaction.tables, subject, version);
  if (!only && typeof version === "number") throw noVersion(subject, version);
  try {
    const candidate = await candidateOf(transaction, subject, submission, normalize);
    const isRegistered = version === undefined && candidate.equals.some(({ deleted }) => !deleted);
    const messages = isRegistered ? [] : (await breaksOf(transaction, candidate, only)).map(describeBreak);
    return { is_compatible: messages.length === 0, ...(verbose && { messages }) };
  } catch (error) {
    if (!(verbose && error instanceof ApiError && error.code === CODES.badSchema)) throw error;
    return { is_compatible: false, messages: [error.message] };
  }
}
