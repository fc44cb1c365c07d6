// Measures what a hybrid store's partitions cost: to ingest, and to lead while nothing is written.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Broker } from "../kafka/broker.js";
import { printTable } from "./measure.js";
import { command, cpuSeconds, prepare, start, writeInput } from "./stream-commands.js";

const PUSHED = 20_000;
const WRITTEN = 2000;
const IDLE_SECONDS = 10;

export interface PartitionCounts {
  readonly ingested: readonly [few: number, many: number];
  readonly led: readonly number[];
}

/** Sets up a store, and gives the arguments that ingest it. */
async function hybridStore(folder: string, name: string, location: string, partitions: number): Promise<string[]> {
  const store = [name, "--log", location];
  const settings = ["--schema", "item.avsc", "--partitions", `${partitions}`, "--rewind", "1d"];
  await command(folder, "store", "create", ...store, ...settings);
  await command(folder, "push", ...store, `${PUSHED}.jsonl`, "--key", "id");
  await command(folder, "write", ...store, `${WRITTEN}.jsonl`);
  return ["ingest", ...store, "--data", "data"];
}

/** Gives the share of one core that an idle leader takes, once it has relayed a write to every partition. */
async function idleShare(folder: string, name: string, location: string, ingest: string[]): Promise<number> {
  const running = start(folder, ...ingest, "--follow");
  const measure = async (): Promise<number> => {
    await command(folder, "write", name, "--log", location, `${PUSHED}.jsonl`);
    await command(folder, "ingest", name, "--log", location, "--data", "data", "--no-lead");
    await sleep(IDLE_SECONDS * 1000);
    const before = cpuSeconds(running.child);
    await sleep(IDLE_SECONDS * 1000);
    return (cpuSeconds(running.child) - before) / IDLE_SECONDS;
  };
  try {
    return await Promise.race([measure(), running.then(() => Promise.reject(new Error("The leader has stopped.")))]);
  } finally {
    running.child.kill();
    await running.catch(() => undefined);
  }
}

export async function benchPartitions(
  folder: string,
  { ingested, led }: PartitionCounts = { ingested: [128, 1024], led: [160, 1024] },
  withKafka = true,
): Promise<void> {
  const times = [["Seconds to ingest, by partitions", ...ingested.map(String), "Ratio"]];
  const shares = [["An idle leader's share of a core", ...led.map(String)]];
  const measure = async (transport: string, location: string): Promise<void> => {
    const seconds = new Map<number, number>();
    const share = new Map<number, number>();
    for (const partitions of new Set([...ingested, ...led])) {
      const name = `items${partitions}`;
      const ingest = await hybridStore(folder, name, location, partitions);
      seconds.set(partitions, (await command(folder, ...ingest)).seconds);
      if (led.includes(partitions)) share.set(partitions, await idleShare(folder, name, location, ingest));
      for (const used of ["log", "data"]) rmSync(join(folder, used), { recursive: true, force: true });
    }
    const [few, many] = [seconds.get(ingested[0])!, seconds.get(ingested[1])!];
    times.push([transport, ...[few, many, many / few].map((figure) => figure.toFixed(2))]);
    shares.push([transport, ...led.map((partitions) => share.get(partitions)!.toFixed(3))]);
  };

  prepare(folder);
  for (const size of [PUSHED, WRITTEN]) writeInput(folder, size);
  await measure("Embedded", "log");
  if (withKafka) {
    const broker = await Broker.start();
    try {
      await measure("Kafka", broker.location);
    } finally {
      await broker.stop();
    }
  }
  printTable(times);
  printTable(shares);
}
