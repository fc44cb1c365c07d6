// Resolves collisions of version numbers. The branch takes the other branch's tree as it is, so that git can merge it
// cleanly. Its own colliding versions are then added above those, each as a merge of both sides.
import { basename, join } from "node:path";
import { disk, isWithin } from "../files/disk.js";
import type { Transaction } from "../files/transaction.js";
import { collisionsOf, explainCollision } from "../gate/collisions.js";
import { meaningOf } from "../gate/findings.js";
import { isSchemaFile, visibleEntries } from "../load/layout.js";
import { SharedTypes } from "../load/shared-types.js";
import { findProtocol, findVersion, treeFilesOf } from "../lookup.js";
import type { Tree, Version } from "../model.js";
import { highestOf } from "../release/workflow.js";
import { patternsAt } from "../sources/load.js";
import { Selection } from "../sources/selection.js";
import { UsageError } from "../usage-error.js";
import { type Branches, hasMarkers } from "./branches.js";
import { mergeConfigs, mergeLocks, type Move, put } from "./config-and-lock.js";
import { type Content, mergeFile } from "./files.js";
import { mapSides, type Sides } from "./json.js";

/** A version's schema files by name. The main file's key is empty, since the sides may name it differently. */
type Files = ReadonlyMap<string, Content>;

/**
 * Reads a version's files, without the copies of shared types that locking made, since a staged version uses the
 * originals.
 */
function filesOf(tree: Tree, name: string, version: Version | undefined): Files {
  if (version?.file === undefined) return new Map();
  const copies = new SharedTypes(tree).copiesIn(findProtocol(tree, name)!, version);
  const others = version.otherFiles.filter((file) => !copies.includes(file));
  const named = others.map((file): [string, Content] => [basename(file), tree.source.read(file)]);
  return new Map([["", tree.source.read(version.file)], ...named]);
}

/**
 * Plans to move this branch's versions from the first collision on, except those that are the same at the base or on
 * the other branch.
 */
function planMoves(branches: Branches, intoStaged: boolean): Move[] {
  const { ref, base, own, other } = branches;
  const comparison = { ref, base, tree: own, tip: other };
  const firsts = new Map<string, number>();
  for (const collision of collisionsOf(comparison)) {
    if (collision.kind === "removed" || collision.kind === "released") {
      const { message, fix } = explainCollision(comparison, collision);
      throw new UsageError(`${message} Renumbering cannot mend that. ${fix}`);
    }
    if (!firsts.has(collision.protocol)) firsts.set(collision.protocol, collision.other.version);
  }
  return [...firsts].flatMap(([protocol, first]) => {
    const highest = highestOf(findProtocol(other, protocol)!);
    if (intoStaged && highest.released) {
      throw new UsageError(
        `${protocol} v${highest.version} is released at ${ref}, so nothing can join it. Leave out --into-staged.`,
      );
    }
    const isOwn = (one: Version): boolean =>
      [base, other].every((side) => meaningOf(findVersion(side, protocol, one.version)) !== meaningOf(one));
    return findProtocol(own, protocol)!
      .versions.filter((one) => one.version >= first && isOwn(one))
      .map(({ version }, index) => ({ protocol, from: version, to: highest.version + index + (intoStaged ? 0 : 1) }));
  });
}

/** Finds the common ancestor of a version: the same version at the base, or else the version before it. */
function ancestorOf({ base, own }: Branches, { protocol, from }: Move): Files {
  const previous = findProtocol(own, protocol)!.versions.findLast(({ version }) => version < from);
  const known = findVersion(base, protocol, from) ?? (previous && findVersion(base, protocol, previous.version));
  return known ? filesOf(base, protocol, known) : filesOf(own, protocol, previous);
}

function mergeVersion(sides: Sides<Files>, mainFile: string, display: (name: string) => string): Files {
  const names = [...new Set([...sides.other.keys(), ...sides.own.keys()])];
  return new Map(
    names.map((name) => [
      name,
      mergeFile(
        mapSides(sides, (files) => files.get(name)),
        "type",
        display(name || mainFile),
      ),
    ]),
  );
}

/**
 * Merges the files that do not move. The old folder of a moved version gets the other branch's files, and what git has
 * merged cleanly stays.
 */
