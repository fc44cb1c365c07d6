// The `pin` and `unlock` commands, which take a release back.
import { diffSchemas } from "../../compat/diff.js";
import { setPin } from "../../tree/config/edit.js";
import { describeVersions } from "../../tree/load/layout.js";
import { protocolNamed, versionNumbered } from "../../tree/lookup.js";
import type { Protocol, Tree } from "../../tree/model.js";
import { type GeneratedBuild, generatedBuild } from "../../tree/release/build.js";
import { unlock } from "../../tree/release/workflow.js";
import { UsageError } from "../../tree/usage-error.js";
import { print, tell } from "../print.js";
import { type Edit, editProject, editTree, refuseForeign } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import { versionFrom } from "../values.js";
import type { pinCommand, unlockCommand } from "./commands.js";
import { regenerate } from "./generate.js";
import { valueTypeNotes } from "./release.js";

function droppedFieldNotes(protocol: Protocol, { valueType }: GeneratedBuild): string[] {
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

export function runPin(argv: ArgumentsOf<typeof pinCommand>): void {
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
    ...droppedFieldNotes(protocol, build),
    generated,
  );
  tell(...warnings(protocol, current, build));
}

type UnlockArguments = ArgumentsOf<typeof unlockCommand>;

/** The protocol's folder may be gone: taking it out of the lock is then the last step of removing it. */
function versionsToUnlock(tree: Tree, { protocol, version: from }: UnlockArguments): number[] {
  const locked = [...(tree.lock?.get(protocol)?.keys() ?? [])];
  if (locked.length === 0) throw new UsageError(`${protocolNamed(tree, protocol).name} has no locked version.`);
  const first = from === undefined ? locked.at(-1)! : versionFrom(from);
  if (locked.includes(first)) return locked.filter((version) => version >= first);
  throw new UsageError(`${protocol} v${first} is not locked. The lock holds ${describeVersions(locked)}.`);
}

export function runUnlock(argv: UnlockArguments): void {
  const plan = ({ tree, transaction, reload }: Edit): string[] => {
    refuseForeign(tree);
    const versions = versionsToUnlock(tree, argv);
    unlock(transaction, tree, argv.protocol, versions[0]!);
    const after = reload();
    const current = after.protocols.find(({ name }) => name === argv.protocol)?.current;
    const writes = current === undefined ? "" : ` Code writes v${current}.`;
    return [`Unlocked ${argv.protocol} ${describeVersions(versions)}.${writes}`, regenerate(transaction, after)];
  };
  const lines = editTree(argv, plan, { mayBeEmpty: true });
  print(...lines, "If the release was merged, `avrolve check --base` refuses this; roll back with `avrolve pin`.");
}
