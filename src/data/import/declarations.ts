// What a file declares, whether it is a schema, an RPC protocol or IDL.
import { statSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { invalid } from "../../schema/error.js";
import type { Json, JsonScalar } from "../../schema/json.js";
import { parseSchemaFile } from "../../schema/parse/file.js";
import { disk, ifPresent, realPath } from "../../tree/files/disk.js";
import { decodeText } from "../../tree/files/text.js";
import { isSchemaFile, visibleEntries } from "../../tree/load/layout.js";
import { importPaths, jsonOf, SchemaFiles } from "../../tree/load/schema-files.js";
import type { Tree } from "../../tree/model.js";
import { UsageError } from "../../tree/usage-error.js";
import { headerOfFile } from "../container/read.js";

export interface ImportFile {
  /** Absolute. */
  readonly path: string;
  /** The file's text, or the schema in a container's header. */
  readonly text: string;
  readonly isContainer: boolean;
}

/**
 * Reads a schema file, or a container's header. Throws a DecodeError for a bad container, and a SchemaError for another
 * file that is not text.
 */
export async function readImportFile(file: string): Promise<ImportFile> {
  const stats = ifPresent(() => statSync(file));
  if (!stats) throw new UsageError(`There is no file ${file}.`);
  if (stats.isDirectory()) {
    throw new UsageError(
      `${file} is a folder. Name one file, or adopt all its .avsc files with \`avrolve init --from\`.`,
    );
  }
  if (!stats.isFile()) throw new UsageError(`${file} is not a regular file. Save its content to one first.`);
  const path = resolve(file);
  const header = await headerOfFile(file);
  if (header) return { path, text: header.schemaText, isContainer: true };
  return { path, text: decodeText(disk.read(path)!, file), isContainer: false };
}

type Display = Tree["display"];

export interface Declarations {
  /** The file's own types. Each is JSON that stands alone, but for the names that it uses. */
  readonly own: readonly Json[];
  /** The types of the files that it imports, directly or not. */
  readonly imported: readonly Json[];
  /** The schema, where the file says which it is. */
  readonly main: Json | undefined;
}

/** Throws a SchemaError. */
export function readDeclarations(text: string, path: string, display: Display): Declarations {
  const { types, main, imports } = parseSchemaFile(text, display(path));
  const seen = new Set([realPath(path)]);
  const imported: Json[][] = [];
  const queue: [from: string, targets: JsonScalar[]][] = [[path, imports]];
  for (const [from, targets] of queue) {
    for (const target of targets) {
      const file = importPaths(from, target.text).find((one) => disk.read(one));
      if (file === undefined) {
        const fix =
          "An import is looked for beside the file that names it, and then in a folder above that is named avro or resources. No jar is searched.";
        throw invalid(target, `There is no file ${display(resolve(dirname(from), target.text))}.`, fix);
      }
      if (seen.has(realPath(file))) continue;
      seen.add(realPath(file));
      const other = parseSchemaFile(decodeText(disk.read(file)!, display(file)), display(file));
      imported.push(other.types);
      queue.push([file, other.imports]);
    }
  }
  return { own: types, imported: imported.flat(), main };
}

/** The .avsc files beside a file, where loose schemas keep the types that they name. Broken ones are passed over. */
export function neighboursOf(path: string, display: Display): Json[] {
  const files = new SchemaFiles(disk, display);
  const paths = visibleEntries(disk, dirname(path))
    .filter(isSchemaFile)
    .map(({ name }) => join(dirname(path), name));
  return jsonOf(paths.filter((other) => other !== path).map((other) => files.read(other)));
}
