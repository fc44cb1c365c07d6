// The `diff` command.
import { readFileSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { diffSchemas } from "../../compat/diff.js";
import { PairChecker } from "../../compat/pair/checker.js";
import { count, safeJson } from "../../report/terminal.js";
import { errorsIn } from "../../tree/check/check.js";
import { disk, ifPresent, pathFrom, type Source } from "../../tree/files/disk.js";
import { protocolNamed, versionNumbered } from "../../tree/lookup.js";
import { diffTypes, type ListedChange, pairFiles, type SchemaDiff } from "../../tree/sources/file-pair.js";
import { UsageError } from "../../tree/usage-error.js";
import { Refusal, refuseOn } from "../failure.js";
import { print } from "../print.js";
import { treeFrom } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import { versionFrom, versionIn } from "../values.js";
import type { diffCommand } from "./commands.js";

type DiffArguments = ArgumentsOf<typeof diffCommand>;

interface Difference extends SchemaDiff {
  /** Each side is a version's number or a file's name. */
  readonly from: number | string;
  readonly to: number | string;
}

function ofVersions(argv: DiffArguments, last: string): Difference {
  const tree = treeFrom(argv);
  const protocol = protocolNamed(tree, argv.protocol);
  const { version: from, schema: before } = versionNumbered(protocol, versionFrom(argv.from));
  const { version: to, schema: after } = versionNumbered(protocol, versionFrom(last));
  if (!before || !after) throw new Refusal(tree, errorsIn(tree.findings), "Only valid versions can be compared.");
  const checker = new PairChecker(protocol.options);
  const [backward, forward] = [checker.canRead(after, before), checker.canRead(before, after)];
  return { protocol: protocol.name, from, to, backward, forward, changes: diffSchemas(before, after) };
}

/** Reads a file or a pipe, such as <(git show main:order.avsc). */
function contentOf(file: string): Uint8Array {
  const stats = ifPresent(() => statSync(file));
  if (!stats) throw new UsageError(`There is no file ${file}. diff takes two files, or a protocol and two versions.`);
  if (stats.isDirectory())
    throw new UsageError(`${file} is a folder. Name a file, or run \`avrolve check ${file} --base REF\`.`);
  return disk.read(file) ?? readFileSync(file);
}

function ofFiles(from: string, to: string): Difference {
  const given = new Map([from, to].map((file) => [resolve(file), contentOf(file)]));
  const source: Source = { list: (folder) => disk.list(folder), read: (file) => given.get(file) ?? disk.read(file) };
  const { findings, types } = pairFiles(source, (path) => pathFrom(process.cwd(), path), resolve(from), resolve(to));
  refuseOn({ source, protocols: [] }, findings, "Only valid schemas can be compared.");
  const { protocol, ...difference } = diffTypes(types);
  return { protocol, from, to, ...difference };
}

function lineOf({ kind, path, description }: ListedChange): string {
  const sign = kind.endsWith("-added") ? "+" : kind.endsWith("-removed") ? "-" : "~";
  return `${sign} ${path ? `${path}: ` : ""}${description}`;
}

export function runDiff(argv: DiffArguments): void {
  if (argv.to === undefined && versionIn(argv.from) !== undefined && !disk.read(argv.from)) {
    throw new UsageError(`A second version is missing: avrolve diff ${argv.protocol} ${argv.from} VERSION`);
  }
  const difference = argv.to === undefined ? ofFiles(argv.protocol, argv.from) : ofVersions(argv, argv.to);
  const { protocol, backward, forward, changes } = difference;
  if (argv.format === "json") {
    const located = changes.map(({ location, ...change }) => ({ ...change, ...location }));
    print(safeJson({ diffVersion: 1, ...difference, changes: located }));
    return;
  }
  const [from, to] = [difference.from, difference.to].map((side) => (typeof side === "number" ? `v${side}` : side)) as [
    string,
    string,
  ];
  const reading = (reader: string, writer: string, can: boolean): string =>
    `${reader} ${can ? "reads" : "cannot read all of"} ${writer}'s data`;
  print(
    `${argv.to === undefined ? "" : `${protocol} `}${from} to ${to}: ${changes.length > 0 ? count(changes.length, "change") : "no change"}`,
    changes.length > 0 ? `${changes.map(lineOf).join("\n")}\n` : "",
    `${reading(to, from, backward)}; ${reading(from, to, forward)}.`,
  );
}
