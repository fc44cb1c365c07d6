// Reads what `import` is given: a file, or a pipe.
import { statSync } from "node:fs";
import { resolve } from "node:path";
import { isBinaryFile } from "../data/container/header.js";
import { openContainer } from "../data/container/read.js";
import { type ImportFile, readImportFile, textOf } from "../data/import/file.js";
import { peek } from "../data/input/detect.js";
import { chunksOf } from "../data/source.js";
import { ifPresent } from "../tree/files/disk.js";
import { UsageError } from "../tree/usage-error.js";
import { closeInput, inputOf } from "./data/input.js";

const MAX_PIPED_BYTES = 256 * 1024 * 1024;

interface ImportSource extends ImportFile {
  readonly isPiped: boolean;
}

/** A pipe counts as a file of the working folder, so that is where the types that it lacks are looked for. */
async function readPipe(file: string | undefined): Promise<ImportFile> {
  const { source, name } = inputOf(file);
  const path = resolve(name.replace(/^.*\//, "pipe "));
  const { head, whole } = await peek(source);
  if (head.length === 0) throw new UsageError(`Nothing came from ${name}. Name a file, or pipe a schema in.`);
  if (isBinaryFile(head)) {
    const { header, close } = await openContainer(whole, { name });
    await close();
    return { path, text: header.schemaText, isContainer: true };
  }
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of chunksOf(whole)) {
    size += chunk.length;
    if (size > MAX_PIPED_BYTES) throw new UsageError(`${name} passes the limit of ${MAX_PIPED_BYTES} bytes.`);
    chunks.push(chunk);
  }
  return { path, text: textOf(Buffer.concat(chunks), name), isContainer: false };
}

export async function readImportSource(file: string | undefined): Promise<ImportSource> {
  if (file !== undefined && file !== "-") {
    const stats = ifPresent(() => statSync(file));
    if (!stats?.isFIFO() && !stats?.isSocket()) return { ...(await readImportFile(file)), isPiped: false };
  }
  return { ...(await readPipe(file).finally(closeInput)), isPiped: true };
}
