// Looks up, identifies and classifies the versions of a store.
import type { StoreMetaValue, StoreVersion } from "../../generated/StoreMetaValue.js";
import { canonicalForm } from "../../schema/fingerprint.js";
import { parseSchema } from "../../schema/parse/parse.js";

/** A mirror uses this push id to fill the number of a version that its source has forgotten. */
export const UNKNOWN_PUSH = "00000000-0000-0000-0000-000000000000";

/**
 * Compares stores by creation time. A store that is deleted and created again has the same name, but is another store.
 */
export function isSameStore(one: StoreMetaValue, other: StoreMetaValue): boolean {
  return one.createdAt.getTime() === other.createdAt.getTime();
}

export function versionOf(store: StoreMetaValue, storeVersion: number | null): StoreVersion | undefined {
  return store.versions.find((version) => version.storeVersion === storeVersion);
}

export function partitionsOf({ partitionCount }: Pick<StoreVersion, "partitionCount">): number[] {
  return Array.from({ length: partitionCount }, (_, partition) => partition);
}

/** Says whether the version is still waiting for its replicas' verdict. */
export function isPending({ status }: StoreVersion): boolean {
  return status === "PUSHING" || status === "PUSHED";
}

/** Says whether the log has all of the version's push. */
export function isComplete({ status }: StoreVersion): boolean {
  return status === "PUSHED" || status === "READY";
}

/** Says whether the version exists, and has neither failed nor been retired. */
export function isLive(
  version: StoreVersion | undefined,
): version is StoreVersion & { status: "PUSHING" | "PUSHED" | "READY" } {
  if (!version) return false;
  return isPending(version) || isComplete(version);
}

/** Says whether the version's push is complete and has not been rolled back. */
export function isServable(version: StoreVersion): boolean {
  return isComplete(version) && !version.rolledBack;
}

export type VersionCopy = Pick<StoreVersion, "storeVersion" | "pushId" | "copiedAgainFor">;

/**
 * Returns the id by which a replica knows a version. A version that a mirror copies again has other offsets, so it gets
 * another id.
 */
export function copyIdOf(version: VersionCopy): string;
export function copyIdOf(version: VersionCopy | undefined): string | undefined;
export function copyIdOf(version: VersionCopy | undefined): string | undefined {
  return version?.copiedAgainFor ? `${version.pushId}.${version.copiedAgainFor}` : version?.pushId;
}

/** Describes a push's key for a message. With the default `print`, two keys are the same if their descriptions are. */
export function describeKey(
  { keyField, keySchema }: Pick<StoreVersion, "keyField" | "keySchema">,
  print = canonicalForm,
): string {
  return `${keyField}, of the type ${print(parseSchema(keySchema))}`;
}
