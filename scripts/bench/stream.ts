// Measures the real `push` and `ingest` commands, start-up and JSON included, beside what they are built on.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { Broker } from "../kafka/broker.js";
import { printTable } from "./measure.js";
import { command, prepare, type Run, writeInput } from "./stream-commands.js";
import * as peers from "./stream-peers.js";

interface Trip {
  readonly push: Run;
  readonly ingest: Run;
}

async function trip(folder: string, size: number, location: string): Promise<Trip> {
  const store = [`items${size}`, "--log", location];
  await command(folder, "store", "create", ...store, "--schema", "item.avsc", "--partitions", `${peers.PARTITIONS}`);
  const push = await command(folder, "push", ...store, `${size}.jsonl`, "--key", "id");
  const ingest = await command(folder, "ingest", ...store, "--data", "data");
  for (const used of ["log", "data"]) rmSync(join(folder, used), { recursive: true, force: true });
  return { push, ingest };
}

/** Rates are measured at the first size, and memory at each. */
export async function benchStream(folder: string, sizes = [1_000_000, 10_000_000], withKafka = true): Promise<void> {
  const size = sizes[0]!;
  const perSecond = (seconds: number): string => Math.round(size / seconds).toLocaleString("en");
  const rates = [["Records a second", "avrolve", "Peer", "Ratio", "The peer"]];
  const compare = (name: string, { seconds }: Run, peerSeconds: number, peer: string): void => {
    rates.push([name, perSecond(seconds), perSecond(peerSeconds), (peerSeconds / seconds).toFixed(2), peer]);
  };
  const peaks = [["Peak of own memory, MB", ...sizes.map((each) => each.toLocaleString("en"))]];
  const measure = async (name: string, location: string): Promise<Trip> => {
    const trips: Trip[] = [];
    for (const each of sizes) trips.push(await trip(folder, each, location));
    for (const step of ["push", "ingest"] as const) {
      peaks.push([`${step}, ${name}`, ...trips.map((each) => each[step].peakMegabytes.toFixed(0))]);
    }
    return trips[0]!;
  };

  prepare(folder);
  for (const each of sizes) writeInput(folder, each);
  const keysBy = (keyOf: (index: number) => string): Buffer[] =>
    Array.from({ length: size }, (_, index) => Buffer.from(keyOf(index)));

  const embedded = await measure("embedded", "log");
  const rising = await peers.bareEngine(join(folder, "rising"), keysBy(peers.risingKey));
  const random = await peers.bareEngine(join(folder, "random"), keysBy(peers.randomKey));
  compare("push, embedded", embedded.push, rising, "lmdb, rising keys");
  compare("ingest, embedded", embedded.ingest, random, "lmdb, the same keys");
  compare("ingest, embedded", embedded.ingest, rising, "lmdb, rising keys");
  if (withKafka) {
    const broker = await Broker.start();
    try {
      const address = broker.addresses["PLAINTEXT"]!;
      // A small run comes first, so that neither side meets a cold broker.
      writeInput(folder, Math.ceil(size / 5));
      await trip(folder, Math.ceil(size / 5), broker.location);
      const producing = await peers.bareProducer(address, keysBy(peers.randomKey));
      const consuming = await peers.bareConsumer(address, join(folder, "consumed"), size);
      const kafka = await measure("Kafka", broker.location);
      compare("push, Kafka", kafka.push, producing, "kafkajs");
      compare("ingest, Kafka", kafka.ingest, consuming, "kafkajs and lmdb");
    } finally {
      await broker.stop();
    }
  }
  printTable(rates);
  printTable(peaks);
}
