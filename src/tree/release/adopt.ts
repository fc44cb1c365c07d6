// Makes a tree of loose .avsc files.
import { basename, dirname, join } from "node:path";
import type { Finding } from "../../compat/finding.js";
import { partsOf } from "../../compat/rules/parts.js";
import { namedTypesOf, type RecordSchema } from "../../schema/model.js";
import { DEFINE_IT } from "../../schema/parse/unknown-type.js";
import { layOut } from "../../schema/print.js";
import { isWithin } from "../files/disk.js";
import type { Transaction } from "../files/transaction.js";
import { asProtocolName, versionOfFile, visibleEntries } from "../load/layout.js";
import { freeFileName } from "../load/shared-types.js";
import type { Tree } from "../model.js";
import { duplicatesAmong, entriesIn, type Entry, invalidSchemas, Owners, uniqueNames } from "../sources/entries.js";
import { FileSet } from "../sources/file-set.js";
import { patternAt, Selection } from "../sources/selection.js";
import { UsageError } from "../usage-error.js";

export interface Adoption {
  /** If there are any findings, nothing is adopted. */
  readonly findings: readonly Finding[];
  readonly copies: readonly (readonly [from: string, to: string])[];
  /** The IDL and RPC protocol files below the folder, which only `import` reads. */
  readonly leftOut: readonly string[];
  /** The files that only repeat another's type, each with that file. */
  readonly repeats: readonly (readonly [repeat: string, original: string])[];
  /** The records that became shared types and no protocols, each with its new file. */
  readonly embedded: readonly (readonly [name: string, file: string])[];
  /** The subjects that a protocol's files are named after. */
  readonly subjects: ReadonlyMap<string, string[]>;
}

const NOTHING: Omit<Adoption, "leftOut"> = { findings: [], copies: [], repeats: [], embedded: [], subjects: new Map() };

const PAYLOAD_FIELD = /^(payload|body|data|events?|messages?)(\[\])?$/i;

const isImportable = (name: string): boolean => /\.av(dl|pr)$/i.test(name);

export function describeLeftOut({ display }: Tree, paths: readonly string[]): string {
  const listed =
    paths.slice(0, 20).map(display).join(", ") + (paths.length > 20 ? ` and ${paths.length - 20} more` : "");
  return `Left out ${listed}: --from takes only .avsc files. \`avrolve import FILE\` takes IDL and RPC protocols, and \`avrolve init --sources DIR\` uses them where they are.`;
}

/**
 * Refuses a folder that is already a tree. Its versions would look like conflicting definitions, or lose their numbers.
 */
function refuseTree({ display }: Tree, folder: string, paths: readonly string[]): void {
  if (!paths.every((path) => dirname(versionOfFile(path)?.protocolFolder ?? "") === folder)) return;
  throw new UsageError(
    `${display(folder)} is a protocol tree already. Adopt it where it is: avrolve init --protocols ${display(folder)}`,
  );
}

/**
 * Refuses two definitions of one name. Files that are named after subjects are exempt, since each is its own protocol.
 */
function refuseConflicts({ display }: Tree, entries: readonly Entry[]): void {
  const byName = new Map<string, Entry>();
  for (const entry of entries.filter(({ type, subject }) => type.fullName !== "" && subject === undefined)) {
    const { fullName, path } = entry.type;
    const first = byName.get(fullName);
    byName.set(fullName, entry);
    if (!first) continue;
    throw new UsageError(
      `${display(first.type.path)} and ${display(path)} define ${fullName} differently. If they are two versions, ` +
        "adopt the older alone, then run `avrolve bump` and put the newer in the new folder.",
    );
  }
}

/**
 * Guesses whether a shared record is also sent by itself: it is named like an event, or is a payload of an envelope. A
 * wrong guess only costs an unused codec.
 */
function looksLikeEvent({ shortName, schema, users }: Entry): boolean {
  if (schema?.type !== "record") return false;
  if (/(Event|Command|Message|[a-z][A-Z][a-z]+ed|Sent|Paid|Sold|Made|Done|Taken)$/.test(shortName)) return true;
  const types = users.flatMap((user) => partsOf(user.schema!));
  return types.some(({ type, path }) => {
    if (type.type === "record" && type.fullName === schema.fullName) return PAYLOAD_FIELD.test(path);
    const payloads =
      type.type === "union" ? type.branches.filter((one): one is RecordSchema => one.type === "record") : [];
    return payloads.length > 1 && payloads.some(({ fullName }) => fullName === schema.fullName);
  });
}

/** Chooses the types that become protocols. Of types that only use each other, in a circle, the first is chosen. */
function protocolsAmong(entries: readonly Entry[]): Entry[] {
  const chosen = new Set<Entry>();
  for (const entry of entries) {
    const isCovered = entry.subject === undefined && entry.users.some((user) => chosen.has(user));
    if (entry.isMessage && !isCovered) chosen.add(entry);
  }
  return entries.filter((entry) => chosen.has(entry) || looksLikeEvent(entry));
}

