// Runs the built commands on a store of items, and watches them through Linux's /proc.
import { type ChildProcess, execFile } from "node:child_process";
import { appendFileSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { promisify } from "node:util";
import { CLI } from "./built.js";
import * as peers from "./stream-peers.js";

const FIELDS = ["id", "text"].map((name) => ({ name, type: "string" }));
/** Each string has a length before it, of one byte and of two. */
const TEXT = "v".repeat(peers.VALUE_BYTES - peers.KEY_LENGTH - 3);
const LINES_AT_ONCE = 100_000;
/** The kernel keeps no peak of a process's own memory, so it is sampled. */
const SAMPLE_MILLIS = 5;

export interface Run {
  readonly seconds: number;
  readonly peakMegabytes: number;
}

export function prepare(folder: string): void {
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, "item.avsc"), JSON.stringify({ type: "record", name: "Item", fields: FIELDS }));
}

/** Writes SIZE.jsonl, whose keys are in random order. */
export function writeInput(folder: string, size: number): void {
  for (let from = 0; from < size; from += LINES_AT_ONCE) {
    const length = Math.min(LINES_AT_ONCE, size - from);
    const lines = Array.from({ length }, (_, at) => `{"id":"${peers.randomKey(from + at)}","text":"${TEXT}"}\n`);
    appendFileSync(join(folder, `${size}.jsonl`), lines.join(""));
  }
}

export function start(cwd: string, ...args: string[]): Promise<unknown> & { readonly child: ChildProcess } {
  return promisify(execFile)(process.execPath, [CLI, ...args], { cwd, maxBuffer: Infinity });
}

/** Gives a process's memory without the pages of mapped files, which the kernel takes back when it needs them. */
function ownBytes({ pid }: ChildProcess): number {
  return 1024 * Number(/RssAnon:\s*(\d+)/.exec(readFileSync(`/proc/${pid!}/status`, "utf8"))?.[1] ?? 0);
}

export function cpuSeconds({ pid }: ChildProcess): number {
  const fields = readFileSync(`/proc/${pid!}/stat`, "utf8").split(") ")[1]!.split(" ");
  // These fields are user and system time, in hundredths of a second.
  return (Number(fields[11]) + Number(fields[12])) / 100;
}

/** Gives a process's peak memory in MB, once it has ended. */
export async function peakOf(child: ChildProcess): Promise<number> {
  let peak = 0;
  const sampling = setInterval(() => (peak = Math.max(peak, ownBytes(child))), SAMPLE_MILLIS);
  await new Promise<void>((resolve) => {
    child.once("exit", () => {
      clearInterval(sampling);
      resolve();
    });
  });
  return peak / 1e6;
}

export async function command(cwd: string, ...args: string[]): Promise<Run> {
  const began = performance.now();
  const running = start(cwd, ...args);
  const [, peakMegabytes] = await Promise.all([running, peakOf(running.child)]);
  return { seconds: (performance.now() - began) / 1000, peakMegabytes };
}
