// Measures the registry under its two hardest loads: slow readers of a long list, and rival registrations.
import { once } from "node:events";
import { get, type IncomingMessage } from "node:http";
import { finished } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";
import { median, printTable, speedUp } from "./measure.js";

const READERS = 16;
const SUBJECTS = 30;
const RIVALS = 40;
const ROUNDS = 5;

async function register(url: string, subject: string, schema: object): Promise<void> {
  const body = JSON.stringify({ schema: JSON.stringify(schema) });
  const headers = { "content-type": "application/json" };
  const response = await fetch(`${url}/subjects/${subject}/versions`, { method: "POST", headers, body });
  const answer = await response.text();
  if (!response.ok) throw new Error(answer);
}

async function megabytes(url: string): Promise<number> {
  const metrics = await (await fetch(`${url}/metrics`)).text();
  return Number(/^process_resident_memory_bytes (\d+)/m.exec(metrics)![1]) / 2 ** 20;
}

/** The server must be empty. */
export async function compareSlowReaders(url: string): Promise<void> {
  const schema = { type: "record", name: "Large", doc: "x".repeat(2 ** 20), fields: [] };
  for (let index = 0; index < SUBJECTS; index++) await register(url, `large${index}`, schema);
  const before = await megabytes(url);
  const opened = Array.from({ length: READERS }, () => once(get(`${url}/schemas`, { agent: false }), "response"));
  const responses = (await Promise.all(opened)).map(([response]) => response as IncomingMessage);
  await sleep(2000);
  const stalled = await megabytes(url);
  await Promise.all(responses.map((response) => finished(response.resume())));
  const after = await megabytes(url);
  const row = (name: string, value: number): string[] => [name, value.toFixed(0), (value / before).toFixed(2)];
  printTable([
    [`${READERS} readers of a 1 MB schema under ${SUBJECTS} subjects`, "Resident MB", "Ratio"],
    row("Before", before),
    row("While they stall", stalled),
    row("When they have read all", after),
  ]);
}

export async function compareRivals(url: string): Promise<void> {
  const field = (name: string): object => ({ name, type: "string", default: "" });
  const shared = Array.from({ length: 300 }, (_, index) => field(`field${index}`));
  const rivals = (subject: string): (() => Promise<void>)[] =>
    Array.from({ length: RIVALS }, (_, index) => {
      return () => register(url, subject, { type: "record", name: subject, fields: [...shared, field(`own${index}`)] });
    });
  const [inTurn, atOnce]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    let start = performance.now();
    for (const send of rivals(`InTurn${round}`)) await send();
    inTurn.push(performance.now() - start);
    start = performance.now();
    await Promise.all(rivals(`AtOnce${round}`).map((send) => send()));
    atOnce.push(performance.now() - start);
  }
  printTable([
    [`${RIVALS} registrations in one subject`, "Median ms", "Ratio"],
    ["In turn", median(inTurn).toFixed(0), "1.00"],
    ["At once", median(atOnce).toFixed(0), speedUp(atOnce, inTurn).toFixed(2)],
  ]);
}
