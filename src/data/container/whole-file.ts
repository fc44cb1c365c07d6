import { randomBytes } from "node:crypto";
import { realpathSync, statSync } from "node:fs";
import { type FileHandle, open, rename, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import { getSystemErrorMap } from "node:util";
import { ifPresent } from "../../tree/files/disk.js";
import { abortable, pathOfSource } from "../source.js";

/** The pieces of a file. Each may be overwritten once the next is asked for. */
type Parts = AsyncIterable<Uint8Array>;

/** The most that Node writes in one call, without a turn of the event loop. */
const WRITE_BYTES = 512 * 1024;

/** Fills one buffer while the other is written. */
async function writeParts(handle: FileHandle, parts: Parts): Promise<void> {
  let [filling, spare] = [Buffer.allocUnsafeSlow(WRITE_BYTES), Buffer.allocUnsafeSlow(WRITE_BYTES)];
  let filled = 0;
  let writing = Promise.resolve();
  const flush = async (): Promise<void> => {
    await writing;
    writing = handle.writeFile(filling.subarray(0, filled));
    // A failure shows at the next flush, and must not count as unhandled before that.
    writing.catch(() => undefined);
    [filling, spare, filled] = [spare, filling, 0];
  };
  for await (const part of parts) {
    for (let start = 0; start < part.length;) {
      const piece = part.subarray(start, start + WRITE_BYTES - filled);
      filling.set(piece, filled);
      start += piece.length;
      if ((filled += piece.length) === WRITE_BYTES) await flush();
    }
  }
  await flush();
  await writing;
}

export async function withFile<T>(path: string, flags: string, use: (handle: FileHandle) => Promise<T>): Promise<T> {
  const handle = await open(path, flags);
  try {
    return await use(handle);
  } finally {
    await handle.close();
  }
}

/** Rewrites a system error about a hidden helper file, so that it names the file that the caller gave. */
export function withUsersPath(path: string, failure: NodeJS.ErrnoException): Error {
  const { code, errno, syscall } = failure;
  const message = `${code!}: ${getSystemErrorMap().get(errno!)?.[1] ?? "unknown error"}, ${syscall!} '${path}'`;
  return Object.assign(failure, { path, message });
}

interface Writing {
  readonly signal?: AbortSignal | undefined;
  /** Moves the finished draft into the file. By default, the draft is renamed. */
  readonly publish?: (draft: string, file: string) => Promise<void>;
}

/** Writes a draft beside the file, and renames it. A link is followed, and a device or a pipe is written directly. */
export async function writeWhole(
  target: string | URL,
  given: Parts,
  { signal, publish = rename }: Writing = {},
): Promise<void> {
  const path = pathOfSource(target)!;
  const parts = signal ? abortable(given, signal) : given;
  const old = ifPresent(() => statSync(path));
  if (old && !old.isFile()) return withFile(path, "w", (handle) => writeParts(handle, parts));
  const file = old ? realpathSync(path) : path;
  const draft = join(dirname(file), `.${randomBytes(6).toString("hex")}.avrolve-draft`);
  try {
    await withFile(draft, "wx", async (handle) => {
      if (old) await handle.chmod(old.mode);
      await writeParts(handle, parts);
      await handle.sync();
    });
    signal?.throwIfAborted();
    await publish(draft, file);
  } catch (error) {
    const failure = error as NodeJS.ErrnoException | undefined;
    throw failure?.path === draft ? withUsersPath(path, failure) : error;
  } finally {
    await rm(draft, { force: true }).catch(() => undefined);
  }
}
