// Merges the config and the lock of two branches, once this branch's versions have their new numbers.
import { findNodeAtLocation, getNodeValue } from "jsonc-parser";
import { findingKey } from "../check/policy.js";
import { own as ownValue } from "../config/config.js";
import { setPin } from "../config/edit.js";
import { nodeAt, removeMember, setMember } from "../config/json-edit.js";
import type { Waiver } from "../config/types.js";
import { disk } from "../files/disk.js";
import { decodeText, encodeLike } from "../files/text.js";
import type { Transaction } from "../files/transaction.js";
import { comparableText } from "../gate/findings.js";
import { scanLayout } from "../load/layout.js";
import { entriesOf, type LockEntry, writeLock } from "../lock/lock.js";
import { findProtocol } from "../lookup.js";
import { type Branches, hasMarkers } from "./branches.js";
import { type Content, mergeFile } from "./files.js";
import { mapSides, winner } from "./json.js";

export interface Move {
  readonly protocol: string;
  readonly from: number;
  readonly to: number;
}

function findMove(moves: readonly Move[], name: string, version: number): Move | undefined {
  return moves.find(({ protocol, from }) => protocol === name && from === version);
}

/** Writes or removes a file, unless it already has the content, whatever its line ends. */
export function put(transaction: Transaction, file: string, content: Content): void {
  if (comparableText(content) === comparableText(transaction.read(file))) return;
  if (content) transaction.write(file, content);
  else transaction.remove(file);
}

/** A moved version is staged, since its schema is no longer the one that was locked. */
export function mergeLocks(transaction: Transaction, branches: Branches, moves: readonly Move[]): void {
  const { own, other } = branches;
  if (!own.lock && !other.lock) return;
  const entries = [...entriesOf(own.lock), ...entriesOf(other.lock)].flatMap(([name, version]): LockEntry[] => {
    const digests = mapSides(branches, ({ lock }) => lock?.get(name)?.get(version));
    const digest = findMove(moves, name, version) ? digests.other : digests[winner(digests) ?? "other"];
    return digest === undefined ? [] : [[name, version, digest]];
  });
  writeLock(transaction, own.lockFile, entries);
}

function editText(bytes: Content, file: string, edit: (text: string) => string): Content {
  return bytes && encodeLike(bytes, edit(decodeText(bytes, file)));
}

/**
 * Takes the other side's pin where both changed it. The final pins are set afterwards, from the version that each side
 * writes.
 */
function yieldPins(text: string, branches: Branches): string {
  return branches.own.protocols.reduce((edited, { name }) => {
    const pins = mapSides(branches, ({ config }) => ownValue(config.versionOverrides, name));
    const path = ["versionOverrides", name] as const;
    if (winner(pins)) return edited;
    return pins.other === undefined ? removeMember(edited, path) : setMember(edited, path, String(pins.other));
  }, text);
}

function renumberWaivers(text: string, { base, other }: Branches, moves: readonly Move[]): string {
  const others = new Set([base, other].flatMap(({ config }) => config.waivers ?? []).map(findingKey));
  const nodes = nodeAt(text, ["waivers"])?.children ?? [];
  return nodes.reduceRight((edited, node) => {
    const waiver = getNodeValue(node) as Waiver;
    const move = others.has(findingKey(waiver)) ? undefined : findMove(moves, waiver.protocol, waiver.version ?? NaN);
    const number = findNodeAtLocation(node, ["version"]);
    if (!move || !number) return edited;
    return edited.slice(0, number.offset) + String(move.to) + edited.slice(number.offset + number.length);
  }, text);
}

/** Merges the two configs. The merged schemas must already be in the transaction. */
export function mergeConfigs(transaction: Transaction, branches: Branches, moves: readonly Move[]): void {
  const { own, isMerging } = branches;
  const { configFile, display } = own;
  const file = display(configFile);
  const onDisk = disk.read(configFile);
  const isResolved = isMerging && !hasMarkers(onDisk);
  const contents = mapSides(branches, ({ source }) => source.read(configFile));
  const yielding = editText(contents.own, file, (text) => yieldPins(text, branches));
  const merged = isResolved ? onDisk : mergeFile({ ...contents, own: yielding }, "settings", file);
  put(
    transaction,
    configFile,
    editText(merged, file, (text) => renumberWaivers(text, branches, moves)),
  );

  for (const { name, versions } of scanLayout(own.protocolsFolder, transaction, display).protocols) {
    const isMoved = moves.some(({ protocol }) => protocol === name);
    if (isResolved && !isMoved) continue;
    const currents = mapSides(branches, (side) => findProtocol(side, name)?.current);
    const current = currents[isMoved ? "other" : (winner(currents) ?? "other")];
    const isPinned = (side: "own" | "other"): boolean =>
      ownValue(branches[side].config.versionOverrides, name) === current;
    if (current === undefined) continue;
    if (current !== versions.at(-1)!.version) setPin(transaction, own, name, current);
    else if (!isPinned("own") && !isPinned("other")) setPin(transaction, own, name, undefined);
  }
}
