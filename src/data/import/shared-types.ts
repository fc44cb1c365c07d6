// An import writes only versions. If the tree's shared files define one of its types too, they stay as they are.
import { stringNode } from "../../schema/json.js";
import { namedTypesOf, type Schema } from "../../schema/model.js";
import { TypeLibrary } from "../../schema/parse/library.js";
import { jsonOf, SchemaFiles, typesDefinedBy } from "../../tree/load/schema-files.js";
import type { Tree } from "../../tree/model.js";
import { hasSameText } from "./print.js";

export const CHANGING_SHARED =
  "To change a shared type, edit or overwrite its file. `avrolve status` then lists the protocols that have an older copy, and `avrolve bump` gives each the change.";

export interface SharedDefinition {
  readonly fullName: string;
  /** The root's file that defines it. */
  readonly file: string;
  /** Whether it is the imported type itself, and not one within that. */
  readonly isOutermost: boolean;
  /** Whether the two differ in meaning, docs or attributes. */
  readonly differs: boolean;
}

/** The imported type if it is a shared one, and the shared types within it that it defines differently. */
export function sharedDefinitionsOf(tree: Tree, schema: Schema): SharedDefinition[] {
  const reader = new SchemaFiles(tree.source, tree.display);
  const files = tree.sharedFiles.map((path) => reader.read(path));
  const library = new TypeLibrary(jsonOf(files));
  const homes = new Map(files.flatMap((file) => typesDefinedBy(file).map((name) => [name, file.path] as const)));
  return namedTypesOf(schema).flatMap((type) => {
    const { fullName, location } = type;
    const file = homes.get(fullName);
    if (file === undefined) return [];
    const twin = reader.parse(stringNode(fullName, location), library, files);
    const differs = !twin || !hasSameText(twin, type);
    return differs || type === schema ? [{ fullName, file, isOutermost: type === schema, differs }] : [];
  });
}
