// Opens the file or the standard input that a command reads.
import { statSync } from "node:fs";
import type { ByteSource } from "../../data/source.js";
import { UsageError } from "../../tree/usage-error.js";

export interface NamedSource {
  readonly source: ByteSource;
  readonly name: string;
}

let readsStandardInput = false;

export function inputOf(file: string | undefined): NamedSource {
  if (file === undefined && process.stdin.isTTY) throw new UsageError("Name a file, or pipe the data in.");
  if (file === undefined || file === "-") {
    readsStandardInput = true;
    return { source: process.stdin, name: "standard input" };
  }
  if (statSync(file).isDirectory()) throw new UsageError(`${file} is a folder. Name a file.`);
  return { source: file, name: file };
}

/** Input that is still open would keep the process waiting. */
export function closeInput(): void {
  if (readsStandardInput) process.stdin.destroy();
}
