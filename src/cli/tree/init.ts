// The `init` command.
import { dirname, resolve } from "node:path";
import { count } from "../../report/terminal.js";
import { addSettings, addSources, addWaivers, newConfig } from "../../tree/config/edit.js";
import { pathFrom } from "../../tree/files/disk.js";
import { Transaction } from "../../tree/files/transaction.js";
import { shellWord } from "../../tree/gate/findings.js";
import { asProtocolName } from "../../tree/load/layout.js";
import { loadTree, locateTree, type Project } from "../../tree/load/load.js";
import { requireProtocols } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import { adopt, type Adoption, describeLeftOut, writeExample } from "../../tree/release/adopt.js";
import { blockingErrors, lock, unlockedIn, waiversForOldDefaults } from "../../tree/release/workflow.js";
import { keepHistory } from "../../tree/sources/committed.js";
import { hasSources, type TreeWithSources } from "../../tree/sources/past.js";
import { UsageError } from "../../tree/usage-error.js";
import { refuseOn } from "../failure.js";
import { print } from "../print.js";
import { projectFrom, refuseForeign } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { initCommand } from "./commands.js";

const NAMES_LISTED = 10;

function listed(names: readonly string[]): string {
  const more = names.length > NAMES_LISTED ? ` and ${names.length - NAMES_LISTED} more` : "";
  return names.slice(0, NAMES_LISTED).join(", ") + more;
}

function writeConfig(transaction: Transaction, project: Project, paths: readonly string[] | undefined): string {
  const places = locateTree(project);
  const file = places.display(places.configFile);
  const sources = paths?.map((path) => pathFrom(dirname(places.configFile), resolve(path)));
  if (!places.configJson) {
    transaction.write(places.configFile, newConfig(places, project.overrides?.level, sources));
    return `Wrote ${file}.`;
  }
  if (sources && addSources(transaction, places, sources)) return `Added the sources to ${file}.`;
  const hint = file.startsWith("../") ? " For a project of its own in this folder, pass --config avrolve.json." : "";
  return `Kept ${file}.${hint}`;
}

function describeAdoption(tree: Tree, from: string, { copies, repeats, embedded, leftOut }: Adoption): string[] {
  const { display } = tree;
  const [first] = embedded;
  return [
    ...copies.map(([original, copy]) => `Copied ${display(original)} to ${display(copy)}.`),
    ...repeats.map(
      ([repeat, original]) => `Left out ${display(repeat)}, which means the same as ${display(original)}.`,
    ),
    ...(leftOut.length > 0 ? [describeLeftOut(tree, leftOut)] : []),
    ...(first
      ? [
          `These records are shared types, and get no codec of their own: ${listed(embedded.map(([name]) => name))}. ` +
            `To give one a codec: avrolve import ${shellWord(display(first[1]))} --protocol ${asProtocolName(first[0])}`,
        ]
      : []),
    `The originals in ${from} are not checked from now on: edit the tree, and delete them. ` +
      `To go on editing them instead, start again with: avrolve init --sources ${shellWord(from)}`,
  ];
}

function addSchemas(transaction: Transaction, tree: Tree, from: string | undefined, isNew: boolean): string[] {
  if (from !== undefined) {
    const adoption = adopt(transaction, tree, resolve(from));
    const notes = adoption.leftOut.length > 0 ? [describeLeftOut(tree, adoption.leftOut)] : [];
    refuseOn(tree, adoption.findings, [...notes, "Nothing was changed."].join("\n"));
    if (isNew)
      addSettings(
        transaction,
        tree,
        new Map(Array.from(adoption.subjects, ([name, subjects]) => [name, { subjects }])),
      );
    return describeAdoption(tree, from, adoption);
  }
  const isEmpty = tree.findings.length + tree.protocols.length + tree.sharedFiles.length + (tree.lock?.size ?? 0) === 0;
  return isEmpty && !tree.sources
    ? [`Wrote an example, ${tree.display(writeExample(transaction, tree.protocolsFolder))}.`]
    : [];
}

