import { dirname } from "node:path";
import type { CommandModule } from "yargs";
import type { Imported, ImportOptions } from "../data/import/index.js";
import { CHANGING_SHARED } from "../data/import/shared-twins.js";
import { count } from "../report/count.js";
import { SchemaError } from "../schema/error.js";
import { isNamed } from "../schema/model.js";
import { checkTree, errorsAmong } from "../tree/check.js";
import { disk } from "../tree/disk.js";
import { loadTree } from "../tree/load.js";
import { protocolNamed, versionNumbered } from "../tree/lookup.js";
import type { Tree } from "../tree/model.js";
import { findingOf } from "../tree/schema-files.js";
import { Transaction } from "../tree/transaction.js";
import { UsageError } from "../tree/usage-error.js";
import { DecodeError } from "../wire/errors.js";
import { Failure } from "./failure.js";
import { type TreeArguments, treeOptions, valued } from "./options.js";
import { print } from "./print.js";
import { projectFrom, refuseForeign } from "./project.js";
import { refuseOn } from "./refusal.js";

interface ImportArguments extends TreeArguments, Omit<ImportOptions, "name"> {
  readonly file: string | undefined;
  readonly protocol: string | undefined;
}

function nextSteps(tree: Tree, { protocol: name, version, outcome }: Imported): string[] {
  if (outcome === "created") {
    const lock = tree.lock ? `\`avrolve promote ${name}\`` : "`avrolve init`";
    return [`Next: \`avrolve generate\` writes the code, and ${lock} locks the version.`];
  }
  const protocol = protocolNamed(tree, name);
  const findings = checkTree({ ...tree, protocols: [protocol] });
  const errors = errorsAmong(findings).filter((one) => one.protocol === name && one.version === version);
  const before = protocol.versions.at(-2);
  return [
    `It is staged: code still writes v${protocol.current}.`,
    ...(outcome === "staged" && before?.released === false
      ? [`v${before.version} is still staged too. To import over a staged version, pass --replace.`]
      : []),
    errors.length > 0
      ? `Next: \`avrolve check\` shows its ${count(errors.length, "error")}. Mend the source, and import it with --replace.`
      : `Next: \`avrolve check\`, then \`avrolve freeze ${name}\` to read it or \`avrolve promote ${name}\` to write it.`,
  ];
}

function sharedTypeNotes({ display }: Tree, { twins }: Imported): string[] {
  const notes = twins.map(({ fullName, file, differs }) =>
    differs
      ? `Its ${fullName} differs from the shared one in ${display(file)}, which stays as it is.`
      : `${fullName} is also a shared type, in ${display(file)}, which is what other protocols use.`,
  );
  return notes.length > 0 ? [...notes, CHANGING_SHARED] : [];
}

/** `tree` has the version in it. */
function account(tree: Tree, imported: Imported): string[] {
  const { protocol, version, outcome, type, isList, leftOut } = imported;
  if (outcome === "present")
    return [`${type} is ${protocol} v${version} already, docs and layout aside. Nothing was changed.`];
  const file = tree.display(versionNumbered(protocolNamed(tree, protocol), version).file!);
  const others = leftOut.slice(0, 20).join(", ") + (leftOut.length > 20 ? ", …" : "");
  return [
    `Imported ${type} ${outcome === "replaced" ? "over" : "as"} ${protocol} v${version}, in ${file}.`,
    ...(isList ? ["The file is a union of its types. To import one of them alone, pass --type."] : []),
    ...(others ? [`Left out ${others}, which it does not use.`] : []),
    ...sharedTypeNotes(tree, imported),
    ...nextSteps(tree, imported),
  ];
}

/** A type with no name is called after its file, and a pipe has no name to give. */
function requireOwnName(tree: Tree, { protocol, version, type }: Imported): void {
  const { schema } = versionNumbered(protocolNamed(tree, protocol), version);
  if (schema && isNamed(schema)) return;
  throw new UsageError(`The type, ${type}, has no name. Give the protocol one with --protocol.`);
}

async function run(argv: ImportArguments): Promise<void> {
  const { importSchema } = await import("../data/import/index.js");
  const { readImportSource } = await import("./import-source.js");
  const project = projectFrom(argv);
  try {
    const file = await readImportSource(argv.file);
    const lines = Transaction.run(dirname(project.configFile), (transaction) => {
      const tree = loadTree(project);
      refuseForeign(tree);
      const imported = importSchema(transaction, tree, file, { ...argv, name: argv.protocol });
      const after = loadTree({ ...project, source: transaction });
      if (file.isPiped && argv.protocol === undefined) requireOwnName(after, imported);
      return account(after, imported);
    });
    print(...lines);
  } catch (error) {
    if (error instanceof DecodeError) throw new Failure(error.message);
    if (!(error instanceof SchemaError)) throw error;
    const findings = error.problems.map((problem) => findingOf(problem));
    refuseOn({ source: disk, protocols: [] }, findings);
  }
}

export const importCommand: CommandModule<object, ImportArguments> = {
  command: "import [file]",
  describe: "Bring a schema into the tree, as a new protocol or a staged next version",
  builder: (yargs) =>
    yargs
      .positional("file", {
        type: "string",
        describe: "An .avsc, .avpr or .avdl file, or a container (default, or -: standard input)",
      })
      .options({
        type: { ...valued, describe: "Which of the file's types (default: the outermost)" },
        protocol: { ...valued, alias: "p", describe: "The protocol, new or not (default: by the type's name)" },
        replace: { type: "boolean", describe: "Overwrite the highest version, if it is staged" },
      })
      .options(treeOptions)
      .hide("out")
      .example("$0 import order.avsc", "Add Order v1, or stage Order's next version")
      .example("$0 import shop.avdl --type Invoice", "Take one type of an IDL file, with those that it uses")
      .example("$0 import events.avro -p Event", "Take a container's schema")
      .example("curl -s localhost:8081/subjects/orders-value/versions/1/schema | $0 import", "Take one from a pipe"),
  handler: run,
};
