import type { CommandModule } from "yargs";
import { describeVersions } from "../tree/load/layout.js";
import { protocolNamed } from "../tree/lookup.js";
import type { Tree } from "../tree/model.js";
import { unlock } from "../tree/release/workflow.js";
import { UsageError } from "../tree/usage-error.js";
import { versionFrom } from "./numbers.js";
import { protocolArgument, type TreeArguments, treeOptions } from "./options.js";
import { print } from "./print.js";
import { editProject } from "./project.js";
import { regenerate } from "./regenerate.js";

type UnlockArguments = TreeArguments & { readonly protocol: string; readonly version?: string | undefined };

/** The protocol's folder may be gone: taking it out of the lock is then the last step of removing it. */
function versionsToUnlock(tree: Tree, { protocol, version: from }: UnlockArguments): number[] {
  const locked = [...(tree.lock?.get(protocol)?.keys() ?? [])];
  if (locked.length === 0) throw new UsageError(`${protocolNamed(tree, protocol).name} has no locked version.`);
  const first = from === undefined ? locked.at(-1)! : versionFrom(from);
  if (locked.includes(first)) return locked.filter((version) => version >= first);
  throw new UsageError(`${protocol} v${first} is not locked. The lock holds ${describeVersions(locked)}.`);
}

function run(argv: UnlockArguments): void {
  const lines = editProject(argv, ({ tree, transaction, reload }) => {
    const versions = versionsToUnlock(tree, argv);
    unlock(transaction, tree, argv.protocol, versions[0]!);
    const after = reload();
    const current = after.protocols.find(({ name }) => name === argv.protocol)?.current;
    const writes = current === undefined ? "" : ` Code writes v${current}.`;
    return [`Unlocked ${argv.protocol} ${describeVersions(versions)}.${writes}`, regenerate(transaction, after)];
  });
  print(...lines, "If the release was merged, `avrolve check --base` refuses this; roll back with `avrolve pin`.");
}

export const unlockCommand: CommandModule<object, UnlockArguments> = {
  command: "unlock <protocol> [version]",
  describe: "Take back a release that was never merged, and stage it again",
  builder: (yargs) =>
    yargs
      .positional("protocol", protocolArgument)
      .positional("version", { type: "string", describe: "The lowest version to unlock (default: the highest locked)" })
      .options(treeOptions)
      .example("$0 unlock Order", "Undo the last freeze or promote of Order"),
  handler: run,
};
