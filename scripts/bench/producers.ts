// Measures a leader's state while many services each write once and exit. It should grow with the maximum age of a
// producer, and not with their number.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { compileCodec } from "../../src/codec/compile.js";
import { GlobalRtDivState } from "../../src/generated/GlobalRtDivState.js";
import { createStore, ingest, type Log, openLog, push } from "../../src/stream/index.js";
import type { Message } from "../../src/stream/log/log.js";
import { ReplicaFolder } from "../../src/stream/replica/storage/folder.js";
import { realTimeTopic } from "../../src/stream/store/names.js";
import { createTopic } from "../../src/stream/topics.js";
import { Producer } from "../../src/stream/write/producer.js";
import { printTable } from "./measure.js";

const STORE = "visits";
const SCHEMA = JSON.stringify({ type: "record", name: "Visit", fields: [{ name: "id", type: "int" }] });
/** A producer starts this often, in data time. */
const GAP_MILLIS = 1000;
const MAX_AGE_MILLIS = 600_000;
const ROUNDS = 4;

async function writeOnceEach(log: Log, count: number, startedAt: number): Promise<void> {
  const topic = realTimeTopic(STORE);
  const messages: Message[] = [];
  const append: Log["append"] = (_topic, _partition, more) => Promise.resolve(void messages.push(...more));
  const { encode } = compileCodec('"int"');
  await createTopic(log, topic, 1);
  for (let index = 0; index < count; index++) {
    const now = (): number => startedAt + index * GAP_MILLIS;
    const producer = new Producer({ append }, topic, { partitionCount: 1, now });
    // A record of one int is encoded as that int is.
    producer.put(encode(index % 100), 1, encode(index % 100));
    await producer.close();
    if (messages.length >= 3000 || index === count - 1) await log.append(topic, 0, messages.splice(0));
  }
}

/** Counts the producers and the bytes in the latest snapshot. */
async function snapshotIn(path: string, logId: string): Promise<string[]> {
  const folder = await ReplicaFolder.open(path, false);
  const data = await folder.openVersion(STORE, folder.served(STORE)!, false);
  const bytes = data.storage().snapshot(0, logId)!;
  data.close();
  folder.close();
  return [String(GlobalRtDivState.deserialize(bytes).producers.length), String(bytes.length)];
}

/** Each round has a new leader, which restores the last one's snapshot. */
async function rounds(count: number, producerMaxAgeMillis: number | null): Promise<string[][]> {
  const root = mkdtempSync(join(tmpdir(), "avrolve-producers-"));
  const log = await openLog(join(root, "log"));
  try {
    const share = count / ROUNDS;
    const startedAt = Date.now() - count * GAP_MILLIS;
    const hybrid = {
      rewindMillis: 2 * count * GAP_MILLIS,
      snapshotsEnabled: true,
      snapshotIntervalBytes: share * 10,
    };
    await createStore(log, STORE, { schema: SCHEMA, partitions: 1, producerMaxAgeMillis, hybrid });
    await push(log, STORE, [], { key: "id" });
    const rows: string[][] = [];
    for (let round = 0; round < ROUNDS; round++) {
      await writeOnceEach(log, share, startedAt + round * share * GAP_MILLIS);
      await ingest(log, STORE, join(root, "data"));
      rows.push(await snapshotIn(join(root, "data"), await log.id()));
    }
    return rows;
  } finally {
    await log.close();
    rmSync(root, { recursive: true });
  }
}

export async function benchProducers(count = 100_000): Promise<void> {
  const [expiring, lasting] = [await rounds(count, MAX_AGE_MILLIS), await rounds(count, null)];
  printTable([
    ["producers so far", "kept, max age 10m", "snapshot bytes", "kept, no max age", "snapshot bytes"],
    ...expiring.map((row, round) => [String(((round + 1) * count) / ROUNDS), ...row, ...lasting[round]!]),
  ]);
}
