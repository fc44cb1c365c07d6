// Measures the mirror beside one that flushes after each poll, where the destination takes 20 ms to acknowledge.
import { rmSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { type Log, mirrorTopic, openLog } from "avrolve/stream";
import type { Batch } from "../../src/stream/log/log.js";
import { median, printTable, speedUp } from "./measure.js";

const DELAY_MILLIS = 20;
const VALUE_BYTES = 200;
const PARTITIONS = 4;
const ROUNDS = 3;
const TOPIC = "bench";

function changed(log: Log, methods: Partial<Log>): Log {
  return Object.assign(Object.create(log) as Log, methods);
}

/** A source that gives its next batch only after `flush`. */
function flushing(log: Log, flush: () => Promise<unknown>): Log {
  const read: Log["read"] = (...request) => {
    const reader = log.read(...request);
    async function* polls(): AsyncGenerator<Batch> {
      for await (const batch of reader) {
        yield batch;
        await flush();
      }
    }
    return { ...reader, [Symbol.asyncIterator]: polls };
  };
  return changed(log, { read });
}

async function millisToMirror(source: Log, folder: string, messages: number, flushes: boolean): Promise<number> {
  const destination = await openLog(folder);
  const unflushed: Promise<void>[] = [];
  const append: Log["append"] = (...request) => {
    unflushed.push(destination.append(...request).then(() => setTimeout(DELAY_MILLIS)));
    return unflushed.at(-1)!;
  };
  const from = flushes ? flushing(source, () => Promise.all(unflushed.splice(0))) : source;
  const start = performance.now();
  await mirrorTopic(from, changed(destination, { append }), TOPIC);
  const millis = performance.now() - start;
  const copied = (await destination.extents(TOPIC))!.reduce((sum, { end }) => sum + end, 0);
  await destination.close();
  rmSync(folder, { recursive: true });
  if (copied !== messages) throw new Error(`The mirror copied ${copied} of ${messages} messages.`);
  return millis;
}

export async function benchMirror(folder: string, messagesPerPartition = 25_000): Promise<void> {
  const source = await openLog(join(folder, "source"));
  try {
    await source.createTopic(TOPIC, { partitions: PARTITIONS, maxMessageBytes: 1000 });
    const messages = Array.from({ length: messagesPerPartition }, (_, index) => {
      return { key: Buffer.from(String(index)), value: Buffer.alloc(VALUE_BYTES, index), headers: [] };
    });
    for (let partition = 0; partition < PARTITIONS; partition++) await source.append(TOPIC, partition, messages);
    const total = PARTITIONS * messagesPerPartition;
    const [flushed, flushless]: [number[], number[]] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      flushed.push(await millisToMirror(source, join(folder, `flushed-${round}`), total, true));
      flushless.push(await millisToMirror(source, join(folder, `flushless-${round}`), total, false));
    }
    const rate = (millis: readonly number[]): string =>
      Math.round((1000 * total) / median(millis)).toLocaleString("en");
    printTable([
      [`Mirror, acknowledged after ${DELAY_MILLIS} ms`, "messages/s", "speed-up"],
      ["A flush after each poll", rate(flushed), ""],
      ["Flushless", rate(flushless), `${speedUp(flushed, flushless).toFixed(1)}x`],
    ]);
  } finally {
    await source.close();
  }
}
