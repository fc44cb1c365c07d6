import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { push, updateStore } from "../../src/stream/index.js";
import { byId, FIELDS, items, nowhere, until, world } from "../stream/replica/support.js";
import { CLI } from "../support/project.js";
import { dumped, start } from "./ingest-support.js";

const run = (w, command, ...args) => start(w.root, command, "items", "--data", "data", ...args).ended;
const ingest = (w, ...args) => start(w.root, "ingest", "items", "--data", "data", "--log", "log", ...args);
const withFields = (...more) => JSON.stringify({ type: "record", name: "Item", fields: [...FIELDS, ...more] });

describe("ingest", () => {
  test("serves a push, which get and dump read without the log, as the newest schema", async () => {
    const w = await world();
    await w.push([...items(2), ...["007", "7", "", "-x", '"k0"', "1e3"].map((id) => ({ id, text: `is ${id}` }))]);
    await updateStore(w.log, "items", { schema: withFields({ name: "n", type: "long", default: 5 }) });
    expect(await ingest(w).ended).toMatchObject({ status: 0, stdout: "Serving items v1 from data.\n", stderr: "" });
    await w.log.close();
    rmSync(join(w.root, "log"), { recursive: true });

    for (const args of [["007"], [""], ["--", "-x"], ['"k0"'], ["1e3"]]) {
      const id = args.at(-1);
      expect((await run(w, "get", ...args)).stdout).toBe(`${JSON.stringify({ id, text: `is ${id}`, n: 5 })}\n`);
    }
    expect(await run(w, "get", "k9")).toMatchObject({ status: 1, stdout: "", stderr: 'items v1 has no key "k9".\n' });
    const lines = (await run(w, "dump")).stdout.split("\n");
    expect(lines).toHaveLength(9);
    expect(lines).toContain('{"key":"k0","value":{"id":"k0","text":"a","n":5}}');
  });

  test("get takes a long exactly, and says when a key is not one", async () => {
    const w = await world();
    await updateStore(w.log, "items", { schema: withFields({ name: "n", type: "long", default: 0 }) });
    const numbers = [-5n, 9007199254740993n, 9007199254740992n];
    await push(
      w.log,
      "items",
      numbers.map((n) => ({ id: `${n}`, text: "", n })),
      { key: "n" },
    );
    await w.ingest();
    for (const n of numbers) expect((await run(w, "get", `${n}`)).stdout).toContain(`"id":"${n}"`);
    expect(await run(w, "get", "five")).toMatchObject({ status: 2, stderr: expect.stringContaining("type long") });
  });

  test("exits 1 with the code, the partition and both counts, and the old version still serves", async () => {
    const w = await world(1);
    await w.push(items(2, "old"));
    const short = await w.begin();
    await short.finish([await short.write(items(9), short.producer(nowhere))]);
    expect(await ingest(w).ended).toMatchObject({
      status: 1,
      stdout: "Serving items v1 from data.\n",
      stderr:
        "The push of items v2 failed. RECORD_COUNT_DEFICIT: avrolve.items.v2, partition 0: expected 9 records, but received 0.\n",
    });
    expect(dumped((await run(w, "dump")).stdout)).toEqual(byId(items(2, "old")));
  });

  test("mistakes are named, and leave no folder", async () => {
    const w = await world();
    const fails = (status, text) => ({ status, stdout: "", stderr: expect.stringContaining(text) });
    expect(await run(w, "get", "k")).toMatchObject(fails(2, "There is no replica at"));
    expect(await ingest(w, "--group", "a/b").ended).toMatchObject(fails(2, "cannot name a group"));
    const typo = await start(w.root, "ingest", "itemz", "--data", "data", "--log", "log").ended;
    expect(typo.stderr).toContain("Did you mean items?");
    expect(existsSync(w.data)).toBe(false);
    await w.ingest();
    expect(await run(w, "dump")).toMatchObject(fails(1, "serves no version of items yet"));
    expect(await run(w, "get")).toMatchObject(fails(2, "KEY is missing"));
    expect(await start(w.root, "get", "itemz", "k", "--data", "data").ended).toMatchObject(fails(2, "Did you mean"));
  });

  test("follows, serves metrics on loopback, and stops cleanly", async () => {
    const w = await world();
    const { child, output, ended } = ingest(w, "--follow", "--metrics-port", "0");
    await w.push(items(5));
    await until(() => output.stdout.includes("v1"));
    const [url] = /http:\/\/127\.0\.0\.1:\d+\/metrics/.exec(output.stderr);
    expect(await (await fetch(url)).text()).toContain('avrolve_serving_version{store="items"} 1');
    child.kill("SIGTERM");
    expect(await ended).toMatchObject({ status: 0, stdout: "Serving items v1 from data.\n" });
  });

  test("a full disk is an error, not a verdict, and the next run carries on", async () => {
    const w = await world();
    await w.push(items(3000, "x".repeat(1000)));
    const limited = ['ulimit -f 1024; exec "$@"', "sh", process.execPath, CLI, "ingest", "items", "--data", "data"];
    const { status, stderr } = spawnSync("sh", ["-c", ...limited, "--log", "log"], { cwd: w.root, encoding: "utf8" });
    expect([status, stderr]).toEqual([2, expect.stringContaining("LOG_FULL")]);
    expect(await w.version(1)).toMatchObject({ status: "PUSHED", reports: [] });
    await w.ingest();
    expect(Object.keys(await w.contents())).toHaveLength(3000);
  });

  test("a dump that is slow to be read stays whole, and one that is killed keeps nothing on disk", async () => {
    const w = await world(8);
    const old = items(4000, "x".repeat(500));
    await w.push(old);
    await w.ingest();
    const [slow, killed] = [0, 1].map(() => start(w.root, "dump", "items", "--data", "data"));
    await Promise.all([slow, killed].map(({ child }) => once(child.stdout, "data").then(() => child.stdout.pause())));
    await w.push(items(1));
    await w.ingest();
    expect(readdirSync(join(w.data, "versions"))).toHaveLength(2);
    killed.child.kill("SIGKILL");
    for (const { child } of [slow, killed]) child.stdout.resume();
    expect(dumped((await slow.ended).stdout)).toEqual(byId(old));
    await killed.ended;
    await w.ingest();
    expect(readdirSync(join(w.data, "versions"))).toHaveLength(1);
  });
});
