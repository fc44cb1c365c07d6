// The steps of a version's life, as changes in a transaction.
import { basename, join } from "node:path";
import type { Finding } from "../compat/finding.js";
import { errorsAmong } from "./check.js";
import { setPin } from "./config-edit.js";
import { digestOf, entriesOf, type LockEntry, writeLock } from "./lock.js";
import { findProtocol } from "./lookup.js";
import type { Protocol, Tree, Version } from "./model.js";
import { SharedTypes } from "./shared-types.js";
import type { Transaction } from "./transaction.js";
import { UsageError } from "./usage-error.js";

/** A protocol's versions up to `to`. */
export interface Release {
  readonly protocol: Protocol;
  readonly to: number;
}

export interface Bump {
  readonly version: number;
  readonly file: string;
  /** The copies of shared files that the new version goes without. */
  readonly leftOut: readonly string[];
}

export function highestOf({ versions }: Protocol): Version {
  return versions.at(-1)!;
}

/** Pins the current version, so that the next is staged once its folder is written. Returns the next's number. */
export function stageNext(transaction: Transaction, tree: Tree, protocol: Protocol): number {
  const { name, magicByte, pinned, current } = protocol;
  const version = highestOf(protocol).version + 1;
  if (magicByte !== undefined && version > 255) {
    throw new UsageError(`${name} has a magicByte, so v255 is its last version. Go on under a new protocol.`);
  }
  if (tree.lock?.get(name)?.has(version)) {
    throw new UsageError(
      `${name} v${version} is locked, and its folder is gone. Restore it, or run \`avrolve unlock\`.`,
    );
  }
  if (!pinned) setPin(transaction, tree, name, current);
  return version;
}

export function bump(transaction: Transaction, tree: Tree, protocol: Protocol): Bump {
  const highest = highestOf(protocol);
  if (highest.file === undefined) {
    throw new UsageError(
      `${tree.display(highest.folder)} has no main schema to copy. Add ${protocol.name}.avsc, or delete it.`,
    );
  }
  const version = stageNext(transaction, tree, protocol);
  const leftOut = new SharedTypes(tree).copiesIn(highest);
  const moved = (file: string): string => join(protocol.folder, `v${version}`, basename(file));
  for (const file of [highest.file, ...highest.otherFiles.filter((other) => !leftOut.includes(other))]) {
    const content = tree.source.read(file);
    if (!content) throw new UsageError(`${tree.display(file)} is a broken link. Replace it.`);
    transaction.write(moved(file), content);
  }
  return { version, file: moved(highest.file), leftOut };
}

/** The errors that stand in the way: all but those of versions that are staged and stay so. */
export function obstacles(tree: Tree, findings: readonly Finding[], releases: readonly Release[] = []): Finding[] {
  const staged = new Set(
    tree.protocols.flatMap((protocol) => {
      const to = releases.find((release) => release.protocol === protocol)?.to ?? -Infinity;
      const versions = protocol.versions.filter(({ released, version }) => !released && version > to);
      return versions.map(({ version }) => `${protocol.name}/${version}`);
    }),
  );
  // A config may make an error of the very thing that a release mends.
  const errors = errorsAmong(findings).filter(({ rule }) => rule !== "released-version-unlocked");
  return errors.filter(({ protocol = "", version = NaN }) => !staged.has(`${protocol}/${version}`));
}

export function unlockedIn({ protocol, to }: Release): Version[] {
  return protocol.versions.filter(({ version, locked }) => !locked && version <= to);
}

/** The versions must be valid. Returns the copies that it makes of shared files. */
export function lock(transaction: Transaction, tree: Tree, releases: readonly Release[]): string[] {
  const shared = new SharedTypes(tree);
  const pending = releases.flatMap((release) =>
    unlockedIn(release).map((one) => [release.protocol.name, one] as const),
  );
  if (pending.length === 0) return [];
  const added = pending.map(([name, { version, schema }]): LockEntry => [name, version, digestOf(schema!)]);
  writeLock(transaction, tree.lockFile, [...entriesOf(tree.lock), ...added]);
  return pending.flatMap(([name, version]) => shared.copyInto(transaction, name, version));
}

/** Makes generated code write `to`. */
export function makeCurrent(transaction: Transaction, tree: Tree, { protocol, to }: Release): void {
  setPin(transaction, tree, protocol.name, to === highestOf(protocol).version ? undefined : to);
}

/**
 * Stages the versions from `from` on again. A copy of a shared file goes only where the root's is the same, so that
 * nothing is lost.
 */
export function unlock(transaction: Transaction, tree: Tree, name: string, from: number): void {
  const kept = entriesOf(tree.lock).filter(([protocol, version]) => protocol !== name || version < from);
  writeLock(transaction, tree.lockFile, kept);
  const protocol = findProtocol(tree, name);
  if (!protocol) return;

  const contentOf = (file: string): string => Buffer.from(tree.source.read(file) ?? []).toString("latin1");
  const originals = new Set(tree.sharedFiles.map(contentOf));
  const shared = new SharedTypes(tree);
  for (const version of protocol.versions.filter((one) => one.version >= from)) {
    for (const copy of shared.copiesIn(version)) if (originals.has(contentOf(copy))) transaction.remove(copy);
  }
  const before = protocol.versions.findLast(({ version }) => version < from);
  if (before && protocol.current >= from) setPin(transaction, tree, name, before.version);
}
