import { dirname } from "node:path";
import type { CommandModule } from "yargs";
import type { Imported, ImportOptions } from "../data/import/index.js";
import { CHANGING_SHARED } from "../data/import/shared-twins.js";
import { count } from "../report/terminal.js";
import { SchemaError } from "../schema/error.js";
import { isNamed } from "../schema/model.js";
import { listed } from "../schema/suggest.js";
import { checkTree, errorsAmong } from "../tree/check/check.js";
import type { Waiver } from "../tree/config/types.js";
import { disk } from "../tree/files/disk.js";
import { Transaction } from "../tree/files/transaction.js";
import { loadTree } from "../tree/load/load.js";
import { findingOf } from "../tree/load/schema-files.js";
import { protocolNamed, versionNumbered } from "../tree/lookup.js";
import type { Tree } from "../tree/model.js";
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

function nextSteps(tree: Tree, { protocol: name, version, outcome }: Imported, replace: boolean): string[] {
  if (outcome === "present" || outcome === "kept") return [];
  if (outcome === "updated") return ["Next: `avrolve generate` brings them into the code."];
  const protocol = protocolNamed(tree, name);
  const findings = checkTree({ ...tree, protocols: [protocol] });
  const errors = errorsAmong(findings).filter(
    (one) => one.protocol === name && one.version === version && one.rule !== "released-version-unlocked",
  );
  const seeErrors = `Next: \`avrolve check\` shows its ${count(errors.length, "error")}.`;
  if (outcome === "created") {
    const lock = tree.lock ? `\`avrolve promote ${name}\`` : "`avrolve init`";
    return [
      errors.length > 0 ? seeErrors : `Next: \`avrolve generate\` writes the code, and ${lock} locks the version.`,
    ];
  }
  const before = outcome === "staged" ? protocol.versions.at(-2) : undefined;
  return [
    `It is staged: code still writes v${protocol.current}.`,
    ...(before?.released === false
      ? [`v${before.version} is still staged too. To import over a staged version, pass --replace.`]
      : []),
    ...(before && replace ? [`v${before.version} is released, so it was not replaced.`] : []),
    errors.length > 0
      ? `${seeErrors} Mend the source, and import it with --replace.`
      : `Next: \`avrolve check\`, then \`avrolve freeze ${name}\` to read it or \`avrolve promote ${name}\` to write it.`,
  ];
}

function headline(tree: Tree, { protocol, version, outcome, type }: Imported): string {
  const target = `${protocol} v${version}`;
  const file = tree.display(versionNumbered(protocolNamed(tree, protocol), version).file!);
  switch (outcome) {
    case "present":
      return `${type} is ${target} already. Nothing was changed.`;
    case "kept":
      return `${type} is ${target} already, without its docs. Nothing was changed; to drop them, pass --replace.`;
    case "updated":
      return `Updated the docs and attributes of ${target}, in ${file}. Its meaning is the same.`;
    case "replaced":
      return `Imported ${type} over ${target}, in ${file}.`;
    case "created":
    case "staged":
      return `Imported ${type} as ${target}, in ${file}.`;
  }
}

/** What the import chose, and what it left alone. */
function notes({ display }: Tree, imported: Imported): string[] {
  const { repeats, renamedFrom, lookalikes = [], isFromList, leftOut, borrowed, outdated, twins } = imported;
  return [
    repeats !== undefined && `It goes back to the meaning of v${repeats}.`,
    renamedFrom !== undefined &&
      `By its file's name and its content, it is ${renamedFrom} renamed. If it is another type, delete the version and pass a new name with --protocol.`,
    lookalikes.length > 0 &&
      `It is a new protocol, although it looks like ${listed(lookalikes)}, whose source is still there.`,
    isFromList && "The file lists its types. If each message is their union, pass --union instead.",
    leftOut.length > 0 && `Left out ${listed(leftOut)}, which it does not use.`,
    borrowed.length > 0 &&
      `It takes ${listed(borrowed)} from the tree's shared types, since the source has no definition.`,
    ...outdated.map(
      ({ protocol, fullName }) =>
        `Its ${fullName} differs from the protocol ${protocol}, which stays as it is. To stage that too, pass --type ${fullName}.`,
    ),
    ...twins.map(({ fullName, file, differs }) =>
      differs
        ? `Its ${fullName} differs from the shared one in ${display(file)}, which stays as it is.`
        : `${fullName} is also a shared type, in ${display(file)}, which is what other protocols use.`,
    ),
    twins.length > 0 && CHANGING_SHARED,
  ].filter((note) => note !== false);
}

function waiverNotes({ display, configFile }: Tree, waivers: readonly Waiver[]): string[] {
  if (waivers.length === 0) return [];
  const flaws = waivers.map(({ rule, path }) => (path === "" ? rule : `${rule} at ${path}`));
  return [`The schema is in use as it is, so ${display(configFile)} now waives ${listed(flaws)}.`];
}

/** A type with no name is called after its file, and a pipe has no name to give. */
function requireOwnName(tree: Tree, { protocol, version, type }: Imported): void {
  const { schema } = versionNumbered(protocolNamed(tree, protocol), version);
  if (schema && isNamed(schema)) return;
  throw new UsageError(`The type, ${type}, has no name. Give the protocol one with --protocol.`);
}

async function run(argv: ImportArguments): Promise<void> {
  const { importSchema } = await import("../data/import/index.js");
  const { refuseSourced } = await import("../data/import/place.js");
  const { waiveFlaws } = await import("../data/import/waivers.js");
  const { readImportSource } = await import("./import-source.js");
  const project = projectFrom(argv);
  try {
    const file = await readImportSource(argv.file);
    const lines = Transaction.run(dirname(project.configFile), (transaction) => {
      const tree = loadTree(project);
      refuseForeign(tree);
      const imported = importSchema(transaction, tree, file, { ...argv, name: argv.protocol });
      const after = loadTree({ ...project, source: transaction });
      // A source claims new version folders that hold its type, whatever their name.
      refuseSourced(after, imported.protocol);
      if (file.isPiped && argv.protocol === undefined) requireOwnName(after, imported);
      const waivers = waiveFlaws(transaction, after, imported, file.path);
      const final = waivers.length > 0 ? loadTree({ ...project, source: transaction }) : after;
      return [
        headline(final, imported),
        ...notes(final, imported),
        ...waiverNotes(final, waivers),
        ...nextSteps(final, imported, argv.replace ?? false),
      ];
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
        union: { type: "boolean", conflicts: "type", describe: "Take a file that lists types as their union" },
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
