// Lets one process at a time into a folder. Each puts a claim there and then looks for others, and steps back if it sees
// any. Nobody ever takes over another's claim, so a dead process leaves no race behind.
import { randomBytes } from "node:crypto";
import { mkdirSync, readdirSync, rmdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { utimes } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { UsageError } from "../usage-error.js";
import { errorCode, ifPresent } from "./disk.js";

const PATIENCE_MS = 60_000;
/** Whether a process of another machine or container lives cannot be asked, so its claim lapses. */
const REMOTE_CLAIM_MS = 45_000;

const host = (): string => encodeURIComponent(hostname());

function isHeld(folder: string, name: string): boolean {
  const [, pid, owner] = /^claim-(\d+)(?:-\w+)?@(.*)$/.exec(name) ?? [];
  if (owner !== host())
    return Date.now() - (ifPresent(() => statSync(join(folder, name)))?.mtimeMs ?? 0) < REMOTE_CLAIM_MS;
  try {
    return process.kill(Number(pid), 0);
  } catch (error) {
    return errorCode(error) === "EPERM";
  }
}

function rivalOf(folder: string, claim: string): string | undefined {
  for (const name of readdirSync(folder)) {
    if (!name.startsWith("claim-") || name === claim) continue;
    if (isHeld(folder, name)) return name;
    rmSync(join(folder, name), { force: true });
  }
  return undefined;
}

function place(folder: string, claim: string): void {
  // A process that leaves takes the empty folder with it, which may fall between these two steps.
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

export function removeIfEmpty(folder: string): void {
  try {
    rmdirSync(folder);
  } catch (error) {
    if (!["ENOENT", "ENOTDIR", "ENOTEMPTY", "EEXIST"].includes(errorCode(error) ?? "")) throw error;
  }
}

function withdraw(folder: string, claim: string): void {
  rmSync(join(folder, claim), { force: true });
  removeIfEmpty(folder);
}

/** Leaves the claim in place, unless there is a rival's, whose path it gives. */
function tryClaim(folder: string, claim: string): string | undefined {
  place(folder, claim);
  let isOurs = false;
  try {
    const rival = rivalOf(folder, claim);
    isOurs = rival === undefined;
    return rival && join(folder, rival);
  } finally {
    if (!isOurs) withdraw(folder, claim);
  }
}

const pauseMillis = (): number => 10 + Math.random() * 50;

/** Makes `folder`, waits for its turn, runs `action`, and removes the folder if nothing is left in it. */
export function exclusively<T>(folder: string, action: () => T): T {
  const claim = `claim-${process.pid}@${host()}`;
  const deadline = Date.now() + PATIENCE_MS;
  for (let rival; (rival = tryClaim(folder, claim)) !== undefined;) {
    if (Date.now() > deadline)
      throw new UsageError(`Another avrolve command is at work here. If none is, delete ${rival}.`);
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pauseMillis());
  }
  try {
    return action();
  } finally {
    withdraw(folder, claim);
  }
}

interface Waiting {
  readonly signal: AbortSignal | undefined;
  /** Makes the error for a rival's claim that outlasts our patience. */
  readonly refusal: (rival: string) => Error;
}

async function claimAndRun<T>(folder: string, action: () => Promise<T>, { signal, refusal }: Waiting): Promise<T> {
  // The threads of a process share its id.
  const claim = `claim-${process.pid}-${randomBytes(6).toString("hex")}@${host()}`;
  const deadline = Date.now() + PATIENCE_MS;
  for (let rival; (rival = tryClaim(folder, claim)) !== undefined;) {
    signal?.throwIfAborted();
    if (Date.now() > deadline) throw refusal(rival);
    await sleep(pauseMillis());
  }
  const renew = (): void => void utimes(join(folder, claim), new Date(), new Date()).catch(() => undefined);
  const renewal = setInterval(renew, REMOTE_CLAIM_MS / 10);
  try {
    return await action();
  } finally {
    clearInterval(renewal);
    withdraw(folder, claim);
  }
}

/** The last of this thread's callers for each folder. They queue, since many that poll would starve the one at work. */
const lastInLine = new Map<string, Promise<unknown>>();

/** As `exclusively`, for an action that waits. */
export async function exclusivelyAsync<T>(folder: string, action: () => Promise<T>, waiting: Waiting): Promise<T> {
  const run = (): Promise<T> => claimAndRun(folder, action, waiting);
  const turn = lastInLine.get(folder)?.then(run, run) ?? run();
  lastInLine.set(folder, turn);
  try {
    return await turn;
  } finally {
    if (lastInLine.get(folder) === turn) lastInLine.delete(folder);
  }
}
