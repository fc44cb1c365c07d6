// The bare engine and the bare Kafka client do the writes of a push or an ingest and nothing else.
import { createHash } from "node:crypto";
import kafkajs from "kafkajs";
import { open } from "lmdb";

export const PARTITIONS = 4;
export const KEY_LENGTH = 16;
export const VALUE_BYTES = 100;
const COMMIT_RECORDS = 5000;
const TOPIC = "bare";

interface Puts {
  readonly put: (key: Buffer, value: Buffer) => void;
  readonly close: () => Promise<void>;
}

export function randomKey(index: number): string {
  return createHash("md5").update(String(index)).digest("hex").slice(0, KEY_LENGTH);
}

export function risingKey(index: number): string {
  return String(index).padStart(KEY_LENGTH, "0");
}

/** Makes one put for each record, in durable commits. */
function openPuts(path: string): Puts {
  const database = open<Buffer, Buffer>({ path, encoding: "binary", keyEncoding: "binary", overlappingSync: false });
  const pending: (readonly [Buffer, Buffer])[] = [];
  const commit = (): void => {
    database.transactionSync(() => {
      for (const [key, value] of pending.splice(0)) database.putSync(key, value);
    });
  };
  return {
    put: (key, value) => {
      if (pending.push([key, value]) === COMMIT_RECORDS) commit();
    },
    close: () => (commit(), database.close()),
  };
}

export async function secondsOf(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export function bareEngine(path: string, keys: readonly Buffer[]): Promise<number> {
  const value = Buffer.alloc(VALUE_BYTES, "v");
  return secondsOf(() => {
    const puts = openPuts(path);
    for (const key of keys) puts.put(key, value);
    return puts.close();
  });
}

function clientOf(address: string): kafkajs.Kafka {
  return new kafkajs.Kafka({ brokers: [address], logLevel: kafkajs.logLevel.NOTHING });
}

export async function bareProducer(address: string, keys: readonly Buffer[]): Promise<number> {
  const admin = clientOf(address).admin();
  await admin.createTopics({ topics: [{ topic: TOPIC, numPartitions: PARTITIONS }], waitForLeaders: false });
  await admin.disconnect();
  const producer = clientOf(address).producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
  const value = Buffer.alloc(VALUE_BYTES, "v");
  return secondsOf(async () => {
    await producer.connect();
    for (let from = 0; from < keys.length; from += COMMIT_RECORDS) {
      const messages = keys.slice(from, from + COMMIT_RECORDS).map((key) => ({ key, value }));
      await producer.send({ topic: TOPIC, acks: -1, messages });
    }
    await producer.disconnect();
  });
}

/** Reads what `bareProducer` wrote, and puts it. */
export async function bareConsumer(address: string, path: string, recordCount: number): Promise<number> {
  const consumer = clientOf(address).consumer({ groupId: TOPIC, maxWaitTimeInMs: 100 });
  const seconds = await secondsOf(async () => {
    const puts = openPuts(path);
    await consumer.subscribe({ topic: TOPIC, fromBeginning: true });
    let left = recordCount;
    await new Promise<void>((resolve, reject) => {
      const eachBatch = (payload: kafkajs.EachBatchPayload): Promise<void> => {
        for (const { key, value } of payload.batch.messages) puts.put(key!, value!);
        left -= payload.batch.messages.length;
        if (left <= 0) resolve();
        return payload.heartbeat();
      };
      consumer.run({ autoCommit: false, eachBatch }).catch(reject);
    });
    await puts.close();
  });
  await consumer.disconnect();
  return seconds;
}
