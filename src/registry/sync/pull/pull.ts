// Writes a registry's subjects into a tree, as changes in a transaction.
import { join } from "node:path";
import { isNamed, namedTypesOf, type Schema } from "../../../schema/model.js";
import type { VersionedSchema } from "../../../schema/versions.js";
import { own } from "../../../tree/config/config.js";
import { addSettings, setReferences } from "../../../tree/config/edit.js";
import type { ProtocolSettings } from "../../../tree/config/types.js";
import type { Transaction } from "../../../tree/files/transaction.js";
import { fileText } from "../../../tree/load/schema-files.js";
import { freeFileName } from "../../../tree/load/shared-types.js";
import { digestOf, entriesOf, type LockEntry, writeLock } from "../../../tree/lock/lock.js";
import { validVersions } from "../../../tree/lookup.js";
import type { Tree } from "../../../tree/model.js";
import { requireRoomForVersions, writeVersion } from "../../../tree/release/workflow.js";
import { baseSubject } from "../../client/subject.js";
import { align } from "../align.js";
import {
  describeWrongContext,
  hasWrongContextTypes,
  type LiveVersion,
  referencedTexts,
  versionsOf,
  withTreeDefaults,
} from "../live-schemas.js";
import {
  entryAt,
  homeOf,
  levelOf,
  nameWithin,
  quoted,
  type Row,
  type Snapshot,
  spelledIn,
  targetOf,
} from "../model.js";
import { printRecord, readRecord, recordFile } from "../record.js";
import { freeProtocolName, protocolsBySubject } from "../subjects.js";
import { updateRecord } from "./record-update.js";
import type { Survey } from "./survey.js";

export interface Pulled {
  readonly added: { readonly subject: string; readonly protocol: string; readonly versions: number[] }[];
  /** A sentence for each live version that no tree can hold. */
  readonly omissions: string[];
  /** Sentences on what the record had and the registry lacks. */
  readonly notices: string[];
  /** The reasons why the pull cannot go ahead. If there is any, the transaction must be dropped. */
  readonly conflicts: string[];
}

/** A protocol with what has been pulled into it so far, since it may have several subjects. */
interface Target {
  readonly name: string;
  /** The key of the protocol's settings in the config, which may be its source's short name. */
  readonly settingsKey?: string | undefined;
  readonly versions: VersionedSchema[];
  readonly numbers: Set<number>;
}

function omissionOf(subject: string, { version, fault, deleted }: LiveVersion): string[] {
  if (deleted || fault === undefined) return [];
  return [`Version ${version} of ${quoted(subject)} is not valid Avro, so it is only recorded. ${fault}`];
}

class Puller {
  readonly result: Pulled = { added: [], omissions: [], notices: [], conflicts: [] };
  private readonly transaction: Transaction;
  private readonly tree: Tree;
  private readonly survey: Survey;
  private readonly snapshot: Snapshot;
  /** The updated record, which also has the subjects that only earlier pulls read. */
  private updatedRecord: Snapshot;
  /** The protocol that each subject is pulled into. */
  private readonly targets = new Map<string, Target>();
  private readonly locked: LockEntry[] = [];
  private readonly settings = new Map<string, ProtocolSettings>();
  /** The new lists of references, for the protocols that already have settings. */
  private readonly references = new Map<string, string[]>();

  constructor(transaction: Transaction, tree: Tree, survey: Survey) {
    this.transaction = transaction;
    this.tree = tree;
    this.survey = survey;
    this.snapshot = this.updatedRecord = survey.snapshot;
  }

