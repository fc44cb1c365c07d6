import { dirname, resolve } from "node:path";
import type { CommandModule } from "yargs";
import { count } from "../report/count.js";
import { adopt, describeLeftOut } from "../tree/adopt.js";
import { newConfig } from "../tree/config-edit.js";
import { writeExample } from "../tree/example.js";
import { loadTree, locateTree } from "../tree/load.js";
import { requireProtocols } from "../tree/lookup.js";
import type { Tree } from "../tree/model.js";
import { Transaction } from "../tree/transaction.js";
import { lock, obstacles, unlockedIn } from "../tree/workflow.js";
import { type TreeArguments, treeOptions, valued } from "./options.js";
import { print } from "./print.js";
import { type Project, projectFrom, refuseForeign } from "./project.js";
import { refuseOn } from "./refusal.js";

type InitArguments = TreeArguments & { readonly from?: string | undefined };

function writeConfig(transaction: Transaction, project: Project): string {
  const places = locateTree(project);
  const file = places.display(places.configFile);
  if (places.configJson) {
    const hint = file.startsWith("../") ? " For a project of its own in this folder, pass --config avrolve.json." : "";
    return `Kept ${file}.${hint}`;
  }
  transaction.write(places.configFile, newConfig(places, project.overrides?.level));
  return `Wrote ${file}.`;
}

function addSchemas(transaction: Transaction, tree: Tree, from: string | undefined): string[] {
  const { display, protocolsFolder } = tree;
  if (from !== undefined) {
    const { findings, copies, leftOut } = adopt(transaction, tree, resolve(from));
    const notes = leftOut.length > 0 ? [describeLeftOut(tree, leftOut)] : [];
    refuseOn(tree, findings, [...notes, "Nothing was changed."].join("\n"));
    return [...copies.map(([original, copy]) => `Copied ${display(original)} to ${display(copy)}.`), ...notes];
  }
  const isEmpty = tree.findings.length + tree.protocols.length + tree.sharedFiles.length + (tree.lock?.size ?? 0) === 0;
  return isEmpty ? [`Wrote an example, ${display(writeExample(transaction, protocolsFolder))}.`] : [];
}

function lockReleased(transaction: Transaction, tree: Tree): string[] {
  const releases = tree.protocols.map((protocol) => ({ protocol, to: protocol.current }));
  const pending = releases.filter((release) => unlockedIn(release).length > 0);
  const file = tree.display(tree.lockFile);
  if (tree.lock) {
    const lacking = pending.map(({ protocol }) => protocol.name).join(", ");
    return [`Kept ${file}.${lacking && ` It lacks released versions of ${lacking}; \`avrolve promote\` locks them.`}`];
  }
  refuseOn(tree, obstacles(tree, tree.findings));
  const copies = lock(transaction, tree, releases);
  return [
    `Locked ${count(releases.flatMap(unlockedIn).length, "version")} of ${count(releases.length, "protocol")} in ${file}.`,
    ...(copies.length > 0
      ? [`Copied shared files into the versions that use them (${count(copies.length, "file")}).`]
      : []),
  ];
}

function init(argv: InitArguments): void {
  const project = projectFrom(argv, true);
  const lines = Transaction.run(dirname(project.configFile), (transaction) => {
    const load = (): Tree => loadTree({ ...project, source: transaction });
    const configLine = writeConfig(transaction, project);
    const tree = load();
    refuseForeign(tree);
    const added = addSchemas(transaction, tree, argv.from);
    return [configLine, ...added, ...lockReleased(transaction, requireProtocols(added.length > 0 ? load() : tree))];
  });
  print(...lines, "Next: `avrolve generate` writes the code, and `avrolve bump <protocol>` starts a change.");
}

export const initCommand: CommandModule<object, InitArguments> = {
  command: "init",
  describe: "Adopt a tree and lock what is released; with no tree, start an example",
  builder: (yargs) =>
    yargs
      .option("from", { ...valued, describe: "A folder of loose .avsc files to adopt" })
      .options(treeOptions)
      .example("$0 init", "Adopt ./protocols")
      .example("$0 init --from schemas", "Make a tree of the .avsc files below ./schemas"),
  handler: init,
};
