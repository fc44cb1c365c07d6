// The steps of a version's life (bump, lock, promote and unlock), each as changes in a transaction.
import { basename, join } from "node:path";
import type { Finding } from "../../compat/finding.js";
import type { Schema } from "../../schema/model.js";
import { schemaText } from "../../schema/print.js";
import { checkProtocol, errorsIn } from "../check/check.js";
import { setPin } from "../config/edit.js";
import type { Waiver } from "../config/types.js";
import { isWithin } from "../files/disk.js";
import type { Transaction } from "../files/transaction.js";
import { isSchemaFile, visibleEntries } from "../load/layout.js";
import { fileText } from "../load/schema-files.js";
import { SharedTypes } from "../load/shared-types.js";
import { digestOf, entriesOf, type LockEntry, writeLock } from "../lock/lock.js";
import { findProtocol } from "../lookup.js";
import type { Protocol, Tree, Version } from "../model.js";
import { UsageError } from "../usage-error.js";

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
  if (protocol.source) {
    const file = tree.display(protocol.source.type.path);
    throw new UsageError(
      `${protocol.name} is edited in place, and needs no bump. Edit ${file}, and run \`avrolve check\`.`,
    );
  }
  if (highest.file === undefined) {
    throw new UsageError(
      `${tree.display(highest.folder)} has no main schema to copy. Add ${protocol.name}.avsc, or delete it.`,
    );
  }
  const version = stageNext(transaction, tree, protocol);
  const shared = new SharedTypes(tree);
  const leftOut = shared.copiesIn(protocol, highest);
  const moved = (file: string): string => join(protocol.folder, `v${version}`, basename(file));
  for (const file of [highest.file, ...highest.otherFiles.filter((other) => !leftOut.includes(other))]) {
    const content = tree.source.read(file);
    if (!content) throw new UsageError(`${tree.display(file)} is a broken link. Replace it.`);
    transaction.write(moved(file), content);
  }
  const main = shared.mainWithoutReferenced(protocol);
  if (main !== undefined) transaction.write(moved(highest.file), main);
  return { version, file: moved(highest.file), leftOut };
}

/** Gives the errors that block a release. Those of versions that stay staged, or do not exist yet, do not. */
export function blockingErrors(tree: Tree, findings: readonly Finding[], releases: readonly Release[] = []): Finding[] {
  const staged = new Set(
    tree.protocols.flatMap((protocol) => {
      const to = releases.find((release) => release.protocol === protocol)?.to ?? -Infinity;
      const versions = protocol.versions.filter(({ released, version }) => !released && version > to);
      const next = highestOf(protocol).version + 1;
      const isUnused = !tree.lock?.get(protocol.name)?.has(next);
      return [...versions.map(({ version }) => version), ...(isUnused ? [next] : [])].map(
        (one) => `${protocol.name}/${one}`,
      );
    }),
  );
  // A config may make an error of the very thing that a release mends.
  const errors = errorsIn(findings).filter(({ rule }) => rule !== "released-version-unlocked");
  return errors.filter(({ protocol = "", version = NaN }) => !staged.has(`${protocol}/${version}`));
}

export function unlockedIn({ protocol, to }: Release): Version[] {
  return protocol.versions.filter(({ version, locked }) => !locked && version <= to);
}

/** Locks the versions of these releases, which must be valid. Returns the copies that it makes of shared files. */
export function lock(transaction: Transaction, tree: Tree, releases: readonly Release[]): string[] {
  const shared = new SharedTypes(tree);
  const pending = releases.flatMap((release) =>
    unlockedIn(release).map((one) => [release.protocol.name, one] as const),
  );
  if (pending.length === 0) return [];
  const added = pending.map(([name, { version, schema }]): LockEntry => [name, version, digestOf(schema!)]);
  writeLock(transaction, tree.lockFile, [...entriesOf(tree.lock), ...added]);
  for (const release of releases) takeSnapshot(transaction, tree, release);
  return pending.flatMap(([name, version]) => shared.copyInto(transaction, name, version));
}

/** Writes a schema as a version's one file, with all the types that it uses. */
export function writeVersion(transaction: Transaction, folder: string, protocol: string, schema: Schema): void {
  transaction.write(join(folder, `${protocol}.avsc`), fileText(schemaText(schema)));
}

/** Refuses to write versions into a folder that holds sources, since the files in a tree no longer count as sources. */
export function requireRoomForVersions({ sources, protocolsFolder, display, configFile }: Tree): void {
  const file = sources?.checked.find(({ path }) => isWithin(protocolsFolder, path));
  if (!file) return;
  throw new UsageError(
    `${display(protocolsFolder)} is where versions are remaining, and it holds the source ${display(file.path)}. ` +
      `Name another folder as "protocols" in ${display(configFile)}.`,
  );
}

/** Copies a source that is being locked into its version folder. The current version stays as it was. */
function takeSnapshot(transaction: Transaction, tree: Tree, release: Release): void {
  const { name, pinned, current } = release.protocol;
  const snapshot = unlockedIn(release).find(({ isSource }) => isSource);
  if (!snapshot) return;
  requireRoomForVersions(tree);
  const { folder, schema, version } = snapshot;
  for (const old of visibleEntries(transaction, folder).filter(isSchemaFile))
    transaction.remove(join(folder, old.name));
  writeVersion(transaction, folder, name, schema!);
  if (!pinned && current < version) setPin(transaction, tree, name, current);
}

/** Makes a waiver for each break that the value options cause among the protocol's locked versions. */
export function waiversForOldDefaults(tree: Tree, protocol: Protocol, reason: string): Waiver[] {
  return errorsIn(checkProtocol(tree, protocol)).flatMap(({ version = NaN, rule, path }) => {
    const isLocked = tree.lock?.get(protocol.name)?.has(version);
    return isLocked && rule === "default-without-value" ? { protocol: protocol.name, version, rule, path, reason } : [];
  });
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
  const remaining = entriesOf(tree.lock).filter(([protocol, version]) => protocol !== name || version < from);
  writeLock(transaction, tree.lockFile, remaining);
  const protocol = findProtocol(tree, name);
  if (!protocol) return;

  const contentOf = (file: string): string => Buffer.from(tree.source.read(file) ?? []).toString("latin1");
  const originals = new Set([...tree.sharedFiles, ...(protocol.referencedFiles ?? [])].map(contentOf));
  const shared = new SharedTypes(tree);
  for (const version of protocol.versions.filter((one) => one.version >= from)) {
    for (const copy of shared.copiesIn(protocol, version)) if (originals.has(contentOf(copy))) transaction.remove(copy);
  }
  const before = protocol.versions.findLast(({ version }) => version < from);
  if (before && protocol.current >= from) setPin(transaction, tree, name, before.version);
  // A version folder that equals the source can go without loss.
  const highest = highestOf(protocol);
  if (protocol.source && !highest.isSource && highest.version >= from) {
    transaction.remove(highest.folder);
    if (protocol.versions.length === 1) setPin(transaction, tree, name, undefined);
  }
}
