// A pin keeps a version on disk while a process reads all of it. It ends with that process.
import { randomUUID } from "node:crypto";
import { LogError } from "../../errors.js";
import type { Engine, Rows } from "../../log/engine.js";
import { under } from "./rows.js";

/** A pin expires after this time, in case its process is dead and another has taken the process id. */
const MAX_AGE_MILLIS = 24 * 60 * 60_000;

function isLive(row: Uint8Array): boolean {
  const [pid, since] = Buffer.from(row).toString().split(" ").map(Number);
  if (Date.now() - since! > MAX_AGE_MILLIS) return false;
  try {
    return process.kill(pid!, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "EPERM";
  }
}

export function isPinned(rows: Rows<Buffer>, name: string): boolean {
  return [...rows.getRange(under(`pin/${name}/`))].some(({ value }) => isLive(value));
}

/**
 * Places a pin, and returns the function that releases it. Returns undefined if `isStillThere`, which is called under
 * the write lock, is false.
 */
export function pin(engine: Engine<Buffer>, name: string, isStillThere: () => boolean): (() => void) | undefined {
  const key = Buffer.from(`pin/${name}/${randomUUID()}`);
  const write = (change: (rows: Rows<Buffer>) => boolean): boolean => {
    try {
      return engine.writeInAnyFormat(change);
    } catch (error) {
      // A full disk should not stop reading. Without a pin, the worst result is an error partway through the scan.
      if (error instanceof LogError && (error.code === "LOG_FULL" || error.code === "LOG_CLOSED")) return true;
      throw error;
    }
  };
  const isPlaced = write((rows) => {
    if (!isStillThere()) return false;
    for (const other of [...rows.getRange(under("pin/"))]) if (!isLive(other.value)) rows.removeSync(other.key);
    rows.putSync(key, Buffer.from(`${process.pid} ${Date.now()}`));
    return true;
  });
  return isPlaced ? () => void write((rows) => rows.removeSync(key)) : undefined;
}
