// An append is first written whole, as a container of its own. Its blocks are then copied to the end of the file, under a
// lock. So a slow or failing source never touches the file, and keeps no other appender waiting.
import { statSync } from "node:fs";
import { type FileHandle, rename } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { sha256Hex } from "../../schema/fingerprint.js";
import type { Schema } from "../../schema/model.js";
import { layoutDifference } from "../../schema/same-bytes.js";
import { ifPresent, realPath } from "../../tree/files/disk.js";
import { exclusivelyAsync } from "../../tree/files/mutex.js";
import { describe } from "../../wire/fault.js";
import { toHex } from "../../wire/hex.js";
import { blockParts, readBlocks, requireCodec } from "./blocks.js";
import type { ContainerCodec } from "./compression.js";
import { type ContainerHeader, readHeader, SYNC_BYTES } from "./header.js";
import { Input } from "./input.js";
import { withUsersPath, withFile, writeWhole } from "./whole-file.js";

const READ_BYTES = 64 * 1024;

export type AppendErrorCode =
  "SCHEMA_MISMATCH" | "CODEC_MISMATCH" | "SYNC_MARKER_MISMATCH" | "METADATA_MISMATCH" | "NOT_A_FILE" | "FILE_LOCKED";

/** The records cannot join this file, which is as it was. Catch it, but do not construct it. */
export class AppendError extends Error {
  override readonly name = "AppendError";
  readonly code: AppendErrorCode;

  /** @internal */
  constructor(code: AppendErrorCode, path: string, problem: string) {
    super(`Cannot append to ${path}: ${problem}.`);
    this.code = code;
  }
}

/** The parts of the header that the caller has given. The file's own header decides the rest. */
export interface HeaderOptions {
  readonly schema: Schema;
  readonly codec: ContainerCodec | undefined;
  readonly sync: Uint8Array | undefined;
  readonly metadata: ReadonlyMap<string, Uint8Array>;
}

interface Existing extends ContainerHeader {
  readonly codec: ContainerCodec;
  readonly sync: Buffer;
  readonly size: number;
}

async function readAt(handle: FileHandle, position: number, size: number): Promise<Buffer> {
  const { buffer, bytesRead } = await handle.read(Buffer.allocUnsafeSlow(size), 0, size, position);
  return buffer.subarray(0, bytesRead);
}

/** Reads a file in chunks. A read stream would close the handle. */
async function* contentOf(handle: FileHandle): AsyncGenerator<Uint8Array, void> {
  for (
    let position = 0, chunk;
    (chunk = await readAt(handle, position, READ_BYTES)).length > 0;
    position += chunk.length
  )
    yield chunk;
}

/** Reads only the header and the last bytes, so its cost does not grow with the file. */
async function inspect(handle: FileHandle, path: string): Promise<Existing> {
  const input = new Input(contentOf(handle), path);
  const { header, sync } = await readHeader(input);
  const codec = requireCodec(input, header.codec);
  const { size } = await handle.stat();
  if (sync.equals(await readAt(handle, size - SYNC_BYTES, SYNC_BYTES))) return { ...header, codec, sync, size };
  const problem =
    "the file does not end with its sync marker, so no reader would reach what is appended. " +
    "Reading it shows where the damage starts; cut it off there first";
  throw input.error(size, problem, "TRUNCATED");
}

function requireMatch(path: string, file: Existing, { schema, codec, sync, metadata }: HeaderOptions): void {
  const differsAt = layoutDifference(schema, file.schema);
  if (differsAt !== undefined) {
    const problem = `its schema differs from the given one${differsAt && ` at ${differsAt}`}, and a container has only one`;
    throw new AppendError("SCHEMA_MISMATCH", path, `${problem}. Write with the file's schema, or start a new file`);
  }
  if (codec !== undefined && codec !== file.codec) {
    throw new AppendError("CODEC_MISMATCH", path, `its codec is ${file.codec}, not ${codec}. Leave the codec out`);
  }
  if (sync && !file.sync.equals(sync)) {
    const problem = `its sync marker is ${toHex(file.sync)}, not ${toHex(sync)}. Leave the marker out`;
    throw new AppendError("SYNC_MARKER_MISMATCH", path, problem);
  }
  for (const [key, value] of metadata) {
    const own = file.metadata.get(key);
    if (own && Buffer.compare(own, value) === 0) continue;
    const problem = `its header lacks that value for the metadata ${describe(key)}, and cannot change. Leave the entry out`;
    throw new AppendError("METADATA_MISMATCH", path, problem);
  }
}

