// The `generate` command. The commands that change what is released generate through it too.
import { basename, join } from "node:path";
import { planGeneration } from "../../../codegen/index.js";
import { count } from "../../report/terminal.js";
import { checkTree, errorsIn } from "../../tree/check/check.js";
import { unusedConverters } from "../../tree/config/converter-imports.js";
import type { Transaction } from "../../tree/files/transaction.js";
import { asProtocolName } from "../../tree/load/layout.js";
import { SharedTypes } from "../../tree/load/shared-types.js";
import type { Tree } from "../../tree/model.js";
import { blockingErrors } from "../../tree/release/workflow.js";
import { oncePerCause } from "../../tree/sources/attribution.js";
import { UsageError } from "../../tree/usage-error.js";
import { refuseOn } from "../failure.js";
import { print, tell } from "../print.js";
import { editTree, projectFrom, type TreeArguments, treeFrom } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { generateCommand } from "./commands.js";

/** Adds the generated code to the transaction, and returns a line that says so. */
export function regenerate(transaction: Transaction, tree: Tree): string {
  refuseOn(tree, blockingErrors(tree, tree.findings));
  const { write, remove } = planGeneration(tree);
  for (const [file, text] of write) transaction.write(file, text);
  for (const file of remove) transaction.remove(file);
  const out = tree.display(tree.outFolder);
  if (write.size + remove.length === 0) return `${out} is up to date.`;
  const removed = remove.length > 0 ? `, and removed ${remove.length}` : "";
  return `Wrote ${count(write.size, "file")} in ${out}${removed}.`;
}

function requireValid(tree: Tree): void {
  const way = tree.sources?.findings.length
    ? ' To go without an invalid source, list it under "exclude" in the config.'
    : "";
  refuseOn(tree, errorsIn(tree.findings), `Nothing was generated.${way}`);
}

/** Without --out, another tree's code would replace the project's own. */
function refuseOverwritingCode(tree: Tree, { out }: TreeArguments): void {
  if (!tree.foreign || out !== undefined) return;
  const { write, remove } = planGeneration(tree);
  if (remove.length === 0 && [...write.keys()].every((file) => !tree.source.read(file))) return;
  throw new UsageError(
    `${tree.display(tree.outFolder)} is for the configured tree's code. Name a folder for this one with --out.`,
  );
}

const UNUSABLE_DEFAULTS = ["default-unfit", "default-too-large"];

/** Warns of errors in one line, and leaves it to `check` to enforce and explain them. */
function warnBriefly(tree: Tree): void {
  const findings = oncePerCause(tree, checkTree(tree));
  const errors = errorsIn(findings);
  const unusable = findings.filter(({ rule, severity }) => UNUSABLE_DEFAULTS.includes(rule) && severity === "warning");
  for (const { file, line, message } of unusable) tell(`warning: ${file}:${line}: ${message}`);
  for (const message of unusedConverters(tree)) tell(`warning: ${tree.display(tree.configFile)}: ${message}`);
  if (errors.length === 0) return;
  const where = [...new Set(errors.map(({ protocol }) => protocol ?? "the tree"))].join(", ");
  tell(`warning: \`avrolve check\` fails, with ${count(errors.length, "error")} in ${where}.`);
}

/** Someone who puts a schema at the tree's root may expect code from it. */
function noteUnusedRecords(tree: Tree): void {
  const [file, ...others] = tree.config.rules?.["stray-schema"] === "off" ? [] : new SharedTypes(tree).unusedRecords();
  if (file === undefined) return;
  const name = asProtocolName(basename(file).slice(0, -".avsc".length));
  const home = join(tree.protocolsFolder, name, "v1", `${name}.avsc`);
  const more = others.length > 0 ? ` The same goes for ${count(others.length, "other file")} there.` : "";
  tell(
    `note: No protocol uses ${tree.display(file)}, so it gets no code: the tree's root is for shared types. To make it a protocol, move it to ${tree.display(home)}.${more}`,
  );
}

function generate(argv: TreeArguments): void {
  const { tree, line } = editTree(argv, ({ tree, transaction }) => {
    requireValid(tree);
    refuseOverwritingCode(tree, argv);
    return { tree, line: regenerate(transaction, tree) };
  });
  warnBriefly(tree);
  noteUnusedRecords(tree);
  print(line);
}

function checkUpToDate(argv: TreeArguments): void {
  const tree = treeFrom(argv);
  requireValid(tree);
  const { write, remove } = planGeneration(tree);
  const stale = [
    ...Array.from(write.keys(), (file) => `${tree.display(file)} is ${tree.source.read(file) ? "stale" : "missing"}.`),
    ...remove.map((file) => `${tree.display(file)} is no longer needed.`),
  ];
  if (stale.length === 0) print(`${tree.display(tree.outFolder)} is up to date.`);
  else {
    print(...stale);
    tell("The generated code is stale. Run `avrolve generate`.");
    process.exitCode = 1;
  }
}

export async function runGenerate(argv: ArgumentsOf<typeof generateCommand>): Promise<void> {
  if (argv.check && argv.watch) throw new UsageError("--check writes nothing, so it does not go with --watch.");
  if (argv.check) checkUpToDate(argv);
  else if (!argv.watch) generate(argv);
  else {
    const { watchProject } = await import("./watch.js");
    await watchProject(projectFrom(argv), () => {
      generate(argv);
    });
  }
}
