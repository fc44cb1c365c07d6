// Checks a push's key and size before it may replace another version. It does no I/O.
import type {
  PushSize as StoredSize,
  StoreMetaValue,
  StoreVersion,
  TaskResult,
} from "../../generated/StoreMetaValue.js";
import { count } from "../../report/terminal.js";
import { describeType } from "../../schema/describe.js";
import { canonicalForm } from "../../schema/fingerprint.js";
import { StreamError } from "../errors.js";
import { describeKey, isServable } from "../store/store-version.js";
import { type PushSize, sizeOf } from "../store/version-status.js";
import { DistinctKeys } from "./distinct-keys.js";

/** The size of a push, and of the version that it replaces. */
export interface PushReport {
  /** The push's size. It is null only if another process ended the push and recorded no size. */
  readonly size: PushSize | null;
  /** The version that the push replaces: the served one or, if the log serves none, the last complete one. */
  readonly replaces: { readonly storeVersion: number; readonly size: PushSize | null } | null;
}

type Keyed = Pick<StoreVersion, "storeVersion" | "keyField" | "keySchema">;

export function totalOf(results: readonly TaskResult[]): number {
  return results.flatMap(({ recordCounts }) => recordCounts).reduce((sum, count) => sum + Number(count), 0);
}

export function measure(results: readonly TaskResult[]): StoredSize {
  const records = totalOf(results);
  const recordCount = BigInt(records);
  const tallies = results.flatMap(({ tally }) => tally ?? []);
  if (tallies.length < results.length) return { recordCount, keyCount: null, isKeyCountExact: false, byteCount: null };
  const keys = DistinctKeys.union(tallies);
  return {
    recordCount,
    keyCount: BigInt(Math.min(keys.count, records)),
    isKeyCountExact: keys.isExact,
    byteCount: tallies.reduce((sum, { byteCount }) => sum + byteCount, 0n),
  };
}

export function reportOf({ versions }: StoreMetaValue, version: StoreVersion): PushReport {
  const earlier = versions.filter((other) => other.storeVersion < version.storeVersion && isServable(other));
  const replaced = earlier.findLast(({ status }) => status === "READY") ?? earlier.at(-1);
  return {
    size: sizeOf(version),
    replaces: replaced ? { storeVersion: replaced.storeVersion, size: sizeOf(replaced) } : null,
  };
}

/**
 * Returns an error unless the push has the same key as the last complete push, and as any that is ending or has
 * overtaken it. Each push records its size before this check, so if two end at once, at least one sees the other.
 */
export function keyProblem(store: StoreMetaValue, push: Keyed, newKey = false): StreamError | undefined {
  const others = store.versions.filter((other) => {
    const isEnding = other.status === "PUSHING" && other.size !== null && !other.rolledBack;
    return other.storeVersion !== push.storeVersion && (isEnding || isServable(other));
  });
  const current = others.findLast((other) => other.storeVersion < push.storeVersion && isServable(other));
  const since = newKey ? push.storeVersion : (current?.storeVersion ?? 0);
  const conflicting = others.findLast(
    (other) => other.storeVersion >= since && describeKey(other) !== describeKey(push),
  );
  if (!conflicting) return undefined;
  const print =
    describeKey(conflicting, describeType) === describeKey(push, describeType) ? canonicalForm : describeType;
  const problem = `${store.storeName} v${conflicting.storeVersion} has the key ${describeKey(conflicting, print)}, but this push has ${describeKey(push, print)}.`;
  const advice =
    conflicting.storeVersion > push.storeVersion
      ? "The two ran at once. Settle on one key, and push again."
      : "Readers would look records up by the wrong key. If the change is meant, pass --new-key (newKey in code).";
  return new StreamError("KEY_CHANGED", `${problem} ${advice}`);
}

export function emptyProblem({ storeName }: StoreMetaValue, { size, replaces }: PushReport): StreamError | undefined {
  if (!replaces || size?.recordCount !== 0) return undefined;
  const problem = `There are no records, so the push would empty ${storeName}.`;
  return new StreamError("EMPTY_PUSH", `${problem} If that is meant, pass --allow-empty (allowEmpty in code).`);
}

function describeKeyCount({ keyCount, isKeyCountExact, recordCount }: PushSize): string {
  if (keyCount === null) return count(recordCount, "record");
  return `${isKeyCountExact ? "" : "about "}${count(keyCount, "distinct key")}`;
}

/**
 * Returns an error if the push shrinks the store by more than it allows. Records are compared if keys were not counted.
 */
export function shrinkProblem(store: StoreMetaValue, { size, replaces }: PushReport): StreamError | undefined {
  const { storeName, maxShrinkPercent: limit } = store;
  if (limit === null || !size || !replaces?.size) return undefined;
  const [before, now] = [replaces.size.keyCount ?? replaces.size.recordCount, size.keyCount ?? size.recordCount];
  if (100 * (before - now) <= limit * before) return undefined;
  const percent = Math.ceil((1000 * (before - now)) / before) / 10;
  const problem = `The push has ${describeKeyCount(size)}, and ${storeName} v${replaces.storeVersion} has ${describeKeyCount(replaces.size)}.`;
  const advice = "If that is meant, push again with --allow-shrink (allowShrink in code).";
  return new StreamError(
    "PUSH_SHRANK",
    `${problem} That is ${percent}% fewer, and the store allows ${limit}%. ${advice}`,
  );
}
