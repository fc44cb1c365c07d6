import type { CommandModule } from "yargs";
import { diffSchemas } from "../compat/diff.js";
import { setPin } from "../tree/config/edit.js";
import { describeVersions } from "../tree/load/layout.js";
import { protocolNamed, versionNumbered } from "../tree/lookup.js";
import type { Protocol } from "../tree/model.js";
import { type GeneratedBuild, generatedBuild } from "../tree/release/build.js";
import { UsageError } from "../tree/usage-error.js";
import { valueTypeNotes } from "./build-notes.js";
import { versionFrom } from "./numbers.js";
import { protocolArgument, type TreeArguments, treeOptions } from "./options.js";
import { print, tell } from "./print.js";
import { editProject } from "./project.js";
import { regenerate } from "./regenerate.js";

type PinArguments = TreeArguments & { readonly protocol: string; readonly version: string };

function losses(protocol: Protocol, { valueType }: GeneratedBuild): string[] {
  const before = generatedBuild(protocol)?.valueType;
  if (!before) return [];
  const changes = diffSchemas(valueType.schema, before.schema);
  const dropped = changes.filter(({ kind }) => kind === "field-added").map(({ path }) => `  ${path}`);
  return dropped.length > 0
    ? [`These fields of v${before.version} are dropped, in reading and writing:`, ...dropped]
    : [];
}

function warnings({ name, versions }: Protocol, to: number, build: GeneratedBuild): string[] {
  const later = versions.filter(({ version, released }) => released && version > to);
  const staged = later.filter(({ locked }) => !locked).map(({ version }) => version);
  const unreadable = build.unread.filter((version) => version > to);
  const lines = [];
  if (staged.length > 0) {
    lines.push(
      `warning: The lock lacks ${name} ${describeVersions(staged)}, now staged and no longer read. To read on: avrolve freeze ${name}`,
    );
  }
  if (unreadable.length > 0) {
    const why = build.obstacles.map((obstacle) => `  ${obstacle}`);
    lines.push(`warning: v${to} cannot read all data written with ${describeVersions(unreadable)}.`, ...why);
  }
  return lines;
}

function run(argv: PinArguments): void {
  const { protocol, pinned, generated } = editProject(argv, ({ tree, transaction, reload }) => {
    const protocol = protocolNamed(tree, argv.protocol);
    if (protocol.inPlace) {
      const way = `To let avrolve keep its versions: avrolve promote ${protocol.name}`;
      throw new UsageError(`${protocol.name} is only edited in place, so it has no version to pin. ${way}`);
    }
    const target = versionNumbered(protocol, versionFrom(argv.version));
    if (!target.released) {
      const way = `avrolve promote ${protocol.name} --to ${target.version}`;
      throw new UsageError(`${protocol.name} v${target.version} is staged. To check, lock and write it: ${way}`);
    }
    setPin(transaction, tree, protocol.name, target.version);
    const after = reload();
    return { protocol, pinned: protocolNamed(after, protocol.name), generated: regenerate(transaction, after) };
  });
  const { name, current, versions } = pinned;
  const build = generatedBuild(pinned)!;
  const later = versions.filter(
    ({ version, locked }) => locked && version > current && !build.unread.includes(version),
  );
  const reads = later.length > 0 ? `, and still reads ${describeVersions(later.map(({ version }) => version))}` : "";
  print(
    `Pinned ${name}. Code writes v${current}${reads}.`,
    ...valueTypeNotes(build),
    ...losses(protocol, build),
    generated,
  );
  tell(...warnings(protocol, current, build));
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
