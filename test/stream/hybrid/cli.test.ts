import { expect, test } from "@jest/globals";
import { openLog } from "../../../src/stream/index.js";
import { dumped, jsonLines, start } from "../../cli/ingest-support.js";
import { project } from "../../support/project.js";
import { items, SCHEMA, until } from "../replica/support.js";
import { hybridWorld, RT } from "./support.js";

test("a hybrid store from the command line, where a flood of faults makes few lines", async () => {
  const { folder, path } = project({
    "item.avsc": SCHEMA,
    "push.jsonl": jsonLines(items(3)),
    "more.jsonl": `${jsonLines(items(2, "b", 2))}{"id":7}\n`,
  });
  const run = (line) => start(folder, ...line.split(" ")).ended;
  await run("store create items --schema item.avsc --partitions 1 --rewind 1h --source east --snapshots");
  await run("push items push.jsonl --key id");
  const [written, deleted] = await Promise.all([
    run("write items more.jsonl --source east"),
    run("write items --delete k0"),
  ]);
  expect(written).toMatchObject({ status: 1, stderr: expect.stringMatching(/line 3.*\nThe first 2 records went/) });
  expect(deleted).toMatchObject({ status: 0, stdout: "Wrote 1 delete for items to .avrolve/log.\n" });
  expect(await run("ingest items")).toMatchObject({ status: 2, stderr: expect.stringContaining("--source") });

  const east = await openLog(path("east"));
  await east.append(RT, 0, Array(500).fill({ key: null, value: Buffer.from("?"), headers: [] }));
  await east.close();
  const { status, stderr } = await run("ingest items --source east");
  expect(status).toBe(1);
  expect(stderr.trimEnd().split("\n")).toEqual([
    expect.stringContaining("CORRUPT_DATA: east, avrolve.items.rt, partition 0, offset 4"),
    expect.stringContaining("498 more like it"),
    expect.stringContaining("REAL_TIME_FAULT"),
  ]);
  const [dump, shown] = await Promise.all([run("dump items"), run("store status --format json")]);
  expect(dumped(dump.stdout)).toEqual({ k1: "a", k2: "b", k3: "b" });
  expect(JSON.parse(shown.stdout).stores[0]).toMatchObject({
    hybrid: { rewindMillis: 3_600_000, snapshotsEnabled: true },
    versions: [{ status: "READY", faults: [{ partition: 0, failure: { code: "CORRUPT_DATA" } }] }],
  });
});

test("a write that is stopped says how far it came, and an ingest that cannot lead says why it serves nothing", async () => {
  const store = await hybridWorld();
  await store.push(items(1));
  const writer = start(store.root, "write", "items", "--log", "log");
  writer.child.stdin.write(jsonLines(items(2, "b")));
  await until(async () => (await store.log.extents(RT))[0].end >= 3);
  writer.child.kill("SIGINT");
  const stderr = "WRITE_INTERRUPTED: The writer was stopped by SIGINT.\nThe first 2 records went through.\n";
  expect(await writer.ended).toMatchObject({ signal: "SIGINT", stderr });
  const follower = await start(store.root, "ingest", "items", "--log", "log", "--no-lead").ended;
  expect(follower).toMatchObject({ status: 0, stderr: expect.stringContaining("v1 is hybrid, it needs a leader") });
  await store.ingest();
  expect(await store.contents()).toEqual({ k0: "b", k1: "b" });
});
