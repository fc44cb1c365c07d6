// Lets one process at a time into a folder. Each puts a claim file there and then looks for others, and withdraws if it
// sees any. A claim lasts as long as its process. docs/architecture.md says why no lock library is used.
import { randomBytes } from "node:crypto";
import { existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "../usage-error.js";
import { errorCode, ifPresent, removeIfEmpty } from "./disk.js";

const TIMEOUT_MS = 60_000;
/** There is no way to ask whether a process on another machine or in another container is alive, so its claim expires. */
const REMOTE_CLAIM_MS = 45_000;

const host = (): string => encodeURIComponent(hostname());
/** The random part tells apart the threads of one process. */
const newClaim = (): string => `claim-${process.pid}-${randomBytes(6).toString("hex")}@${host()}`;

function isHeld(folder: string, claim: string): boolean {
  const [, pid, owner] = /^claim-(\d+)(?:-\w+)?@(.*)$/.exec(claim) ?? [];
  if (owner !== host())
    return Date.now() - (ifPresent(() => statSync(join(folder, claim)))?.mtimeMs ?? 0) < REMOTE_CLAIM_MS;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

/** Finds a claim that another process holds, and removes those of dead processes. */
function otherClaim(folder: string, claim: string): string | undefined {
  for (const name of readdirSync(folder)) {
    if (!name.startsWith("claim-") || name === claim) continue;
    if (isHeld(folder, name)) return join(folder, name);
    rmSync(join(folder, name), { force: true });
  }
  return undefined;
}

function place(folder: string, claim: string): void {
  // A process that withdraws removes the empty folder, which may happen between these two steps.
  for (let attempt = 1; ; attempt++) {
    try {
      mkdirSync(folder, { recursive: true });
      writeFileSync(join(folder, claim), "");
      return;
    } catch (error) {
      if (errorCode(error) !== "ENOENT" || attempt === 100) throw error;
    }
  }
}

function withdraw(folder: string, claim: string): void {
  rmSync(join(folder, claim), { force: true });
  removeIfEmpty(folder);
}

/** Tries until the claim is the only one, and yields how many milliseconds to wait before each further attempt. */
function* acquire(folder: string, claim: string, timeoutError: (other: string) => Error): Generator<number> {
  const deadline = Date.now() + TIMEOUT_MS;
  for (;;) {
    place(folder, claim);
    const other = otherClaim(folder, claim);
    if (other === undefined) return;
    withdraw(folder, claim);
    if (Date.now() > deadline) throw timeoutError(other);
    yield 10 + Math.random() * 50;
  }
}

/** Makes `folder`, waits for its turn, runs `action`, and removes the folder if nothing is left in it. */
export function exclusively<T>(folder: string, action: () => T): T {
  const claim = newClaim();
  const timeoutError = (other: string): Error =>
    new UsageError(`Another avrolve command is at work here. If none is, delete ${other}.`);
  try {
    for (const ms of acquire(folder, claim, timeoutError))
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
    return action();
  } finally {
    if (existsSync(join(folder, claim))) withdraw(folder, claim);
  }
}

interface WaitOptions {
  readonly signal: AbortSignal | undefined;
  /** Makes the error for when another process keeps its claim for too long. */
  readonly timeoutError: (other: string) => Error;
}

/** The last of this thread's callers for each folder. They queue, since many that poll would starve the one at work. */
const lastInLine = new Map<string, Promise<unknown>>();

/** Does what `exclusively` does, for an asynchronous action. */
export async function exclusivelyAsync<T>(folder: string, action: () => Promise<T>, options: WaitOptions): Promise<T> {
  const run = async (): Promise<T> => {
    const claim = newClaim();
    const renew = (): void => void utimes(join(folder, claim), new Date(), new Date()).catch(() => undefined);
    const renewal = setInterval(renew, REMOTE_CLAIM_MS / 10);
    try {
      for (const ms of acquire(folder, claim, options.timeoutError)) {
        options.signal?.throwIfAborted();
        await sleep(ms);
      }
      return await action();
    } finally {
      clearInterval(renewal);
      if (existsSync(join(folder, claim))) withdraw(folder, claim);
    }
  };
  const turn = lastInLine.get(folder)?.then(run, run) ?? run();
  lastInLine.set(folder, turn);
  try {
    return await turn;
  } finally {
    if (lastInLine.get(folder) === turn) lastInLine.delete(folder);
  }
}
