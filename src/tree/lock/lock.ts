import { type Json, type JsonMember, membersOf } from "../../schema/json.js";
import { meaningDigest } from "../../schema/meaning.js";
import type { Schema } from "../../schema/model.js";
import { type Problem, readVersionedJson, refusal, shapeProblems } from "../config/problems.js";
import { encodeLike, readText, TextChunks } from "../files/text.js";
import type { Transaction } from "../files/transaction.js";
import type { Lock } from "../model.js";
import { validateLock } from "../validators.js";

/**
 * avrolve.lock. Each other key is a locked version, such as "Order/v3", and its value the digest of its meaning.
 * @patternProperties {"^\\w+/v(0|-?[1-9]\\d{0,14})$": {"type": "string", "pattern": "^[0-9a-f]{64}$"}}
 */
export interface LockFile {
  /** The version of this file's format. */
  lockVersion: 1;
}

export const LOCK_NAME = "avrolve.lock";
const VERSION: LockFile["lockVersion"] = 1;
const FORMAT = { versionKey: "lockVersion", newest: VERSION, remedy: "Restore the lock from git." };

export type LockEntry = readonly [protocol: string, version: number, digest: string];

const digests = new WeakMap<Schema, string>();

/** Gives the digest that the lock holds for a version. */
export function digestOf(schema: Schema): string {
  if (!digests.has(schema)) digests.set(schema, meaningDigest(schema));
  return digests.get(schema)!;
}

export function entriesOf(lock: Lock | undefined): LockEntry[] {
  return [...(lock ?? [])].flatMap(([protocol, versions]) =>
    Array.from(versions, ([version, digest]): LockEntry => [protocol, version, digest]),
  );
}

/** Builds a sorted lock. Of two entries for one version, the later wins. */
export function lockOf(entries: readonly LockEntry[]): Lock {
  const lock = new Map<string, Map<number, string>>();
  const sorted = entries.toSorted(([a, m], [b, n]) => (a === b ? m - n : a < b ? -1 : 1));
  for (const [protocol, version, digest] of sorted) {
    lock.set(protocol, (lock.get(protocol) ?? new Map<number, string>()).set(version, digest));
  }
  return lock;
}

/**
 * Prints a lock so that git can merge it. Every version has its own line that ends in a comma, which is why the
 * format's version comes last, so any mix of two branches' lines is valid. A blank line keeps edits to neighbouring
 * protocols from conflicting.
 */
export function printLock(lock: Lock): string {
  const blocks = Array.from(lockOf(entriesOf(lock)), ([protocol, versions]) =>
    Array.from(versions, ([version, digest]) => `  "${protocol}/v${version}": "${digest}",\n`).join(""),
  );
  return `{\n${[...blocks, `  "lockVersion": ${VERSION}\n`].join("\n")}}\n`;
}

/** Writes the lock. Its encoding and CRLF line ends are kept, or else every line would change and conflict with other branches. */
export function writeLock(transaction: Transaction, file: string, entries: readonly LockEntry[]): void {
  const text = printLock(lockOf(entries));
  const isCrlf = readText(transaction, file)?.includes("\r\n");
  const before = transaction.read(file) ?? new Uint8Array();
  transaction.write(file, encodeLike(before, isCrlf ? text.replaceAll("\n", "\r\n") : text));
}

function refuseMergeMarkers(bytes: Uint8Array, file: string): void {
  const lines = new TextChunks().decode(bytes, true).split("\n");
  const index = lines.findIndex((line) => /^([<=>|])\1{6}/.test(line));
  if (index < 0) return;
  const fix =
    "Delete the marker lines (<<<<<<<, |||||||, ======= and >>>>>>>), and keep the lines of both sides. " +
    "If both list one version, run `avrolve renumber --base <the other branch>` instead.";
  throw refusal([{ location: { file, line: index + 1, column: 1 }, message: "The lock has a merge conflict.", fix }]);
}

const textOf = (json: Json): string => (json.kind === "string" ? json.text : "");

function contradiction({ key, value, overrides, location }: JsonMember): Problem[] {
  let earlier = overrides;
  while (earlier && textOf(earlier.value) === textOf(value)) earlier = earlier.overrides;
  if (!earlier) return [];
  const message = `${key} is locked with another meaning on line ${earlier.location.line}: two branches took the number.`;
  const fix = "Before the merge is committed, run `avrolve renumber --base <the other branch>`.";
  return [{ location, message, fix }];
}

/** Throws a UsageError. */
export function parseLock(bytes: Uint8Array, file: string): Lock {
  refuseMergeMarkers(bytes, file);
  const json = readVersionedJson(bytes, file, FORMAT);
  const damage = shapeProblems(json, validateLock).map((one) => ({ ...one, fix: FORMAT.remedy }));
  const members = membersOf(json).filter(({ key }) => key !== FORMAT.versionKey);
  const problems = [...damage, ...members.flatMap(contradiction)];
  if (problems.length > 0) throw refusal(problems);
  return lockOf(
    members.map(({ key, value }) => {
      const [protocol, version] = key.split("/v");
      return [protocol!, Number(version), textOf(value)];
    }),
  );
}
