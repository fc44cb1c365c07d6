// Extracts one schema from a file's declarations, with the text that stands for it within the tree.
import { invalid, SchemaError } from "../../schema/error.js";
import { isBlank, isIdl } from "../../schema/idl/parse.js";
import { type Json, parseJson, stringNode } from "../../schema/json.js";
import { isNamed, namedTypesOf, type Schema } from "../../schema/model.js";
import { nameAnonymousTypes } from "../../schema/parse/anonymous.js";
import { TypeLibrary } from "../../schema/parse/library.js";
import { schemaFromJson } from "../../schema/parse/parse.js";
import { DEFINE_IT } from "../../schema/parse/unknown-type.js";
import { startOf } from "../../tree/check/tree-rules.js";
import { jsonOf, SchemaFiles } from "../../tree/load/schema-files.js";
import type { Tree } from "../../tree/model.js";
import { type Choice, chosenType, definitionsIn, isList } from "./choose.js";
import { type ImportFile, neighboursOf, readDeclarations } from "./declarations.js";
import { avscText, hasSameText } from "./print.js";

export interface Extract {
  readonly schema: Schema;
  /** Prints the schema, with its docs, as an .avsc file that may use the library's types. */
  readonly textWithin: (library: TypeLibrary) => string;
  /** Whether the file only lists types, and the schema is one of them. */
  readonly isFromList: boolean;
  /** The file's own types that the schema does not use. */
  readonly leftOut: readonly string[];
  /** The types that the schema takes from the tree's root, since the sources lack them. */
  readonly borrowed: readonly string[];
  /** Any valid type that the file declares or imports, or that the schema takes from a file beside it. */
  readonly typeNamed: (fullName: string) => Schema | undefined;
  /** Whether the file, one that it imports or one beside it defines a type. */
  readonly isAmongSources: (fullName: string) => boolean;
}

function ifValid<T>(parse: () => T): T | undefined {
  try {
    return parse();
  } catch (error) {
    if (error instanceof SchemaError) return undefined;
    throw error;
  }
}

/** Undefined where the library lacks the type, or has an invalid one. */
function typeIn(library: TypeLibrary, fullName: string): Schema | undefined {
  return ifValid(() => {
    const definition = library.find(fullName);
    return definition && schemaFromJson(stringNode(fullName, definition.json.location), library);
  });
}

export function libraryOf({ source, display }: Tree, paths: readonly string[], parent?: TypeLibrary): TypeLibrary {
  const files = new SchemaFiles(source, display);
  return new TypeLibrary(jsonOf(paths.map((path) => files.read(path))), parent);
}

const namesIn = (types: readonly Json[]): Set<string> => new Set(definitionsIn(types).map(({ fullName }) => fullName));

/** Throws a SchemaError or a UsageError. */
export function extract(tree: Tree, { path, text, isContainer }: ImportFile, choice: Choice): Extract {
  const file = tree.display(path);
  if (isBlank(text, file)) throw invalid({ location: startOf(file) }, "The file is empty.");
  const declarations = readDeclarations(text, path, isContainer ? () => `${file} (schema)` : tree.display);
  const { own, imported, main } = declarations;
  if (isContainer && main) nameAnonymousTypes(main);
  const isPlainFile = !isContainer && main !== undefined && main === own[0];
  // A container's data has the schema in its header, whatever that looks like.
  const type = isContainer && choice.type === undefined ? undefined : chosenType(tree, declarations, file, choice);
  const root = type === undefined && main ? main : stringNode(type ?? "", startOf(file));

  let neighbours: Json[] | undefined;
  const filesBeside = (): Json[] => (neighbours ??= neighboursOf(path, tree.display));
  const needsNeighbours = isPlainFile && !ifValid(() => schemaFromJson(main, new TypeLibrary([])));
  const shared = libraryOf(tree, tree.sharedFiles);
  const outer = needsNeighbours ? new TypeLibrary(filesBeside(), shared) : shared;
  // The parser knows the main file's own definitions, and tells where one is repeated or used too early.
  const others = [...own, ...imported].filter((json) => json !== root);
  const library = new TypeLibrary(others, isContainer ? undefined : outer);
  const defineIt = isContainer
    ? DEFINE_IT.atWriter
    : isPlainFile
      ? DEFINE_IT.besideOrShared
      : DEFINE_IT.importedOrShared;
  const schema = schemaFromJson(root, library, defineIt);

  const [ownNames, declared] = [namesIn(own), namesIn([...own, ...imported])];
  const used = new Map(namedTypesOf(schema).map((one) => [one.fullName, one]));
  let namesBeside: Set<string> | undefined;
  const isBeside = (fullName: string): boolean => (namesBeside ??= namesIn(filesBeside())).has(fullName);
  const borrowed = [...used.keys()].filter((name) => !declared.has(name) && !(needsNeighbours && isBeside(name)));

  const textWithin = (around: TypeLibrary): string => {
    const isSchema = (candidate: string): boolean =>
      ifValid(() => hasSameText(schemaFromJson(parseJson(candidate, file), around), schema)) ?? false;
    // The root's own file is only named, so that the protocol follows the edits to it.
    const reference =
      isNamed(schema) && tree.sharedFiles.includes(path) ? `${JSON.stringify(schema.fullName)}\n` : undefined;
    if (reference !== undefined && isSchema(reference)) return reference;

    if (isPlainFile && root === main && isSchema(text)) return text;
    const definedElsewhere = [...used].flatMap(([name, one]) => {
      const twin = one === schema || ownNames.has(name) ? undefined : typeIn(around, name);
      return twin && hasSameText(twin, one) ? name : [];
    });
    const relativeNames = isIdl(text, file);
    const withReferences = avscText(schema, { definedElsewhere, relativeNames });
    return isSchema(withReferences) ? withReferences : avscText(schema, { relativeNames });
  };

  return {
    schema,
    textWithin,
    isFromList: root !== main && choice.type === undefined && isList(main),
    leftOut: [...ownNames].filter((name) => !used.has(name)),
    borrowed,
    typeNamed: (name) => {
      if (borrowed.includes(name)) return undefined;
      return used.get(name) ?? (declared.has(name) ? typeIn(library, name) : undefined);
    },
    isAmongSources: (name) => declared.has(name) || isBeside(name),
  };
}
