import { readdirSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { openLog } from "../../src/stream/index.js";
import { dumped, jsonLines, start } from "../cli/ingest-support.js";
import { byId, items, nowhere, pushByHand, SCHEMA, until } from "../stream/replica/support.js";
import { project } from "../support/project.js";
import { useBroker } from "./broker.js";
import { metaOf } from "../stream/meta.js";

const broker = useBroker();

async function storeNamed(name, partitions) {
  const { folder, write, path } = project({ "item.avsc": SCHEMA });
  const online = (...args) => start(folder, ...args, "--log", broker().location);
  const created = await online("store", "create", name, "--schema", "item.avsc", "--partitions", `${partitions}`).ended;
  expect(created).toMatchObject({ status: 0 });
  return {
    path,
    online,
    push(records, ...args) {
      write({ "items.jsonl": jsonLines(records) });
      return online("push", name, "items.jsonl", "--key", "id", ...args).ended;
    },
    dump: async (...args) => dumped((await start(folder, "dump", name, ...args).ended).stdout),
  };
}

async function withLog(work) {
  const log = await openLog(broker().location);
  return work(log).finally(() => log.close());
}

test("a full push is verified and served, and one that falls short is not", async () => {
  const store = await storeNamed("items", 3);
  const follower = store.online("ingest", "items", "--follow");
  const records = [...items(20_000), { id: "big", text: "x".repeat(3e6) }];
  expect(await store.push(records, "--wait")).toMatchObject({ status: 0 });
  await until(() => follower.output.stdout.includes("v1"));
  expect(await store.dump()).toEqual(byId(records));

  await withLog(async (log) => {
    const short = await pushByHand(log, 3);
    await short.finish([await short.write(items(30), short.producer(nowhere))]);
  });
  await until(() => follower.output.stderr.includes("RECORD_COUNT_DEFICIT"));
  follower.child.kill("SIGTERM");
  expect(await follower.ended).toMatchObject({ status: 0 });
  expect(await store.online("ingest", "items").ended).toMatchObject({ status: 1 });
  expect(await store.dump()).toEqual(byId(records));
});

test("a push and a following ingest outlive a broker that is killed in the middle", async () => {
  const store = await storeNamed("restarted", 2);
  const follower = store.online("ingest", "restarted", "--follow");
  const pusher = store.online("push", "restarted", "--key", "id", "--wait");
  const records = items(40_000, "x".repeat(100));
  pusher.child.stdin.write(jsonLines(records.slice(0, 20_000)));
  await withLog((log) => until(async () => (await log.extents("avrolve.restarted.v1"))?.[0].end > 1000));
  await broker().kill();
  pusher.child.stdin.end(jsonLines(records.slice(20_000)));
  await broker().restart();

  expect(await pusher.ended).toMatchObject({ status: 0 });
  await until(() => follower.output.stdout.includes("v1"));
  expect(await store.dump()).toEqual(byId(records));
  const [{ reports }] = (await withLog((log) => metaOf(log, "restarted"))).versions;
  expect(reports[0].recordCount + reports[1].recordCount).toBe(40_000n);
}, 240_000);

test("a group takes over the partitions of a member that was killed", async () => {
  const store = await storeNamed("shared", 4);
  const records = items(4000);
  const pusher = store.online("push", "shared", "--key", "id");
  pusher.child.stdin.write(jsonLines(records.slice(0, 2000)));
  const dead = store.online("ingest", "shared", "--group", "g", "--follow");
  await withLog((log) => until(() => log.extents("avrolve.shared.group.g")));
  dead.child.kill("SIGKILL");
  pusher.child.stdin.end(jsonLines(records.slice(2000)));
  await pusher.ended;

  const members = [0, 1].map(() => store.online("ingest", "shared", "--group", "g").ended);
  expect(await Promise.all(members)).toMatchObject([{ status: 0 }, { status: 0 }]);
  expect(await store.dump()).toEqual(byId(records));
  expect(readdirSync(store.path(".avrolve/data/versions"))).toHaveLength(1);
});
