import { basename, join } from "node:path";
import type { CommandModule } from "yargs";
import { planGeneration } from "../../codegen/index.js";
import { count } from "../report/terminal.js";
import { checkTree, errorsAmong } from "../tree/check/check.js";
import { unusedConverters } from "../tree/config/converter-imports.js";
import { usableName } from "../tree/load/layout.js";
import { SharedTypes } from "../tree/load/shared-types.js";
import type { Tree } from "../tree/model.js";
import { oncePerCause } from "../tree/sources/attribution.js";
import { UsageError } from "../tree/usage-error.js";
import { type TreeArguments, treeOptions } from "./options.js";
import { print, tell } from "./print.js";
import { editTree, projectFrom, treeFrom } from "./project.js";
import { refuseOn } from "./refusal.js";
import { regenerate } from "./regenerate.js";

type GenerateArguments = TreeArguments & { readonly check?: boolean | undefined; readonly watch?: boolean | undefined };

function requireValid(tree: Tree): void {
  const way = tree.sources?.findings.length
    ? ' To go without an invalid source, list it under "exclude" in the config.'
    : "";
  refuseOn(tree, errorsAmong(tree.findings), `Nothing was generated.${way}`);
}

/** Without --out, another tree's code would replace the project's own. */
function refuseToDisplace(tree: Tree, { out }: TreeArguments): void {
  if (!tree.foreign || out !== undefined) return;
  const { write, remove } = planGeneration(tree);
  if (remove.length === 0 && [...write.keys()].every((file) => !tree.source.read(file))) return;
  throw new UsageError(
    `${tree.display(tree.outFolder)} is for the configured tree's code. Name a folder for this one with --out.`,
  );
}

const UNUSABLE_DEFAULTS = ["default-unfit", "default-too-large"];

/** Compatibility is for `check` to enforce, and to explain. */
function warnBriefly(tree: Tree): void {
  const findings = oncePerCause(tree, checkTree(tree));
  const errors = errorsAmong(findings);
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
  const name = usableName(basename(file).slice(0, -".avsc".length));
  const home = join(tree.protocolsFolder, name, "v1", `${name}.avsc`);
  const more = others.length > 0 ? ` The same goes for ${count(others.length, "other file")} there.` : "";
  tell(
    `note: No protocol uses ${tree.display(file)}, so it gets no code: the tree's root is for shared types. To make it a protocol, move it to ${tree.display(home)}.${more}`,
  );
}

function generate(argv: TreeArguments): void {
  const { tree, line } = editTree(argv, ({ tree, transaction }) => {
    requireValid(tree);
    refuseToDisplace(tree, argv);
    return { tree, line: regenerate(transaction, tree) };
  });
  warnBriefly(tree);
  noteUnusedRecords(tree);
  print(line);
}

function verify(argv: TreeArguments): void {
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

async function run(argv: GenerateArguments): Promise<void> {
  if (argv.check && argv.watch) throw new UsageError("--check writes nothing, so it does not go with --watch.");
  if (argv.check) verify(argv);
  else if (!argv.watch) generate(argv);
  else {
    const { watchProject } = await import("./watch.js");
    await watchProject(projectFrom(argv), () => {
      generate(argv);
    });
  }
}

export const generateCommand: CommandModule<object, GenerateArguments> = {
  command: "generate",
  describe: "Write TypeScript types and codecs for the released versions",
  builder: (yargs) =>
    yargs
      .option("check", { type: "boolean", describe: "Write nothing, and fail if the code is stale" })
      .option("watch", {
        type: "boolean",
        describe: "Generate again whenever a schema, the config or the lock changes",
      })
      .options(treeOptions)
      .example("$0 generate --check", "In CI: fail if someone forgot to generate"),
  handler: run,
};
