// Measures the registry's deserializer beside two npm clients. Each has the schema cached, and is awaited per message.
import { createRequire } from "node:module";
import { join } from "node:path";
import type { Protocol } from "../../src/wire/index.js";
import { installNpmClients } from "../../test/services/clients/install.js";
import { importBuilt, withRegistry } from "./built.js";
import { generate } from "./generated.js";
import { geometricMean, median, printTable, sink, speedUp } from "./measure.js";
import { schemaTextOf } from "./tree.js";
import { loadWorkloads, type Workload } from "./workloads.js";

type Deserialize = (message: Buffer) => Promise<unknown>;

interface Kafkajs {
  SchemaRegistry: new (options: object) => { decode: Deserialize };
}

interface Confluent {
  SchemaRegistryClient: new (options: object) => object;
  AvroDeserializer: new (...args: unknown[]) => { deserialize: (topic: string, message: Buffer) => Promise<unknown> };
}

const WARM_MILLIS = 400;
const ROUND_MILLIS = 10;

async function nanosPerMessage(deserialize: Deserialize, messages: readonly Buffer[], millis: number): Promise<number> {
  const start = performance.now();
  for (let calls = messages.length; ; calls += messages.length) {
    for (const message of messages) sink[0] = await deserialize(message);
    const elapsed = performance.now() - start;
    if (elapsed >= millis) return (elapsed * 1e6) / calls;
  }
}

interface Comparison {
  readonly name: string;
  readonly messages: readonly Buffer[];
  /** Ours comes first, and then the peers. */
  readonly contenders: readonly { readonly deserialize: Deserialize; readonly nanos: number[] }[];
}

/** The peers give the writer's type, which is their fastest way. Ours also resolves it to the reader's. */
async function comparisonOf(
  url: string,
  require: NodeJS.Require,
  workload: Workload,
  protocol: Protocol<unknown>,
): Promise<Comparison> {
  const ours = await importBuilt("registry");
  const kafkajs = require("@kafkajs/confluent-schema-registry") as Kafkajs;
  const confluent = require("@confluentinc/schemaregistry") as Confluent;

  const client = new ours.RegistryClient(url);
  const topic = `${workload.protocol}.v${workload.writer}`;
  const header = Buffer.alloc(5);
  header.writeInt32BE(await client.register(`${topic}-value`, schemaTextOf(workload.protocol, workload.writer)), 1);
  const first = new kafkajs.SchemaRegistry({ host: url });
  const second = new confluent.AvroDeserializer(new confluent.SchemaRegistryClient({ baseURLs: [url] }), "VALUE", {});
  const all: Deserialize[] = [
    ours.createDeserializer(client, protocol),
    (message) => first.decode(message),
    (message) => second.deserialize(topic, message),
  ];
  return {
    name: workload.name,
    messages: workload.messages.map((message) => Buffer.concat([header, message])),
    contenders: all.map((deserialize) => ({ deserialize, nanos: [] })),
  };
}

async function race(comparisons: readonly Comparison[], rounds: number): Promise<void> {
  const entries = comparisons.flatMap(({ contenders, messages }) => contenders.map((one) => ({ ...one, messages })));
  for (const { deserialize, messages } of entries) {
    // The first call fetches and compiles, which is no part of warming up.
    await deserialize(messages[0]!);
    await nanosPerMessage(deserialize, messages, WARM_MILLIS);
  }
  for (let round = 0; round < rounds; round++) {
    for (const { deserialize, messages, nanos } of round % 2 === 0 ? entries : entries.toReversed()) {
      nanos.push(await nanosPerMessage(deserialize, messages, ROUND_MILLIS));
    }
  }
}

function report(comparisons: readonly Comparison[]): void {
  const ratios = comparisons.map(({ contenders: [ours, ...peers] }) =>
    Math.min(...peers.map((peer) => speedUp(peer.nanos, ours!.nanos))),
  );
  printTable([
    ["cached deserializer", "avrolve ns", "@kafkajs ns", "@confluentinc ns", "x the faster"],
    ...comparisons.map(({ name, contenders }, index) => [
      name,
      ...contenders.map(({ nanos }) => median(nanos).toFixed(0)),
      ratios[index]!.toFixed(2),
    ]),
    ["geometric mean", "", "", "", geometricMean(ratios).toFixed(2)],
  ]);
}

export async function benchDeserializer(folder: string, rounds = 61): Promise<void> {
  const require = createRequire(await installNpmClients());
  const workloads = loadWorkloads();
  const protocols = await generate(folder, workloads);
  await withRegistry(join(folder, "registry.db"), async (url) => {
    const comparisons = await Promise.all(
      workloads.map((one) => comparisonOf(url, require, one, protocols[one.protocol]!)),
    );
    await race(comparisons, rounds);
    report(comparisons);
  });
}
