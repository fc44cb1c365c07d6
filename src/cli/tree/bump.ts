// The `bump` command.
import { basename } from "node:path";
import { digestOf } from "../../tree/lock/lock.js";
import { protocolsNamed } from "../../tree/lookup.js";
import { bump, highestOf } from "../../tree/release/workflow.js";
import { print } from "../print.js";
import { editProject } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { bumpCommand } from "./commands.js";

export function runBump(argv: ArgumentsOf<typeof bumpCommand>): void {
  const lines = editProject(argv, ({ tree, transaction }) =>
    protocolsNamed(tree, argv.protocol).flatMap((protocol) => {
      const { name, current } = protocol;
      const highest = highestOf(protocol);
      const { version, file, leftOut } = bump(transaction, tree, protocol);
      const isEdited =
        highest.locked && highest.schema && digestOf(highest.schema) !== tree.lock?.get(name)?.get(highest.version);
      return [
        `Staged ${name} v${version}, a copy of v${highest.version}. Code still writes v${current}.`,
        ...leftOut.map((copy) => `Left out ${basename(copy)}: v${version} follows the shared types.`),
        ...(highest.released ? [] : [`v${highest.version} is still staged too, and could be edited in place.`]),
        ...(isEdited
          ? [
              `v${highest.version} was edited after it was locked. v${version} has that edit, so undo it in v${highest.version}.`,
            ]
          : []),
        `Next: edit ${tree.display(file)}, and run \`avrolve check\`.`,
      ];
    }),
  );
  print(...lines);
}