function lockReleased(transaction: Transaction, tree: Tree): string[] {
  const releases = tree.protocols
    .filter(({ inPlace }) => !inPlace)
    .map((protocol) => ({ protocol, to: protocol.current }));
  if (releases.length === 0) return [];
  const pending = releases.filter((release) => unlockedIn(release).length > 0);
  const file = tree.display(tree.lockFile);
  if (tree.lock) {
    const lacking = pending.map(({ protocol }) => protocol.name).join(", ");
    return [`Kept ${file}.${lacking && ` It lacks released versions of ${lacking}; \`avrolve promote\` locks them.`}`];
  }
  refuseOn(tree, blockingErrors(tree, tree.findings));
  const copies = lock(transaction, tree, releases);
  return [
    `Locked ${count(releases.flatMap(unlockedIn).length, "version")} of ${count(releases.length, "protocol")} in ${file}.`,
    ...(copies.length > 0
      ? [`Copied shared files into the versions that use them (${count(copies.length, "file")}).`]
      : []),
  ];
}

function describeSources({ protocols, sources }: TreeWithSources): string[] {
  const names = protocols.filter(({ source }) => source).map(({ name }) => name);
  const parts = sources.entries.filter(({ isMessage, schema }) => !isMessage && schema?.type === "record");
  const invalid = new Set(sources.findings.map(({ file }) => file!));
  return [
    `Found ${count(names.length, "protocol")} in ${count(sources.checked.length, "file")}: ${listed(names)}.`,
    ...(parts.length > 0
      ? [
          `Other types use these records, so they get no codec of their own: ${listed(parts.map(({ shortName }) => shortName))}. ` +
            'If one is a message too, list it under "messages" in the config.',
        ]
      : []),
    ...(invalid.size > 0
      ? [`\`generate\` needs these invalid files mended, or listed under "exclude": ${listed([...invalid])}.`]
      : []),
  ];
}

function addHistory(transaction: Transaction, tree: Tree): string {
  if (!hasSources(tree)) throw new UsageError("--history goes with sources: avrolve init --sources DIR --history");
  const entries = keepHistory(transaction, tree);
  const protocols = count(new Set(entries.map(([name]) => name)).size, "protocol");
  return `Wrote ${count(entries.length, "version")} of ${protocols} from git to ${tree.display(tree.protocolsFolder)}, and locked them.`;
}

/** The lock does not record the value options, so only a waiver can tell this history from a later switch of them. */
function acceptHistory(transaction: Transaction, tree: Tree, isNew: boolean): string[] {
  const waivers = tree.protocols.flatMap((one) =>
    waiversForOldDefaults(tree, one, "It was in the history that was adopted."),
  );
  if (waivers.length === 0) return [];
  const what = `${count(waivers.length, "old default")} that the value options give no value`;
  if (!isNew) return [`\`avrolve check\` reports ${what}.`];
  addWaivers(transaction, tree, waivers);
  return [`Waived ${what}; \`avrolve check\` lists them.`];
}

export function runInit(argv: ArgumentsOf<typeof initCommand>): void {
  const project = projectFrom(argv, true);
  const lines = Transaction.run(dirname(project.configFile), (transaction) => {
    const load = (): Tree => loadTree({ ...project, source: transaction });
    const isNew = !transaction.read(project.configFile);
    const configLine = writeConfig(transaction, project, argv.sources);
    const before = load();
    refuseForeign(before);
    const added = addSchemas(transaction, before, argv.from, isNew);
    const tree = requireProtocols(added.length > 0 ? load() : before);
    const found = hasSources(tree) ? describeSources(tree) : [];
    const locked = [...lockReleased(transaction, tree), ...(argv.history ? [addHistory(transaction, load())] : [])];
    const isAdopted = locked.length > 0 && (!tree.lock || argv.history === true);
    const next = hasSources(tree)
      ? "Next: `avrolve generate` writes the code, and `avrolve check --base <main branch>` checks each edit."
      : "Next: `avrolve generate` writes the code, and `avrolve bump <protocol>` starts a change.";
    return [
      configLine,
      ...added,
      ...found,
      ...locked,
      ...(isAdopted ? acceptHistory(transaction, load(), isNew) : []),
      next,
    ];
  });
  print(...lines);
}
