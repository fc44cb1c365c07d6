// Finds the project that the flags name, to read or to change.
import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { type Level, LEVELS } from "../compat/level.js";
import { suggestOrList } from "../schema/suggest.js";
import { CONFIG_NAME, findConfig } from "../tree/config/config.js";
import { disk, ifPresent } from "../tree/files/disk.js";
import { settle, Transaction } from "../tree/files/transaction.js";
import { type LoadOptions, loadTree } from "../tree/load/load.js";
import { requireProtocols } from "../tree/lookup.js";
import type { Tree } from "../tree/model.js";
import { UsageError } from "../tree/usage-error.js";
import type { TreeArguments } from "./options.js";
import { tell } from "./print.js";

export function levelFrom(text: string): Level {
  const level = text.toUpperCase().replaceAll("-", "_");
  if (Object.hasOwn(LEVELS, level)) return level as Level;
  throw new UsageError(`There is no level ${JSON.stringify(text)}. ${suggestOrList(level, Object.keys(LEVELS))}`);
}

/** --config names the file, or its folder. */
export function configAt(path: string): string {
  return ifPresent(() => statSync(path))?.isDirectory() ? join(path, CONFIG_NAME) : path;
}

function namedConfig(path: string, mayBeNew: boolean): string {
  const file = configAt(path);
  if (mayBeNew || disk.read(file)) return resolve(file);
  throw new UsageError(`There is no config ${file}. Check the path, or run \`avrolve init\` there.`);
}

export interface Project extends LoadOptions {
  readonly configFile: string;
}

/** What to pass to `loadTree`, once no other command's work is under way or left half done. */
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

interface Edit {
  /** As it was before the command. */
  readonly tree: Tree;
  readonly transaction: Transaction;
  /** The tree with the transaction's changes so far. */
  readonly reload: () => Tree;
}

/** For a command that changes files: all that `plan` puts into the transaction happens, or none of it. */
export function editTree<T>(argv: TreeArguments, plan: (edit: Edit) => T): T {
  const project = projectFrom(argv);
  return Transaction.run(dirname(project.configFile), (transaction) => {
    const reload = (): Tree => loadTree({ ...project, source: transaction });
    return plan({ tree: requireProtocols(loadTree(project)), transaction, reload });
  });
}

/** As `editTree`, for a command that changes the config or the lock. */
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
