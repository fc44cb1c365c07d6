// From a file's declarations to one schema, and to the text that means it within the tree.
import { nameAnonymousTypes } from "../../schema/anonymous.js";
import { invalid, SchemaError } from "../../schema/error.js";
import { isBlank, isIdl } from "../../schema/idl/parse.js";
import { type Json, parseJson } from "../../schema/json.js";
import { TypeLibrary } from "../../schema/library.js";
import { namedTypesOf, type Schema } from "../../schema/model.js";
import { schemaFromJson } from "../../schema/parse.js";
import { DEFINE_IT } from "../../schema/unknown-type.js";
import { digestOf } from "../../tree/lock.js";
import type { Tree } from "../../tree/model.js";
import { jsonOf, SchemaFiles } from "../../tree/schema-files.js";
import { startOf } from "../../tree/tree-rules.js";
import { definitionsIn, likelyType, typeNamed } from "./choose.js";
import { type Declarations, neighboursOf, readDeclarations } from "./declarations.js";
import type { ImportFile } from "./file.js";
import { avscText } from "./print.js";
import { stringNode } from "../../schema/json-nodes.js";

export interface Choice {
  /** The type to import. Default: the file's schema, or else its outermost type. */
  readonly type?: string | undefined;
  /** The protocol's name. Default: that of the protocol which has the type already, or else the type's. */
  readonly name?: string | undefined;
}

export interface Extract {
  readonly schema: Schema;
  /** For the version's .avsc file. */
  readonly text: string;
  /** The file's own types that the schema does not use. */
  readonly leftOut: readonly string[];
}

function ifValid<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SchemaError) return undefined;
    throw error;
  }
}

function rootOf(declarations: Declarations, { type, name }: Choice, file: string): Json {
  if (type === undefined && declarations.main) return declarations.main;
  const fullName = type === undefined ? likelyType(declarations, file, name) : typeNamed(declarations, type, file);
  return stringNode(fullName, startOf(file));
}

/** The types that came from elsewhere than the file itself, and that the tree's root defines alike. */
function sharedNames(schema: Schema, own: ReadonlySet<string>, shared: TypeLibrary): string[] {
  return namedTypesOf(schema)
    .filter((type) => type !== schema && !own.has(type.fullName) && ifValid(() => shared.find(type.fullName)))
    .filter((type) => {
      const twin = ifValid(() => schemaFromJson(stringNode(type.fullName, type.location), shared));
      return twin && digestOf(twin) === digestOf(type);
    })
    .map(({ fullName }) => fullName);
}

/** Throws a SchemaError or a UsageError. */
export function extract(tree: Tree, { path, text, isContainer }: ImportFile, choice: Choice): Extract {
  const file = tree.display(path);
  if (isBlank(text, file)) throw invalid({ location: startOf(file) }, "The file is empty.");
  const declarations = readDeclarations(text, path, isContainer ? () => `${file} (schema)` : tree.display);
  const { own, imported, main } = declarations;
  if (isContainer && main) nameAnonymousTypes(main);
  const isPlainFile = !isContainer && main !== undefined && main === own[0];

  const files = new SchemaFiles(tree.source, tree.display);
  const shared = new TypeLibrary(jsonOf(tree.sharedFiles.map((one) => files.read(one))));
  const needsNeighbours = isPlainFile && !ifValid(() => schemaFromJson(main, new TypeLibrary([])));
  const outer = needsNeighbours ? new TypeLibrary(neighboursOf(path, tree.display), shared) : shared;
  const root = rootOf(declarations, choice, file);
  // The parser knows the main file's own definitions, and tells where one is repeated or used too early.
  const others = [...own, ...imported].filter((json) => json !== root);
  const library = new TypeLibrary(others, isContainer ? undefined : outer);
  const defineIt = isContainer
    ? DEFINE_IT.atWriter
    : isPlainFile
      ? DEFINE_IT.besideOrShared
      : DEFINE_IT.importedOrShared;
  const schema = schemaFromJson(root, library, defineIt);

  const ownNames = new Set(definitionsIn(own).map(({ fullName }) => fullName));
  const meansTheSame = (candidate: string): boolean =>
    ifValid(() => digestOf(schemaFromJson(parseJson(candidate, file), shared))) === digestOf(schema);
  const asWritten = isPlainFile && root === main ? text.replace(/^\ufeff+/, "") : undefined;
  const used = new Set(namedTypesOf(schema).map(({ fullName }) => fullName));
  const leftOut = [...ownNames].filter((name) => !used.has(name));
  if (asWritten !== undefined && meansTheSame(asWritten)) return { schema, text: asWritten, leftOut };
  const relativeNames = isIdl(text, file);
  const withReferences = avscText(schema, { definedElsewhere: sharedNames(schema, ownNames, shared), relativeNames });
  return { schema, text: meansTheSame(withReferences) ? withReferences : avscText(schema, { relativeNames }), leftOut };
}
