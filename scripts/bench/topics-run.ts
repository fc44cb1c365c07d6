// Runs one side of the topics benchmark in its own process, and prints the seconds from connecting to the last record.
import { createRequire } from "node:module";
import { pathToFileURL } from "node:url";
import type { EachBatchPayload } from "kafkajs";
import { importBuilt } from "./built.js";
import type { Protocols } from "./generated.js";
import { LIVE_WORKLOADS, MESSAGES } from "./live-traffic.js";
import { sink } from "./measure.js";
import { secondsOf } from "./stream-peers.js";

export interface TopicJob {
  readonly side: "avrolve" | "kafkajs";
  readonly action: "produce" | "consume";
  readonly workload: string;
  readonly count: number;
  readonly topic: string;
  readonly address: string;
  readonly registry: string;
  /** The generated module, and a file to resolve the peer's registry client from. */
  readonly generated: string;
  readonly clients: string;
}

interface SchemaRegistry {
  getLatestSchemaId: (subject: string) => Promise<number>;
  encode: (id: number, value: unknown) => Promise<Buffer>;
  decode: (message: Buffer) => Promise<unknown>;
}

/** kafkajs batches nothing by itself. */
const PEER_BATCH = 1000;

const job = JSON.parse(process.argv[2]!) as TopicJob;
const { action, workload, count, topic, address, registry } = job;
const protocol = ((await import(pathToFileURL(job.generated).href)) as Protocols)[workload]!;
const { next } = LIVE_WORKLOADS.find(({ name }) => name === workload)!;
const values = action === "produce" ? Array.from({ length: MESSAGES }, next) : [];

async function inAvrolve(): Promise<number> {
  const stream = await importBuilt("stream");
  const log = await stream.openLog(`kafka://${address}`);
  return secondsOf(async () => {
    if (action === "produce") {
      const writer = await stream.openWriter(log, topic, protocol, { registry });
      for (let at = 0; at < count; at++) await writer.put(`key-${at}`, values[at % MESSAGES]);
      return writer.close();
    }
    let left = count;
    for await (const change of await stream.openConsumer(log, topic, protocol, { registry, group: `${topic}.ours` })) {
      [sink[0], sink[1]] = [change.key, change.value];
      if (--left === 0) break;
    }
  }).finally(() => log.close());
}

async function inKafkajs(): Promise<number> {
  const { default: kafkajs } = await import("kafkajs");
  const library = createRequire(job.clients)("@kafkajs/confluent-schema-registry") as {
    SchemaRegistry: new (options: object) => SchemaRegistry;
  };
  const schemas = new library.SchemaRegistry({ host: registry });
  const kafka = new kafkajs.Kafka({ brokers: [address], logLevel: kafkajs.logLevel.NOTHING });
  if (action === "produce") {
    const id = await schemas.getLatestSchemaId(`${topic}-value`);
    const header = Buffer.alloc(5);
    header.writeInt32BE(id, 1);
    // It encodes values of the shapes that it decodes.
    const own: unknown[] = [];
    for (const value of values.splice(0))
      own.push(await schemas.decode(Buffer.concat([header, protocol.encode(value)])));
    const producer = kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner });
    return secondsOf(async () => {
      await producer.connect();
      let sent: Promise<unknown> | undefined;
      for (let at = 0; at < count;) {
        const messages = [];
        for (; at < count && messages.length < PEER_BATCH; at++)
          messages.push({ key: `key-${at}`, value: await schemas.encode(id, own[at % MESSAGES]) });
        // It encodes the next batch while the last is on its way.
        await sent;
        sent = producer.send({ topic, acks: -1, messages });
      }
      await sent;
    }).finally(() => producer.disconnect());
  }
  const consumer = kafka.consumer({ groupId: `${topic}.theirs`, maxWaitTimeInMs: 100 });
  return secondsOf(async () => {
    await consumer.subscribe({ topic, fromBeginning: true });
    let left = count;
    await new Promise<void>((resolve, reject) => {
      const eachBatch = async (payload: EachBatchPayload): Promise<void> => {
        const { batch } = payload;
        for (const { key, value } of batch.messages)
          [sink[0], sink[1]] = [key!.toString(), await schemas.decode(value!)];
        if ((left -= batch.messages.length) <= 0) resolve();
        await payload.heartbeat();
      };
      consumer.run({ eachBatch }).catch(reject);
    });
  }).finally(() => consumer.disconnect());
}

console.log(await (job.side === "avrolve" ? inAvrolve() : inKafkajs()));
