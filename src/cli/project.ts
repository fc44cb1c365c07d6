// Finds the project that the options name, and opens it to be read or changed.
import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { findConfig } from "../tree/config/config.js";
import { CONFIG_NAME } from "../tree/config/types.js";
import { disk, ifPresent } from "../tree/files/disk.js";
import { settle, Transaction } from "../tree/files/transaction.js";
import { type LoadOptions, loadTree, type Project } from "../tree/load/load.js";
import { requireProtocols } from "../tree/lookup.js";
import type { Tree } from "../tree/model.js";
import { UsageError } from "../tree/usage-error.js";
import { tell } from "./print.js";
import { levelFrom } from "./values.js";

/** The options that name a project, or override its config. */
export interface TreeArguments {
  readonly config?: string | undefined;
  readonly protocols?: string | undefined;
  readonly out?: string | undefined;
  readonly level?: string | undefined;
}

/** --config names the file, or its folder. */
export function configAt(path: string): string {
  return ifPresent(() => statSync(path))?.isDirectory() ? join(path, CONFIG_NAME) : path;
}

function namedConfig(path: string, mayBeNew: boolean): string {
  const file = configAt(path);
  if (mayBeNew || disk.read(file)) return resolve(file);
  const advice = file.includes("*")
    ? "Let the shell expand the pattern: write it after a space, and without quotes. If you did, it matches nothing."
    : "Check the path, or run `avrolve init` there.";
  throw new UsageError(`There is no config ${file}. ${advice}`);
}

/** Returns the options for `loadTree`. It first waits for any running command, and undoes any interrupted one. */
export function projectFrom({ config, protocols, out, level }: TreeArguments, mayBeNew = false): Project {
  const cwd = process.cwd();
  const configFile = config === undefined ? findConfig(cwd, disk) : namedConfig(config, mayBeNew);
  if (settle(dirname(configFile))) tell("An earlier command was interrupted; its changes have been undone.");
  return { cwd, configFile, overrides: { protocols, out, level: level === undefined ? undefined : levelFrom(level) } };
}

/** Throws a UsageError where the tree is missing or empty. */
export function treeFrom(argv: TreeArguments, options: Pick<LoadOptions, "display" | "source"> = {}): Tree {
  return requireProtocols(loadTree({ ...projectFrom(argv), ...options }));
}

export interface Edit {
  /** The tree as it was before the command. */
  readonly tree: Tree;
  readonly transaction: Transaction;
  /** Loads the tree with the transaction's changes so far. */
  readonly reload: () => Tree;
}

/** Runs a command that changes files. Either all that `plan` puts into the transaction is written, or none of it. */
export function editTree<T>(argv: TreeArguments, plan: (edit: Edit) => T, { mayBeEmpty = false } = {}): T {
  const project = projectFrom(argv);
  return Transaction.run(dirname(project.configFile), (transaction) => {
    const reload = (): Tree => loadTree({ ...project, source: transaction });
    const tree = loadTree(project);
    // The lock may name protocols whose folders are all gone, which `unlock` is there to mend.
    return plan({ tree: mayBeEmpty && tree.lock?.size ? tree : requireProtocols(tree), transaction, reload });
  });
}

/** Works as `editTree` does, but refuses a tree that the config and the lock do not describe. */
export function editProject<T>(argv: TreeArguments, plan: (edit: Edit) => T): T {
  return editTree(argv, (edit) => {
    refuseForeign(edit.tree);
    return plan(edit);
  });
}

export function refuseForeign({ foreign, display, protocolsFolder, configFile }: Tree): void {
  if (!foreign) return;
  throw new UsageError(
    `${display(protocolsFolder)} is not the tree that the pins and the lock in ${display(dirname(configFile))} describe. ` +
      `Give it a config of its own: avrolve init --config <folder>/${CONFIG_NAME} --protocols ${display(protocolsFolder)}`,
  );
}