function mergeOtherFiles(transaction: Transaction, branches: Branches, moves: readonly Move[]): void {
  const { own, other, isMerging } = branches;
  const vacated = new Set(
    moves.flatMap(({ protocol, from }) =>
      [own, other].flatMap((side) => {
        const version = findVersion(side, protocol, from);
        return version?.file === undefined ? [] : [version.file, ...version.otherFiles];
      }),
    ),
  );
  for (const file of new Set([...treeFilesOf(own), ...treeFilesOf(other)])) {
    if (vacated.has(file)) put(transaction, file, other.source.read(file));
    else if (!isMerging || hasMarkers(disk.read(file))) {
      const contents = mapSides(branches, ({ source }) => source.read(file));
      put(transaction, file, mergeFile(contents, "type", own.display(file)));
    }
  }
}

/** Resolves the conflicts that git has left in the sources. It can merge only files that hold plain schemas. */
function mergeSources(transaction: Transaction, branches: Branches): void {
  const { own } = branches;
  const selection = new Selection(patternsAt(own, "sources"), patternsAt(own, "exclude"));
  const files = new Set(selection.patterns.flatMap((pattern) => selection.filesOf(pattern, disk)));
  for (const file of [...files].filter((one) => !isWithin(own.protocolsFolder, one) && hasMarkers(disk.read(one)))) {
    if (/\.(avdl|avpr)$/i.test(file)) {
      throw new UsageError(
        `${own.display(file)} has a conflict that this command cannot merge. Resolve it by hand, keeping both branches' changes, and run this again.`,
      );
    }
    const contents = mapSides(branches, ({ source }) => source.read(file));
    put(transaction, file, mergeFile(contents, "type", own.display(file)));
  }
}

/** Moves the other files, such as notes, that this branch put beside its schema. */
function moveCompanions(transaction: Transaction, { base, own, other }: Branches, from: string, to: string): void {
  for (const entry of visibleEntries(own.source, from)) {
    const file = join(from, entry.name);
    if (entry.kind === "folder" || isSchemaFile(entry) || base.source.read(file) || from === to) continue;
    transaction.write(join(to, entry.name), own.source.read(file) ?? "");
    put(transaction, file, other.source.read(file));
  }
}

function moveVersions(transaction: Transaction, branches: Branches, name: string, moves: readonly Move[]): void {
  const { own, other, isMerging } = branches;
  const highest = highestOf(findProtocol(other, name)!);
  const mainFile = basename(highest.file ?? `${name}.avsc`);
  let latest = filesOf(other, name, highest);
  const steps = moves.map((move) => {
    const version = findVersion(own, name, move.from)!;
    const sides = { base: ancestorOf(branches, move), own: filesOf(own, name, version), other: latest };
    latest = mergeVersion(sides, mainFile, (file) => own.display(join(version.folder, file)));
    const isNew = move.to !== highest.version;
    const folder = isNew ? join(findProtocol(own, name)!.folder, `v${move.to}`) : highest.folder;
    // An earlier run in this merge made it, and it may have been edited since.
    const isMade = isMerging && isNew && !findVersion(own, name, move.to) && disk.list(folder) !== undefined;
    return { version, folder, files: latest, isMade };
  });
  for (const { version, folder, files, isMade } of steps.toReversed()) {
    if (isMade) continue;
    for (const [file, content] of files) put(transaction, join(folder, file || mainFile), content);
    moveCompanions(transaction, branches, version.folder, folder);
  }
}

/**
 * Puts the merged tree, config and lock into the transaction, and returns the moves. Before a merge, it does nothing
 * where no number collides. This branch's schemas must be valid. Throws a MergeConflict.
 */
export function renumber(transaction: Transaction, branches: Branches, intoStaged: boolean): Move[] {
  const moves = planMoves(branches, intoStaged);
  if (moves.length === 0 && !branches.isMerging) return moves;
  if (branches.isMerging) mergeSources(transaction, branches);
  mergeOtherFiles(transaction, branches, moves);
  for (const name of new Set(moves.map(({ protocol }) => protocol))) {
    moveVersions(
      transaction,
      branches,
      name,
      moves.filter(({ protocol }) => protocol === name),
    );
  }
  for (const { folder } of branches.own.protocols.flatMap((protocol) => [...protocol.versions, protocol])) {
    if (transaction.list(folder)?.length === 0) transaction.remove(folder);
  }
  mergeLocks(transaction, branches, moves);
  mergeConfigs(transaction, branches, moves);
  return moves;
}