export function adopt(transaction: Transaction, tree: Tree, folder: string): Adoption {
  const { source, display, protocolsFolder } = tree;
  if (!source.list(folder)) throw new UsageError(`There is no folder ${display(folder)}.`);
  const pattern = patternAt(folder, ".");
  const selection = new Selection(
    [pattern],
    isWithin(protocolsFolder, folder) ? [] : [patternAt(protocolsFolder, ".")],
  );
  const found = selection.filesOf(pattern, source);
  const [leftOut, paths] = [found.filter(isImportable), found.filter((path) => !isImportable(path))];
  if (paths.length === 0) {
    const others = leftOut.length > 0 ? ` ${describeLeftOut(tree, leftOut)}` : "";
    throw new UsageError(`${display(folder)} holds no .avsc file.${others}`);
  }
  refuseTree(tree, pattern.base, paths);
  const files = new FileSet(source, display, paths, { defineIt: DEFINE_IT.belowFolder });
  const all = entriesIn(files, files.files, () => false);
  const findings = invalidSchemas(files.files, all);
  if (findings.length > 0) return { ...NOTHING, findings, leftOut };

  const repeats = duplicatesAmong(all);
  const entries = all.filter((entry) => !repeats.has(entry));
  refuseConflicts(tree, entries);
  const isListed = ({ type }: Entry): boolean => files.file(type.path).isList;
  const copies: [string, string][] = [];
  const copy = (entry: Entry, to: string, text?: string): string => {
    const { path, json } = entry.type;
    transaction.write(to, text ?? (isListed(entry) ? `${layOut(json)}\n` : source.read(path)!));
    copies.push([path, to]);
    return to;
  };

  // Types that were taken from a duplicate file come from its original in the tree.
  const original = (entry: Entry): Entry => repeats.get(entry) ?? entry;
  const owners = new Owners(all);
  const usedEntries = all.flatMap((user) =>
    namedTypesOf(user.schema!)
      .flatMap(({ location }) => owners.at(location) ?? [])
      .filter((owner) => owner !== user),
  );
  const shared = new Set(usedEntries.map(original));
  const names = uniqueNames(protocolsAmong(entries), new Set());
  const taken = new Set(visibleEntries(source, protocolsFolder).map(({ name }) => name.toLowerCase()));
  const subjects = new Map<string, string[]>();
  for (const [entry, name] of names) {
    if (taken.has(name.toLowerCase())) {
      throw new UsageError(
        `${display(entry.type.path)} would become the protocol ${name}, but that name is taken. If it is adopted already, change it with \`avrolve bump ${name}\`; otherwise move it away.`,
      );
    }
    // A protocol that others embed only names the shared type, so that there is one definition to edit.
    const reference =
      entry.users.length > 0 && !entry.isMessage ? `${JSON.stringify(entry.type.fullName)}\n` : undefined;
    copy(entry, join(protocolsFolder, name, "v1", `${name}.avsc`), reference);
    const own = all.filter((one) => original(one) === entry).flatMap(({ subject }) => subject ?? []);
    if (own.length > 0) subjects.set(name, own);
  }
  const embedded: [string, string][] = [];
  for (const entry of entries.filter((one) => shared.has(one))) {
    const isInPlace = tree.sharedFiles.includes(entry.type.path);
    const wanted = isListed(entry) ? `${asProtocolName(entry.shortName)}.avsc` : basename(entry.type.path);
    const file = isInPlace ? entry.type.path : copy(entry, join(protocolsFolder, freeFileName(wanted, taken)));
    if (!names.has(entry) && entry.schema!.type === "record") embedded.push([entry.shortName, file]);
  }
  const repeated = [...repeats]
    .filter(([repeat]) => !isListed(repeat))
    .map(([repeat, first]) => [repeat.type.path, first.type.path] as const);
  return { findings: [], copies, leftOut, repeats: repeated, embedded, subjects };
}

const ORDER = `{
  "type": "record",
  "name": "Order",
  "namespace": "com.example",
  "doc": "An order, as the shop announces it.",
  "fields": [
    { "name": "id", "type": "string" },
    { "name": "placedAt", "type": { "type": "long", "logicalType": "timestamp-millis" } },
    { "name": "totalCents", "type": "long" }
  ]
}
`;

/** Writes the example protocol of a new tree, and returns its path. */
export function writeExample(transaction: Transaction, protocolsFolder: string): string {
  const file = join(protocolsFolder, "Order", "v1", "Order.avsc");
  transaction.write(file, ORDER);
  return file;
}
