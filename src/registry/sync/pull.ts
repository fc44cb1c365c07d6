// Writes a registry's subjects into a tree, as changes in a transaction.
import { join } from "node:path";
import { isNamed, type Schema } from "../../schema/model.js";
import type { VersionedSchema } from "../../schema/versioned.js";
import { addSettings } from "../../tree/config-edit.js";
import type { ProtocolSettings } from "../../tree/config-type.js";
import { own } from "../../tree/config.js";
import { digestOf, entriesOf, type LockEntry, writeLock } from "../../tree/lock.js";
import { validVersions } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import type { Transaction } from "../../tree/transaction.js";
import { requireRoomForVersions, writeVersion } from "../../tree/workflow.js";
import { baseSubject } from "../client/subject.js";
import { align } from "./align.js";
import { asHeldIn, type LiveVersion, versionsOf } from "./live-schemas.js";
import { highestIdOf, levelOf, quoted, type Snapshot } from "./model.js";
import { contradiction, printRecord, readRecord, recordFile } from "./record.js";
import { freeProtocolName, protocolsBySubject } from "./subjects.js";

export interface Pulled {
  readonly added: { readonly subject: string; readonly protocol: string; readonly versions: number[] }[];
  /** A sentence for each live version that no tree can hold. */
  readonly omissions: string[];
  /** What stands in the way. If there is any, the transaction must be dropped. */
  readonly conflicts: string[];
}

/** A protocol with what has been pulled into it so far, since it may have several subjects. */
interface Target {
  readonly name: string;
  readonly versions: VersionedSchema[];
  readonly numbers: Set<number>;
}

function omissionOf(subject: string, { version, fault, deleted }: LiveVersion): string[] {
  if (deleted || fault === undefined) return [];
  return [`Version ${version} of ${quoted(subject)} is not valid Avro, so it is only recorded. ${fault}`];
}

class Puller {
  readonly result: Pulled = { added: [], omissions: [], conflicts: [] };
  private readonly transaction: Transaction;
  private readonly tree: Tree;
  private readonly snapshot: Snapshot;
  private readonly locked: LockEntry[] = [];
  private readonly settings = new Map<string, ProtocolSettings>();

  constructor(transaction: Transaction, tree: Tree, snapshot: Snapshot) {
    this.transaction = transaction;
    this.tree = tree;
    this.snapshot = snapshot;
  }

  writeVersions(): void {
    const { tree, snapshot, transaction } = this;
    const owners = protocolsBySubject(tree);
    const targets = new Map(
      tree.protocols.map(({ name, versions }): [string, Target] => {
        // A source has no number until it is locked, and comes after whatever is pulled.
        const kept = versions.filter(({ isSource }) => !isSource);
        return [name, { name, versions: validVersions(kept), numbers: new Set(kept.map(({ version }) => version)) }];
      }),
    );
    const entries = tree.source.list(tree.protocolsFolder) ?? [];
    const names = [...entries.map(({ name }) => name), ...targets.keys(), ...Object.keys(tree.config.settings ?? {})];
    const taken = new Set(names.map((name) => name.toLowerCase()));
    for (const subject of [...snapshot.subjects.keys()].sort()) {
      const base = baseSubject(subject);
      if (base !== undefined && (owners.has(base) || snapshot.subjects.has(base))) continue;
      const remote = versionsOf(snapshot, subject);
      this.result.omissions.push(...remote.flatMap((one) => omissionOf(subject, one)));
      const owner = owners.get(subject);
      const target = owner ? targets.get(owner.name) : this.newProtocol(subject, remote, taken);
      if (target) this.fill(target, subject, remote);
    }
    addSettings(transaction, tree, this.settings);
    if (this.locked.length === 0) return;
    requireRoomForVersions(tree);
    writeLock(transaction, tree.lockFile, [...entriesOf(tree.lock), ...this.locked]);
  }

  /** Subjects that were not pulled this time stay, so that pulling from an empty registry cannot wipe a backup. */
  writeRecord(): void {
    const { tree, snapshot, transaction } = this;
    const earlier = readRecord(tree);
    const clash = earlier && contradiction(earlier, snapshot);
    if (clash !== undefined) {
      const advice = "If it is the right one, delete the file and pull again.";
      this.result.conflicts.push(
        `${tree.display(recordFile(tree))} seems to be of another registry: ${clash}. ${advice}`,
      );
    }
    const highestId = Math.max(highestIdOf(snapshot), highestIdOf(earlier ?? snapshot));
    const subjects = new Map([...(earlier?.subjects ?? []), ...snapshot.subjects]);
    const text = printRecord({ ...snapshot, highestId, subjects });
    if (!earlier || text !== printRecord(earlier)) transaction.write(recordFile(tree), text);
  }

  private newProtocol(subject: string, remote: readonly LiveVersion[], taken: Set<string>): Target | undefined {
    const live = remote.filter(({ schema, deleted }) => schema && !deleted);
    const latest = live.at(-1);
    if (!latest) return undefined;
    const name = this.sourceFor(latest.schema!) ?? freeProtocolName(subject, latest.schema!, taken);
    const hasGap = latest.version - live[0]!.version >= live.length;
    const compatibility = levelOf(this.snapshot, subject);
    this.settings.set(name, { subjects: [subject], compatibility, ...(hasGap && { rules: { "version-gap": "off" } }) });
    return { name, versions: [], numbers: new Set() };
  }

  /** A source of the subject's type that has no subject of its own yet. It keeps its name, which code imports. */
  private sourceFor(schema: Schema): string | undefined {
    const { protocols, config } = this.tree;
    return protocols.find(({ name, inPlace, source, subjects }) => {
      const isFree = inPlace && subjects?.length === 0 && !own(config.settings, name) && !this.settings.has(name);
      return (
        isFree &&
        isNamed(schema) &&
        source?.type.fullName === schema.fullName &&
        !this.snapshot.subjects.has(schema.fullName)
      );
    })?.name;
  }

  private fill({ name, versions, numbers }: Target, subject: string, remote: readonly LiveVersion[]): void {
    const added: number[] = [];
    for (const { version, schema, place, state } of align(versions, asHeldIn(versions, remote))) {
      if (state === "paired") continue;
      const digest = digestOf(schema);
      const lockedAs = this.tree.lock?.get(name)?.get(place);
      if (numbers.has(place) || (lockedAs ?? digest) !== digest) {
        if (state === "echo") continue;
        const unlock = lockedAs === undefined ? "" : `, after \`avrolve unlock ${name} ${place}\``;
        this.result.conflicts.push(
          `Version ${version} of ${quoted(subject)} belongs at ${name} v${place}, which is another schema. ` +
            `Move yours to a higher number${unlock}.`,
        );
        continue;
      }
      writeVersion(this.transaction, join(this.tree.protocolsFolder, name, `v${place}`), name, schema);
      this.locked.push([name, place, digest]);
      versions.push({ version: place, schema });
      numbers.add(place);
      added.push(place);
    }
    versions.sort((a, b) => a.version - b.version);
    if (added.length > 0) this.result.added.push({ subject, protocol: name, versions: added });
  }
}

/** Adds and locks the live versions that the tree lacks, and records the snapshot. It changes no schema file. */
export function pull(transaction: Transaction, tree: Tree, snapshot: Snapshot): Pulled {
  const puller = new Puller(transaction, tree, snapshot);
  puller.writeRecord();
  puller.writeVersions();
  return puller.result;
}