  writeVersions(): void {
    const { tree, snapshot, transaction } = this;
    const spelled = Array.from(
      protocolsBySubject(tree),
      ([name, owner]) => [spelledIn(this.survey.context, name), owner] as const,
    );
    const owners = new Map([...spelled.map(([name, owner]) => [homeOf(snapshot, name), owner] as const), ...spelled]);
    const existing = new Map(
      tree.protocols.map(({ name, versions, source }): [string, Target] => {
        // A source has no number until it is locked, and comes after whatever is pulled.
        const kept = versions.filter(({ isSource }) => !isSource);
        const settingsKey = [name, source?.shortName ?? name].find((key) => own(tree.config.settings, key));
        return [
          name,
          { name, settingsKey, versions: validVersions(kept), numbers: new Set(kept.map(({ version }) => version)) },
        ];
      }),
    );
    const entries = tree.source.list(tree.protocolsFolder) ?? [];
    const names = [...entries.map(({ name }) => name), ...existing.keys(), ...Object.keys(tree.config.settings ?? {})];
    const taken = new Set(names.map((name) => name.toLowerCase()));
    const remotes = new Map<string, LiveVersion[]>();
    for (const subject of [...snapshot.subjects.keys()].sort()) {
      // No request reaches the versions that an alias hides.
      if (homeOf(snapshot, subject) !== subject) continue;
      const base = baseSubject(subject);
      if (base !== undefined && (owners.has(base) || snapshot.subjects.has(base))) continue;
      const remote = versionsOf(snapshot, subject);
      this.result.omissions.push(...remote.flatMap((one) => omissionOf(subject, one)));
      const owner = owners.get(subject);
      const target = owner ? existing.get(owner.name) : this.newProtocol(subject, remote, taken);
      if (!target) continue;
      this.targets.set(subject, target);
      remotes.set(subject, remote);
    }
    for (const [subject, remote] of remotes) this.addVersions(this.targets.get(subject)!, subject, remote);
    for (const [name, references] of this.references) setReferences(transaction, tree, name, references);
    addSettings(transaction, tree, this.settings);
    if (this.locked.length === 0) return;
    requireRoomForVersions(tree);
    writeLock(transaction, tree.lockFile, [...entriesOf(tree.lock), ...this.locked]);
  }

  writeRecord(acceptRemovals: boolean): void {
    const { tree, transaction, result } = this;
    const [earlier, file] = [readRecord(tree), tree.display(recordFile(tree))];
    const { record, missing, areRemoved, contradiction } = updateRecord(earlier, this.survey, acceptRemovals);
    this.updatedRecord = record;
    if (contradiction !== undefined) result.conflicts.push(`${file} seems to be of another registry: ${contradiction}`);
    const outcome = areRemoved
      ? `${file} has that as deleted now, and so will a copy. The ids still resolve there.`
      : `${file} keeps that as it was, since this registry may be another one, or wiped and not yet restored. If it was removed on purpose, pull with --accept-removals.`;
    for (const one of missing) result.notices.push(`The registry no longer has ${one}.`);
    if (missing.length > 0) result.notices.push(outcome);
    const text = printRecord(record);
    if (!earlier || text !== printRecord(earlier)) transaction.write(recordFile(tree), text);
  }

  /** Gives the protocols that a subject's live versions refer to, starting with those of the latest version. */
  private referencedBy(subject: string, remote: readonly LiveVersion[]): string[] {
    const live = remote.filter(({ schema, deleted }) => schema && !deleted).reverse();
    // A type that the latest version defines itself no longer comes from elsewhere, unless it still has the reference: a
    // registry writes in the types that are not the outermost of their subjects.
    const types = live[0] ? namedTypesOf(live[0].schema!) : [];
    const defined = new Set(types.filter(({ location }) => location.file === undefined).map((type) => type.fullName));
    return live
      .map(({ version }) => entryAt(this.snapshot, subject, version)!.references ?? [])
      .flatMap((references, age) => references.filter(({ name }) => age === 0 || !defined.has(name)))
      .flatMap((reference) => this.targets.get(targetOf(subject, reference))?.name ?? []);
  }

  /** Adds to a protocol's references. An existing list is the user's, so it grows only when a new version is pulled. */
  private noteReferences(
    { name, settingsKey = name }: Target,
    found: readonly string[],
    hasNewVersions: boolean,
  ): void {
    const others = found.filter((other) => other !== name);
    const kept = own(this.tree.config.settings, settingsKey);
    const before = this.settings.get(name)?.references ?? this.references.get(settingsKey) ?? kept?.references ?? [];
    if (others.every((other) => before.includes(other)) || (kept?.references && !hasNewVersions)) return;
    const references = [...new Set([...others, ...before])];
    if (kept) this.references.set(settingsKey, references);
    else this.settings.set(name, { ...this.settings.get(name), references });
  }

