// A push is mirrored to three clusters. The routes to two of them send part of it astray, and acknowledge all of it, so
// neither the pusher nor the mirrors see anything amiss. Each destination counts for itself, and the push fails.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  beginPush,
  createStore,
  DestinationsError,
  finishPush,
  ingest,
  type Log,
  mirrorStore,
  openLog,
  push,
  readStore,
  waitForPush,
  writeTask,
} from "avrolve/stream";

const schema = JSON.stringify({
  type: "record",
  name: "Stock",
  fields: [
    { name: "sku", type: "string" },
    { name: "units", type: "int" },
  ],
});

function stock(first: number, count: number): object[] {
  return Array.from({ length: count }, (_, index) => ({ sku: `sku-${first + index}`, units: index }));
}

/** Acknowledges what is sent to a version's topic, and delivers none of it. */
function astray(log: Log): Log {
  // To stage the fault, this reaches past the public interface.
  const append: Log["append"] = (topic, partition, messages) =>
    topic.startsWith("avrolve.stock.") ? Promise.resolve() : log.append(topic, partition, messages);
  return Object.assign(Object.create(log) as Log, { append });
}

const folder = mkdtempSync(join(tmpdir(), "three-destinations-"));
const home = process.cwd();
process.chdir(folder);
const [source, east, west, north] = [
  await openLog("source"),
  await openLog("east"),
  await openLog("west"),
  await openLog("north"),
];
const destinations = [east, west, north];

async function mirrorTo(routes: readonly Log[]): Promise<void> {
  await Promise.all(routes.map((route) => mirrorStore(source, route, "stock")));
}

async function ingestEverywhere(): Promise<void> {
  for (const log of destinations) {
    await ingest(log, "stock", `${log.name}-data`).catch((error: unknown) => {
      if ((error as Error).name !== "PushRejectedError") throw error;
    });
  }
}

try {
  await createStore(source, "stock", { schema, partitions: 1 });
  const yesterday = await push(source, "stock", stock(0, 1000), { key: "sku" });
  await mirrorTo(destinations);
  await ingestEverywhere();
  await waitForPush(source, yesterday, { destinations });
  console.log("All three destinations have verified yesterday's push.");

  const today = await beginPush(source, "stock", { key: "sku", tasks: 2 });
  await mirrorTo(destinations);
  await writeTask(source, today, 0, stock(0, 600));
  await mirrorTo([east, astray(west), astray(north)]);
  await writeTask(source, today, 1, stock(600, 400));
  await mirrorTo([east, west, astray(north)]);
  await finishPush(source, today);
  await mirrorTo(destinations);
  console.log("Every write of today's push was acknowledged, and every mirror has caught up.");

  await ingestEverywhere();
  await waitForPush(source, today, { destinations }).catch((error: unknown) => {
    if (!(error instanceof DestinationsError)) throw error;
    console.log(`\n${error.code}: ${error.message}\n`);
  });
  for (const log of destinations) {
    console.log(`${log.name} serves v${String((await readStore(log, "stock")).servingVersion)}.`);
  }
} finally {
  await Promise.all([source, ...destinations].map((log) => log.close()));
  process.chdir(home);
  rmSync(folder, { recursive: true });
}
