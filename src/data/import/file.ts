import { statSync } from "node:fs";
import { resolve } from "node:path";
import { disk, ifPresent } from "../../tree/files/disk.js";
import { decodeText } from "../../tree/files/text.js";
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
