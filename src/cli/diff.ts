import type { CommandModule } from "yargs";
import { type Change, diffSchemas } from "../compat/diff.js";
import { PairChecker } from "../compat/pair.js";
import { count } from "../report/count.js";
import { safeJson } from "../report/terminal.js";
import { errorsAmong } from "../tree/check.js";
import { protocolNamed, versionNumbered } from "../tree/lookup.js";
import { versionFrom } from "./numbers.js";
import { formatOption, protocolArgument, type TreeArguments, treeOptions } from "./options.js";
import { print } from "./print.js";
import { treeFrom } from "./project.js";
import { Refusal } from "./refusal.js";

type DiffArguments = TreeArguments & {
  readonly protocol: string;
  readonly from: string;
  readonly to: string;
  readonly format: "text" | "json";
};

function lineOf({ kind, path, description }: Change): string {
  const sign = kind.endsWith("-added") ? "+" : kind.endsWith("-removed") ? "-" : "~";
  return `${sign} ${path ? `${path}: ` : ""}${description}`;
}

function run(argv: DiffArguments): void {
  const tree = treeFrom(argv);
  const protocol = protocolNamed(tree, argv.protocol);
  const { version: from, schema: before } = versionNumbered(protocol, versionFrom(argv.from));
  const { version: to, schema: after } = versionNumbered(protocol, versionFrom(argv.to));
  if (!before || !after) throw new Refusal(tree, errorsAmong(tree.findings), "Only valid versions can be compared.");

  const changes = diffSchemas(before, after);
  const checker = new PairChecker(protocol.options);
  const [backward, forward] = [checker.canRead(after, before), checker.canRead(before, after)];
  if (argv.format === "json") {
    const located = changes.map(({ location, ...change }) => ({ ...change, ...location }));
    print(safeJson({ diffVersion: 1, protocol: protocol.name, from, to, backward, forward, changes: located }));
    return;
  }
  const reading = (reader: number, writer: number, can: boolean): string =>
    `v${reader} ${can ? "reads" : "cannot read all of"} v${writer}'s data`;
  print(
    `${protocol.name} v${from} to v${to}: ${changes.length > 0 ? count(changes.length, "change") : "no change"}`,
    changes.length > 0 ? `${changes.map(lineOf).join("\n")}\n` : "",
    `${reading(to, from, backward)}; ${reading(from, to, forward)}.`,
  );
}

export const diffCommand: CommandModule<object, DiffArguments> = {
  command: "diff <protocol> <from> <to>",
  describe: "List the changes between two versions, by field path",
  builder: (yargs) =>
    yargs
      .positional("protocol", protocolArgument)
      .positional("from", { type: "string", demandOption: true, describe: "A version" })
      .positional("to", { type: "string", demandOption: true, describe: "Another version" })
      .option("format", formatOption)
      .options(treeOptions)
      .hide("out")
      .hide("level")
      .example("$0 diff Order 1 2", "What v2 changes"),
  handler: run,
};
