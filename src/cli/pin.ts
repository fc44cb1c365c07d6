import type { CommandModule } from "yargs";
import { diffSchemas } from "../compat/diff.js";
import { PairChecker } from "../compat/pair.js";
import { setPin } from "../tree/config-edit.js";
import { describeVersions } from "../tree/layout.js";
import { protocolNamed, validVersions, versionNumbered } from "../tree/lookup.js";
import type { Protocol, Version } from "../tree/model.js";
import { UsageError } from "../tree/usage-error.js";
import { versionFrom } from "./numbers.js";
import { protocolArgument, type TreeArguments, treeOptions } from "./options.js";
import { print, tell } from "./print.js";
import { editProject } from "./project.js";
import { regenerate } from "./regenerate.js";

type PinArguments = TreeArguments & { readonly protocol: string; readonly version: string };

function losses(protocol: Protocol, target: Version): string[] {
  const { schema } = versionNumbered(protocol, protocol.current);
  const changes = schema && target.schema ? diffSchemas(target.schema, schema) : [];
  const dropped = changes.filter(({ kind }) => kind === "field-added").map(({ path }) => `  ${path}`);
  return dropped.length > 0
    ? [`These fields of v${protocol.current} are dropped, in reading and writing:`, ...dropped]
    : [];
}

function warnings({ name, versions, options }: Protocol, { version: to, schema }: Version): string[] {
  const later = versions.filter(({ version, released }) => released && version > to);
  const checker = new PairChecker(options);
  const staged = later.filter(({ locked }) => !locked).map(({ version }) => version);
  const unreadable = validVersions(later.filter(({ locked }) => locked))
    .filter((one) => schema && !checker.canRead(schema, one.schema))
    .map(({ version }) => version);
  const lines = [];
  if (staged.length > 0) {
    lines.push(
      `warning: The lock lacks ${name} ${describeVersions(staged)}, now staged and no longer read. To read on: avrolve freeze ${name}`,
    );
  }
  if (unreadable.length > 0) {
    lines.push(`warning: v${to} cannot read all data written with ${describeVersions(unreadable)}.`);
  }
  return lines;
}

function run(argv: PinArguments): void {
  const { protocol, target, generated } = editProject(argv, ({ tree, transaction, reload }) => {
    const protocol = protocolNamed(tree, argv.protocol);
    const target = versionNumbered(protocol, versionFrom(argv.version));
    if (!target.released) {
      const way = `avrolve promote ${protocol.name} --to ${target.version}`;
      throw new UsageError(`${protocol.name} v${target.version} is staged. To check, lock and write it: ${way}`);
    }
    setPin(transaction, tree, protocol.name, target.version);
    return { protocol, target, generated: regenerate(transaction, reload()) };
  });
  const later = protocol.versions.filter(({ version, locked }) => locked && version > target.version);
  const reads = later.length > 0 ? `, and still reads ${describeVersions(later.map(({ version }) => version))}` : "";
  print(`Pinned ${protocol.name}. Code writes v${target.version}${reads}.`, ...losses(protocol, target), generated);
  tell(...warnings(protocol, target));
}

export const pinCommand: CommandModule<object, PinArguments> = {
  command: "pin <protocol> <version>",
  describe: "Roll back: code writes an older version, and still reads the locked ones",
  builder: (yargs) =>
    yargs
      .positional("protocol", protocolArgument)
      .positional("version", { type: "string", demandOption: true, describe: "The version to write" })
      .options(treeOptions)
      .example("$0 pin Order 1", "Write Order v1 again"),
  handler: run,
};
