import { join } from "node:path";
import { parseJson } from "../../schema/json.js";
import { checkedDigest } from "../../schema/meaning.js";
import { namedTypesOf, type Schema } from "../../schema/model.js";
import { schemaFromJson } from "../../schema/parse/parse.js";
import { schemaText } from "../../schema/print.js";
import type { Transaction } from "../../tree/files/transaction.js";
import { findProtocol } from "../../tree/lookup.js";
import type { Tree, Version } from "../../tree/model.js";
import { highestOf, requireRoomForVersions, stageNext } from "../../tree/release/workflow.js";
import { UsageError } from "../../tree/usage-error.js";
import { type Extract, libraryOf } from "./extract.js";
import { hasSameText } from "./print.js";

export interface Placement {
  /**
   * Where the highest version has the schema's meaning, it is "updated" with its docs and attributes, or has those too
   * and is "present", or is "unchanged" because the schema was stripped of them. The last two write nothing.
   */
  readonly outcome: "created" | "staged" | "replaced" | "updated" | "present" | "unchanged";
  readonly version: number;
  /** The earlier version whose meaning the new one goes back to. */
  readonly repeats?: number | undefined;
}

export interface PlaceOptions {
  /** Whether to overwrite the highest version, if it is staged. */
  readonly replace: boolean;
  readonly isContainer: boolean;
}

const hasDocs = (schema: Schema): boolean => schemaText(schema) !== schemaText(schema, { docs: false });

/** The next version of a protocol that is edited in place is its source, and the folders hold only snapshots of that. */
export function refuseSourced(tree: Tree, name: string): void {
  const source = findProtocol(tree, name)?.source;
  if (!source) return;
  throw new UsageError(
    `${name} is edited in place, in ${tree.display(source.type.path)}, which is among the config's sources. ` +
      "Nothing was changed.\nMake the change in that file, and run `avrolve check`.",
  );
}

/**
 * Rewrites a version's docs and attributes. Its meaning stays, so it may be a locked one, which must then stay
 * independent of the shared files.
 */
function update(transaction: Transaction, tree: Tree, version: Version, { textWithin }: Extract): void {
  const shared = version.locked ? undefined : libraryOf(tree, tree.sharedFiles);
  const library = libraryOf(tree, version.otherFiles, shared);
  const text = textWithin(library);
  transaction.write(version.file!, text);
  const filesOf = (schema: Schema): (string | undefined)[] => namedTypesOf(schema).map(({ location }) => location.file);
  const [before, after] = [version.schema!, schemaFromJson(parseJson(text, undefined), library)].map(filesOf);
  for (const file of version.otherFiles) {
    if (before!.includes(tree.display(file)) && !after!.includes(tree.display(file))) transaction.remove(file);
  }
}

/** Puts a schema into the tree so that it is the protocol's highest version. */
export function place(
  transaction: Transaction,
  tree: Tree,
  name: string,
  extract: Extract,
  { replace, isContainer }: PlaceOptions,
): Placement {
  const { schema, textWithin } = extract;
  const write = (folder: string): void => {
    transaction.write(join(folder, `${name}.avsc`), textWithin(libraryOf(tree, tree.sharedFiles)));
  };
  refuseSourced(tree, name);
  const protocol = findProtocol(tree, name);
  if (!protocol) {
    requireRoomForVersions(tree);
    if (tree.lock?.get(name)?.size) {
      throw new UsageError(
        `${name} is locked, and its folder is gone. Restore it, or choose another name with --protocol.`,
      );
    }
    write(join(tree.protocolsFolder, name, "v1"));
    return { outcome: "created", version: 1 };
  }

  const digest = checkedDigest(schema);
  const highest = highestOf(protocol);
  const repeats = protocol.versions.findLast((one) => one.schema && checkedDigest(one.schema) === digest)?.version;
  if (repeats === highest.version) {
    if (hasSameText(highest.schema!, schema)) return { outcome: "present", version: repeats };
    // Many writers leave the docs out of a container's header, which is no edit of them.
    const isStripped = isContainer && !hasDocs(schema) && hasDocs(highest.schema!);
    if (isStripped && !replace) return { outcome: "unchanged", version: repeats };
    update(transaction, tree, highest, extract);
    return { outcome: "updated", version: repeats };
  }
  if (replace && !highest.released) {
    for (const file of [highest.file ?? [], highest.otherFiles].flat()) transaction.remove(file);
    write(highest.folder);
    return { outcome: "replaced", version: highest.version, repeats };
  }
  const version = stageNext(transaction, tree, protocol);
  write(join(protocol.folder, `v${version}`));
  return { outcome: "staged", version, repeats };
}
