import { join } from "node:path";
import { digestOf } from "../../tree/lock.js";
import { findProtocol } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import type { Transaction } from "../../tree/transaction.js";
import { UsageError } from "../../tree/usage-error.js";
import { highestOf, stageNext } from "../../tree/workflow.js";
import type { Extract } from "./extract.js";

export interface Placement {
  /** "present": the version means the same already, and nothing is written. */
  readonly outcome: "created" | "staged" | "replaced" | "present";
  readonly version: number;
}

/** Puts a schema into the tree as the protocol's first version or its next; with `replace`, over a staged highest. */
export function place(
  transaction: Transaction,
  tree: Tree,
  name: string,
  { schema, text }: Extract,
  replace: boolean,
): Placement {
  const write = (outcome: Placement["outcome"], folder: string, version: number): Placement => {
    transaction.write(join(folder, `${name}.avsc`), text);
    return { outcome, version };
  };
  const protocol = findProtocol(tree, name);
  if (!protocol) {
    if (tree.lock?.get(name)?.size) {
      throw new UsageError(
        `${name} is locked, and its folder is gone. Restore it, or choose another name with --protocol.`,
      );
    }
    return write("created", join(tree.protocolsFolder, name, "v1"), 1);
  }

  const highest = highestOf(protocol);
  const replaced = replace && !highest.released ? highest : undefined;
  const same = protocol.versions.findLast(
    (one) => one !== replaced && one.schema && digestOf(one.schema) === digestOf(schema),
  );
  if (same) return { outcome: "present", version: same.version };
  if (replaced) {
    for (const file of [replaced.file ?? [], replaced.otherFiles].flat()) transaction.remove(file);
    return write("replaced", replaced.folder, replaced.version);
  }
  const version = stageNext(transaction, tree, protocol);
  return write("staged", join(protocol.folder, `v${version}`), version);
}
