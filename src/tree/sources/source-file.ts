// The types that one .avsc, .avdl or .avpr file declares, before any name in it is looked up.
import { parse } from "node:path";
import { invalid, SchemaError, type SchemaProblem } from "../../schema/error.js";
import { itemsOf, type Json, type JsonScalar } from "../../schema/json.js";
import { parseSchemaFile } from "../../schema/parse/file.js";
import { type Definition, outlineOf } from "../../schema/parse/library.js";
import { startOf } from "../check/tree-rules.js";
import { decodeText } from "../files/text.js";

export interface SourceType {
  readonly path: string;
  /** Empty for a schema without a name, such as "string" or a union, which is known by its file. */
  readonly fullName: string;
  readonly json: Json;
  /** Undefined for a schema without a name. */
  readonly definition: Definition | undefined;
  /** Whether it is defined within another type of the file. */
  readonly isNested: boolean;
  /** Whether IDL gives it as the file's `schema`. */
  readonly isMain?: boolean;
}

export interface SourceFile {
  readonly path: string;
  /** Undefined where the file is a broken link. */
  readonly bytes: Uint8Array | undefined;
  /** By full name, in the order of their definitions. */
  readonly types: ReadonlyMap<string, SourceType>;
  /** The JSON of the types that are not nested. */
  readonly declarations: readonly Json[];
  /** Whether it is a JSON array that lists those. */
  readonly isList: boolean;
  /** Set for IDL and RPC protocols, which take types only from these imports. */
  readonly imports: readonly JsonScalar[] | undefined;
  /** Why the file cannot be read, in which case it has no types. */
  readonly problems: readonly SchemaProblem[];
}

/** The registry's subject that a file such as orders-value.avsc is named after. */
export function subjectOfFile(path: string): string | undefined {
  const { name } = parse(path);
  return /.-(key|value)$/.test(name) ? name : undefined;
}

/** Whether a file that has not been parsed could define a type of this short name. */
export function mayMention(bytes: Uint8Array | undefined, name: string): boolean {
  if (!bytes) return false;
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  // Given a string and "utf16le", Node 20's search can loop for ever.
  return buffer.includes(name) || buffer.includes(Buffer.from(name, "utf16le"));
}

const isDefinition = (json: Json): boolean => outlineOf(json).definitions[0]?.json === json;

function typesIn(path: string, declarations: readonly Json[]): Map<string, SourceType> {
  const types = new Map<string, SourceType>();
  for (const declaration of declarations) {
    if (!isDefinition(declaration) && !types.has("")) {
      types.set("", { path, fullName: "", json: declaration, definition: undefined, isNested: false });
    }
    for (const definition of outlineOf(declaration).definitions) {
      const { fullName, json } = definition;
      const isNested = json !== declaration;
      const earlier = types.get(fullName);
      if (!earlier || (earlier.isNested && !isNested))
        types.set(fullName, { path, fullName, json, definition, isNested });
    }
  }
  return types;
}

function declared(path: string, text: string, file: string): Omit<SourceFile, "path" | "bytes" | "problems"> {
  const { types, main, imports } = parseSchemaFile(text, file);
  if (main !== undefined && main === types[0]) {
    // An array of definitions is how Java's tools take several types in a file. Under a subject, it is a union.
    const items = itemsOf(main);
    const isList = items.length > 0 && items.every(isDefinition) && subjectOfFile(path) === undefined;
    const declarations = isList ? items : [main];
    return { types: typesIn(path, declarations), declarations, isList, imports: undefined };
  }
  const mainName = main?.kind === "string" && typesIn(path, types).has(main.text) ? main.text : "";
  const declarations = main && mainName === "" ? [...types, main] : types;
  const own = typesIn(path, declarations);
  if (main) own.set(mainName, { ...own.get(mainName)!, isMain: true });
  return { types: own, declarations, isList: false, imports };
}

/** Parses a source file. `file` is its name in locations. */
export function readSourceFile(path: string, bytes: Uint8Array | undefined, file: string): SourceFile {
  try {
    if (!bytes) {
      throw invalid({ location: startOf(file) }, "The file is a broken link, or not a regular file.", "Replace it.");
    }
    return { path, bytes, ...declared(path, decodeText(bytes, file), file), problems: [] };
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    const { problems } = error;
    return {
      path,
      bytes,
      types: new Map(),
      declarations: [],
      isList: false,
      imports: undefined,
      problems,
    };
  }
}
