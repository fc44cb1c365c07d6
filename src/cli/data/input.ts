import { statSync } from "node:fs";
import { type ByteSource, chunksOf } from "../../data/source.js";
import { UsageError } from "../../tree/usage-error.js";

export interface NamedSource {
  readonly source: ByteSource;
  readonly name: string;
}

export const CONTAINER_MAGIC_BYTES = 4;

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

/** The first chunk, which is as much as can be had without waiting, and the whole input again. */
export async function peek(source: ByteSource): Promise<{ head: Buffer; whole: ByteSource }> {
  const chunks = chunksOf(source);
  let head = Buffer.alloc(0);
  while (head.length < CONTAINER_MAGIC_BYTES) {
    const { done, value } = await chunks.next();
    if (done) break;
    head = Buffer.concat([head, value]);
  }
  async function* whole(): AsyncGenerator<Uint8Array, void> {
    yield head;
    yield* chunks;
  }
  return { head, whole: whole() };
}
