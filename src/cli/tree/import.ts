// The `import` command.
import { statSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { isBinaryFile } from "../../data/container/header.js";
import { openContainer } from "../../data/container/read.js";
import { type ImportFile, readImportFile } from "../../data/import/declarations.js";
import { type Imported, importSchema } from "../../data/import/index.js";
import { refuseSourced } from "../../data/import/place.js";
import { CHANGING_SHARED } from "../../data/import/shared-types.js";
import { waiveFlaws } from "../../data/import/waivers.js";
import { peek } from "../../data/input/detect.js";
import { chunksOf } from "../../data/source.js";
import { count } from "../../report/terminal.js";
import { SchemaError } from "../../schema/error.js";
import { isNamed } from "../../schema/model.js";
import { listed } from "../../schema/suggest.js";
import { checkTree, errorsIn } from "../../tree/check/check.js";
import type { Waiver } from "../../tree/config/types.js";
import { disk, ifPresent } from "../../tree/files/disk.js";
import { decodeText } from "../../tree/files/text.js";
import { Transaction } from "../../tree/files/transaction.js";
import { loadTree } from "../../tree/load/load.js";
import { findingOf } from "../../tree/load/schema-files.js";
import { protocolNamed, versionNumbered } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import { UsageError } from "../../tree/usage-error.js";
import { DecodeError } from "../../wire/errors.js";
import { closeInput, inputOf } from "../data/input.js";
import { Failure, refuseOn } from "../failure.js";
import { print } from "../print.js";
import { projectFrom, refuseForeign } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { importCommand } from "./commands.js";

const MAX_PIPED_BYTES = 256 * 1024 * 1024;

interface ImportSource extends ImportFile {
  readonly isPiped: boolean;
}

/** A pipe counts as a file of the working folder, so that is where the types that it lacks are looked for. */
async function readPipe(file: string | undefined): Promise<ImportFile> {
  const { source, name } = inputOf(file);
  const path = resolve(name.replace(/^.*\//, "pipe "));
  const { head, whole } = await peek(source);
  if (head.length === 0) throw new UsageError(`Nothing came from ${name}. Name a file, or pipe a schema in.`);
  if (isBinaryFile(head)) {
    const { header, close } = await openContainer(whole, { name });
    await close();
    return { path, text: header.schemaText, isContainer: true };
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunksOf(whole)) {
    size += chunk.length;
    if (size > MAX_PIPED_BYTES) throw new UsageError(`${name} passes the limit of ${MAX_PIPED_BYTES} bytes.`);
    chunks.push(chunk);
  }
  return { path, text: decodeText(Buffer.concat(chunks), name), isContainer: false };
}

async function readImportSource(file: string | undefined): Promise<ImportSource> {
  if (file !== undefined && file !== "-") {
    const stats = ifPresent(() => statSync(file));
    if (!stats?.isFIFO() && !stats?.isSocket()) return { ...(await readImportFile(file)), isPiped: false };
  }
  return { ...(await readPipe(file).finally(closeInput)), isPiped: true };
}

function nextSteps(tree: Tree, { protocol: name, version, outcome }: Imported, replace: boolean): string[] {
  if (outcome === "present" || outcome === "unchanged") return [];
  if (outcome === "updated") return ["Next: `avrolve generate` brings them into the code."];
  const protocol = protocolNamed(tree, name);
  const findings = checkTree({ ...tree, protocols: [protocol] });
  const errors = errorsIn(findings).filter(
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
    case "unchanged":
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

/** Says what the import chose, and what it left alone. */
function notes({ display }: Tree, imported: Imported): string[] {
  const {
    repeats,
    renamedFrom,
    lookalikes = [],
    isFromList,
    leftOut,
    borrowed,
    outdated,
    sharedDefinitions,
  } = imported;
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
    ...sharedDefinitions.map(({ fullName, file, differs }) =>
      differs
        ? `Its ${fullName} differs from the shared one in ${display(file)}, which stays as it is.`
        : `${fullName} is also a shared type, in ${display(file)}, which is what other protocols use.`,
    ),
    sharedDefinitions.length > 0 && CHANGING_SHARED,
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

export async function runImport(argv: ArgumentsOf<typeof importCommand>): Promise<void> {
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