  /** A version with references keeps its own text, and gets a copy of each text that it takes a type from. */
  private writeFiles(folder: string, name: string, row: Row, schema: Schema): void {
    const used = new Set(namedTypesOf(schema).map(({ location }) => location.file));
    const copies = referencedTexts(this.snapshot, row).filter(({ file }) => used.has(file));
    if (copies.length === 0) {
      writeVersion(this.transaction, folder, name, schema);
      return;
    }
    const taken = new Set<string>();
    for (const { subject, text } of [{ subject: row.subject, text: row.entry.schema }, ...copies]) {
      const file = freeFileName(`${this.targets.get(subject)?.name ?? "Referenced"}.avsc`, taken);
      this.transaction.write(join(folder, file), fileText(text));
    }
  }

  private newProtocol(subject: string, remote: readonly LiveVersion[], taken: Set<string>): Target | undefined {
    const live = remote.filter(({ schema, deleted }) => schema && !deleted);
    const latest = live.at(-1);
    if (!latest) return undefined;
    const given = nameWithin(this.survey.context, subject);
    const name = this.sourceFor(latest.schema!) ?? freeProtocolName(given, latest.schema!, taken);
    const hasGap = latest.version - live[0]!.version >= live.length;
    const compatibility = levelOf(this.snapshot, subject);
    this.settings.set(name, { subjects: [given], compatibility, ...(hasGap && { rules: { "version-gap": "off" } }) });
    return { name, versions: [], numbers: new Set() };
  }

  /** Finds a source of the subject's type that has no subject yet. It keeps its name, which code imports. */
  private sourceFor(schema: Schema): string | undefined {
    const { protocols, config } = this.tree;
    return protocols.find(({ name, inPlace, source, subjects }) => {
      const isFree = inPlace && subjects?.length === 0 && !own(config.settings, name) && !this.settings.has(name);
      return (
        isFree &&
        isNamed(schema) &&
        source?.type.fullName === schema.fullName &&
        !this.snapshot.subjects.has(spelledIn(this.survey.context, schema.fullName))
      );
    })?.name;
  }

  private addVersions(target: Target, subject: string, remote: readonly LiveVersion[]): void {
    const { name, versions, numbers } = target;
    const added: number[] = [];
    for (const { version, schema, place, state } of align(versions, withTreeDefaults(versions, remote))) {
      if (state === "paired") continue;
      const digest = digestOf(schema);
      const lockedAs = this.tree.lock?.get(name)?.get(place);
      if (numbers.has(place) || (lockedAs ?? digest) !== digest) {
        if (state === "duplicate") continue;
        const held = versions.find((one) => one.version === place)?.schema;
        if (hasWrongContextTypes(this.updatedRecord, subject, version, held)) {
          this.result.conflicts.push(
            describeWrongContext(name, place, `version ${version} of ${quoted(subject)}`).join(" "),
          );
          continue;
        }
        const unlock = lockedAs === undefined ? "" : `, after \`avrolve unlock ${name} ${place}\``;
        this.result.conflicts.push(
          `Version ${version} of ${quoted(subject)} belongs at ${name} v${place}, which is another schema. ` +
            `Move yours to a higher number${unlock}.`,
        );
        continue;
      }
      const row = { subject, entry: entryAt(this.snapshot, subject, version)! };
      this.writeFiles(join(this.tree.protocolsFolder, name, `v${place}`), name, row, schema);
      this.locked.push([name, place, digest]);
      versions.push({ version: place, schema });
      numbers.add(place);
      added.push(place);
    }
    versions.sort((a, b) => a.version - b.version);
    this.noteReferences(target, this.referencedBy(subject, remote), added.length > 0);
    if (added.length > 0) this.result.added.push({ subject, protocol: name, versions: added });
  }
}

/** Adds and locks the live versions that the tree lacks, and records the survey. It changes no schema file. */
export function pull(transaction: Transaction, tree: Tree, survey: Survey, { acceptRemovals = false } = {}): Pulled {
  const puller = new Puller(transaction, tree, survey);
  puller.writeRecord(acceptRemovals);
  // Advice on the tree's versions would mislead if this is the wrong registry.
  if (puller.result.conflicts.length === 0) puller.writeVersions();
  return puller.result;
}
