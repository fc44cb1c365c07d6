// Checks whether a candidate may become a new version of its subject.
import type { Finding } from "../../../compat/finding.js";
import { LEVELS } from "../../../compat/level.js";
import { isAvoidable } from "../../../compat/rules/table.js";
import { contextOf } from "../../client/context.js";
import { metadataOf } from "../../storage/schema-row.js";
import { ALL, type Entry, FIRST, LIVE, type Tables } from "../../storage/tables.js";
import type { Check } from "../analysis/analyse.js";
import { ApiError, CODES, noVersion } from "../errors.js";
import { propertyOf, reservedFields } from "../metadata.js";
import { findEntry } from "../queries/entries.js";
import { incompatibilitiesWithReaders } from "../readers/findings.js";
import type { Submission } from "../requests/bodies.js";
import { settingsInForce } from "../settings.js";
import type { Transaction } from "../transactions.js";
import type { Flags, Verdict } from "../types.js";
import { type Candidate, candidateOf } from "./candidate.js";

/** Avro Java's names for incompatibilities, which tools look for in a message. It calls any other one TYPE_MISMATCH. */
const CATEGORIES: Readonly<Record<string, string>> = {
  "field-without-default": "READER_FIELD_MISSING_DEFAULT_VALUE",
  "name-mismatch": "NAME_MISMATCH",
  "fixed-size-changed": "FIXED_SIZE_MISMATCH",
  "missing-enum-symbol": "MISSING_ENUM_SYMBOLS",
  "missing-union-branch": "MISSING_UNION_BRANCH",
};

/** A registry has no waivers, so the way around a harmless break is a lower level. */
const LEVEL_ADVICE =
  " Where no such value will reach that reader, lower the subject's compatibility level to register it.";

function describeBreak(finding: Finding): string {
  const { rule, path, message, fix = "" } = finding;
  const advice = isAvoidable(finding) ? fix + LEVEL_ADVICE : fix;
  return `${CATEGORIES[rule] ?? "TYPE_MISMATCH"} at ${path || "the root"}: ${message} Fix: ${advice} [${rule}]`;
}

/** Gives the live versions that the level covers, highest first, within the candidate's compatibility group if any. */
async function coveredVersions(
  tables: Tables,
  { subject, settings, metadata }: Candidate,
  only?: Entry,
): Promise<Entry[]> {
  const { compatibility, compatibilityGroup: group } = settings.config;
  const reach = Math.max(LEVELS[compatibility].backward, LEVELS[compatibility].forward);
  if (reach === 0) return [];
  if (group === undefined) return only ? [only] : tables.newest(subject, reach > 1 ? ALL : FIRST);
  const rows = only ? [only] : await tables.metadata(subject, LIVE);
  const peers = rows.filter((row) => propertyOf(metadataOf(row), group) === propertyOf(metadata, group));
  const entries: Entry[] = [];
  for (const row of peers.slice(0, reach)) entries.push((await tables.entry(row))!);
  return entries;
}

/** Gathers what the candidate is checked against: the version `only`, or else those that the level covers. */
export async function checkOf(tables: Tables, candidate: Candidate, only?: Entry): Promise<Check> {
  const { subject, settings, reader, metadata } = candidate;
  const { compatibility: level, validateNewSchemas: strictness, validateFields } = settings.config;
  const earlier = [];
  for (const entry of await coveredVersions(tables, candidate, only)) {
    earlier.push({ ...(await reader.stored(entry)), version: entry.version });
  }
  const latest = await tables.latest(subject);
  const reserved = validateFields ? reservedFields(metadata) : [];
  return { level, earlier, strictness, latest: latest && (await reader.stored(latest)), reserved };
}

/** Gives a line for each reason why the candidate is incompatible. It throws if the schema is not valid. */
export async function incompatibilitiesOf(
  { tables, analyse }: Transaction,
  candidate: Candidate,
  only?: Entry,
): Promise<string[]> {
  const { subject, settings, source, references, reader } = candidate;
  const check = await checkOf(tables, candidate, only);
  if (check.strictness !== false) await reader.requireLive(contextOf(subject), references);
  const { breaks, reservedInUse } = analyse({ kind: "check", source, check });
  const previous = settings.config.validateFields ? (only ?? (await tables.latest(subject))) : undefined;
  const stillReserved = new Set(check.reserved);
  const released = reservedFields(previous && metadataOf(previous)).filter((name) => !stillReserved.has(name));
  return [
    ...released.map((name) => `The reserved field "${name}" is no longer listed. Fix: Keep it in confluent:reserved.`),
    ...reservedInUse.map((name) => `The field "${name}" is listed in confluent:reserved. Fix: Choose another name.`),
    ...breaks.map(describeBreak),
  ];
}

/** Unlike a registration, a test inherits no metadata, and checks even a schema that the subject already has. */
export async function testCompatibility(
  transaction: Transaction,
  subject: string,
  version: number | "latest" | undefined,
  submission: Submission,
  { verbose, normalize }: Flags<"verbose" | "normalize">,
): Promise<Verdict> {
  const only = version === undefined ? undefined : await findEntry(transaction.tables, subject, version);
  if (typeof version === "number" && (!only || only.deleted)) throw noVersion(subject, version);
  try {
    const settings = await settingsInForce(transaction, subject);
    const candidate = await candidateOf(transaction, subject, settings, submission, normalize);
    const messages = await incompatibilitiesOf(transaction, candidate, only);
    // Tools that ask before they register mostly ask about the latest version.
    if (typeof version !== "number") messages.push(...(await incompatibilitiesWithReaders(transaction, candidate)));
    return { is_compatible: messages.length === 0, ...(verbose && { messages }) };
  } catch (error) {
    if (!(verbose && error instanceof ApiError && error.code === CODES.badSchema)) throw error;
    return { is_compatible: false, messages: [error.message] };
  }
}