/** Copies the draft's blocks to the end of the file. If anything fails, the file is cut back to its old size. */
async function copyBlocks(draft: string, handle: FileHandle, file: Existing, signal?: AbortSignal): Promise<void> {
  const input = new Input(draft, undefined);
  try {
    const { sync } = await readHeader(input);
    let position = file.size;
    // Reading with the null codec gives the blocks as they are stored, without inflating them.
    for await (const { count, bytes } of readBlocks(input, "null", sync, Infinity)) {
      signal?.throwIfAborted();
      for (let rest = Buffer.concat(blockParts(count, bytes, file.sync)); rest.length > 0;) {
        const { bytesWritten } = await handle.write(rest, 0, rest.length, position);
        position += bytesWritten;
        rest = rest.subarray(bytesWritten);
      }
    }
    await handle.sync();
  } catch (error) {
    await handle.truncate(file.size);
    await handle.sync();
    throw error;
  } finally {
    await input.close();
  }
}

/** Whether there is something to append to. A missing or empty file is written anew. */
export function hasContent(path: string): boolean {
  const stats = ifPresent(() => statSync(path));
  if (stats?.isFile() === false) throw new AppendError("NOT_A_FILE", path, "it is not a regular file");
  return stats !== undefined && stats.size > 0;
}

async function locked<T>(path: string, signal: AbortSignal | undefined, action: () => Promise<T>): Promise<T> {
  const file = realPath(resolve(path));
  // The lock would make a folder that is missing.
  statSync(dirname(file));
  const lock = join(dirname(file), `.${sha256Hex(basename(file)).slice(0, 12)}.avrolve-lock`);
  const timeoutError = (claim: string): Error =>
    new AppendError("FILE_LOCKED", path, `another append is at work. If none is, delete ${claim}`);
  try {
    return await exclusivelyAsync(lock, action, { signal, timeoutError });
  } catch (error) {
    const failure = error as NodeJS.ErrnoException | undefined;
    throw failure?.syscall && failure.path?.startsWith(lock) ? withUsersPath(path, failure) : error;
  }
}

/** Appends records to a container. `partsIn` encodes them as a whole container, in the codec that it is given. */
export async function append(
  path: string,
  options: HeaderOptions,
  partsIn: (codec: ContainerCodec) => AsyncIterable<Uint8Array>,
  signal: AbortSignal | undefined,
): Promise<void> {
  const withMatching = <T>(
    wanted: HeaderOptions,
    use: (file: Existing, handle: FileHandle) => T | Promise<T>,
  ): Promise<T> =>
    withFile(path, "r+", async (handle) => {
      const file = await inspect(handle, path);
      requireMatch(path, file, wanted);
      return use(file, handle);
    });
  // Under the lock, since a file looks cut while another append is being copied.
  const codec = hasContent(path)
    ? await locked(path, signal, () => withMatching(options, (file) => file.codec))
    : (options.codec ?? "null");
  // The file is looked at again, since another process may have made, grown or replaced it meanwhile.
  const publish = (draft: string, file: string): Promise<void> =>
    locked(path, signal, () =>
      hasContent(path)
        ? withMatching({ ...options, codec }, (existing, handle) => copyBlocks(draft, handle, existing, signal))
        : rename(draft, file),
    );
  await writeWhole(path, partsIn(codec), { signal, publish });
}
