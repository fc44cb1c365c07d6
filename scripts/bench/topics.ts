// Measures typed producing and consuming on Kafka, beside kafkajs with @kafkajs/confluent-schema-registry.
import { execFile } from "node:child_process";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { installNpmClients } from "../../test/services/clients/install.js";
import { Broker } from "../kafka/broker.js";
import { importBuilt, withRegistry } from "./built.js";
import { generateLive } from "./generated.js";
import { median, printTable, speedUp } from "./measure.js";
import { peakOf, type Run } from "./stream-commands.js";
import { PARTITIONS } from "./stream-peers.js";
import type { TopicJob } from "./topics-run.js";

const RUNNER = fileURLToPath(new URL("topics-run.js", import.meta.url));
const WORKLOADS = ["Order", "Click"];
const ACTIONS = ["produce", "consume"] as const;
const [COUNT, MANY, ROUNDS] = [500_000, 5_000_000, 3];

type Trip = Record<TopicJob["action"], Run>;

async function run(job: TopicJob): Promise<Run> {
  const running = promisify(execFile)(process.execPath, [RUNNER, JSON.stringify(job)]);
  const [{ stdout }, peakMegabytes] = await Promise.all([running, peakOf(running.child)]);
  return { seconds: Number(stdout), peakMegabytes };
}

async function measure(folder: string, broker: Broker, registry: string): Promise<void> {
  const { openLog, openWriter } = await importBuilt("stream");
  const protocols = await generateLive(folder);
  const address = broker.addresses["PLAINTEXT"]!;
  const shared = { address, registry, generated: join(folder, "index.mjs"), clients: await installNpmClients() };
  let topics = 0;
  /** Each side reads what it wrote. */
  const trip = async (side: TopicJob["side"], workload: string, count: number): Promise<Trip> => {
    const [log, topic] = [await openLog(broker.location, { replicationFactor: 1 }), `topic-${topics++}`];
    const options = { registry, register: true, partitions: PARTITIONS };
    await (await openWriter(log, topic, protocols[workload]!, options)).close();
    const job = { ...shared, side, workload, count, topic };
    const runs = {
      produce: await run({ ...job, action: "produce" }),
      consume: await run({ ...job, action: "consume" }),
    };
    await log.deleteTopic(topic);
    await log.close();
    return runs;
  };

  // A small run comes first, so that neither side meets a cold broker.
  await trip("avrolve", WORKLOADS[0]!, COUNT);
  const rates = [["Records a second", "avrolve", "kafkajs", "Ratio", "avrolve's MB", "kafkajs's MB"]];
  for (const workload of WORKLOADS) {
    const trips = { avrolve: [] as Trip[], kafkajs: [] as Trip[] };
    for (let round = 0; round < ROUNDS; round++)
      for (const side of ["avrolve", "kafkajs"] as const) trips[side].push(await trip(side, workload, COUNT));
    for (const action of ACTIONS) {
      const sides = Object.values(trips).map((each) => each.map((one) => one[action]));
      const seconds = sides.map((runs) => runs.map((one) => one.seconds));
      rates.push([
        `${action}, ${workload}`,
        ...seconds.map((each) => Math.round(COUNT / median(each)).toLocaleString("en")),
        speedUp(seconds[1]!, seconds[0]!).toFixed(2),
        ...sides.map((runs) => median(runs.map((one) => one.peakMegabytes)).toFixed(0)),
      ]);
    }
  }
  printTable(rates);
  const long = await trip("avrolve", WORKLOADS[0]!, MANY);
  const title = [`Peak of own memory, ${MANY.toLocaleString("en")} orders`, "MB"];
  printTable([title, ...ACTIONS.map((action) => [action, long[action].peakMegabytes.toFixed(0)])]);
}

export async function benchTopics(folder: string): Promise<void> {
  const broker = await Broker.start();
  try {
    await withRegistry(`${folder}.db`, (url) => measure(folder, broker, url));
  } finally {
    await broker.stop();
  }
}
