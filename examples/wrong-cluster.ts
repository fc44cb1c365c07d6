// A job writes its records to the wrong cluster and its control messages to the right one. Every write is
// acknowledged, so the job sees nothing amiss. The replica counts, and the push fails.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import {
  beginPush,
  createStore,
  finishPush,
  ingest,
  type Log,
  openLog,
  push,
  readStore,
  StreamError,
  waitForPush,
  writeTask,
} from "avrolve/stream";

const schema = JSON.stringify({
  type: "record",
  name: "Price",
  fields: [
    { name: "sku", type: "string" },
    { name: "cents", type: "int" },
  ],
});

function prices(cents: number): object[] {
  return Array.from({ length: 1000 }, (_, index) => ({ sku: `sku-${index}`, cents }));
}

function showFailure(who: string): (error: unknown) => void {
  return (error) => {
    if (!(error instanceof StreamError)) throw error;
    console.log(`\n${who} fails with ${error.code}:\n  ${error.message}`);
  };
}

/** A route that is wrong where no client can see it: the log says that it is `right`, but records go to `wrong`. */
function misrouted(right: Log, wrong: Log): Log {
  // To stage the fault, this reaches past the public interface.
  const append: Log["append"] = async (topic, partition, messages) => {
    if (topic === "avrolve.admin") return right.append(topic, partition, messages);
    await wrong.createTopic(topic, { partitions: 2, maxMessageBytes: 1_000_000 });
    return wrong.append(topic, partition, messages);
  };
  return Object.assign(Object.create(right) as Log, { append });
}

const folder = mkdtempSync(join(tmpdir(), "wrong-cluster-"));
const [right, wrong, data] = [
  await openLog(join(folder, "right")),
  await openLog(join(folder, "wrong")),
  join(folder, "data"),
];
try {
  await createStore(right, "prices", { schema, partitions: 2 });
  await push(right, "prices", prices(100), { key: "sku" });
  await ingest(right, "prices", data);
  console.log("Yesterday's push is served.");

  const ticket = await beginPush(right, "prices", { key: "sku" });
  await writeTask(wrong, ticket, 0, prices(200)).catch(showFailure("A task that is set up for the wrong cluster"));

  const { recordCount } = await writeTask(misrouted(right, wrong), ticket, 0, prices(200));
  await finishPush(right, ticket);
  console.log(`\nA task behind a wrong route has ${recordCount} records acknowledged, and the push is ended.`);

  await ingest(right, "prices", data).catch(showFailure("The replica"));
  await waitForPush(right, ticket).catch(showFailure("The pusher's wait"));
  console.log(`\nThe store still serves v${String((await readStore(right, "prices")).servingVersion)}.`);
} finally {
  await Promise.all([right.close(), wrong.close()]);
  rmSync(folder, { recursive: true });
}
