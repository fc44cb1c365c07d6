import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "@jest/globals";
import { settle } from "../../src/tree/files/transaction.js";
import { CLI, project } from "../support/project.js";
import { enumOf } from "../support/schemas.js";
import { FIRST, history, SAFE, tree } from "../tree/trees.js";
import { snapshot } from "./snapshot.js";

/** Preloaded into the command, it sends SIGKILL just before the nth file is renamed into place. */
const KILLER = `
  const fs = require("node:fs");
  const { renameSync } = fs;
  let left = Number(process.env.KILL_AT);
  fs.renameSync = (...args) => (--left === 0 ? process.kill(process.pid, "SIGKILL") : renameSync(...args));
`;

const STOP = '(fs.writeSync(2, "stopping"), process.kill(process.pid, "SIGSTOP"), renameSync(...args))';

function runKilled(app, step, ...args) {
  const killer = project({ "killer.cjs": KILLER }).path("killer.cjs");
  const options = { cwd: app.folder, env: { ...process.env, KILL_AT: String(step) } };
  return spawnSync(process.execPath, ["--require", killer, CLI, ...args], options).signal === "SIGKILL";
}

function staged() {
  const versions = history("A", { kind: "Kind" }, { kind: "Kind", note: SAFE.note });
  const shared = { "protocols/Kind.avsc": enumOf("Kind", ["X"]) };
  const app = tree({ ...versions, ...shared, "avrolve.json": { versionOverrides: { A: 1 } } });
  app.lockAll();
  return app;
}

test.each([
  ["promote", 8],
  ["bump", 2],
])("%s, killed at each of its steps, is undone", (command, steps) => {
  const app = staged();
  const before = snapshot(app.folder);
  let step = 1;
  for (; runKilled(app, step, command, "A"); step++) {
    settle(app.folder);
    expect(snapshot(app.folder)).toEqual(before);
  }
  expect(step - 1).toBe(steps);
  expect(app.check()).toEqual([]);
});

test("the next command undoes a killed one even if it is killed too, and keeps what was edited since", () => {
  const app = staged();
  const config = app.read("avrolve.json");
  const finished = project();
  cpSync(app.folder, finished.folder, { recursive: true });
  finished.run("promote", "A");

  expect(runKilled(app, 6, "promote", "A")).toBe(true);
  expect(app.read("avrolve.json")).toBe(finished.read("avrolve.json"));
  expect(runKilled(app, 2, "status")).toBe(true);
  app.write({ "src/generated/index.ts": "// Mine now." });
  expect(app.run("status")).toMatchObject({ status: 0, stderr: expect.stringContaining("have been undone") });
  expect([app.read("avrolve.json"), app.read("src/generated/index.ts")]).toEqual([config, "// Mine now."]);
  expect(app.check()).toEqual([]);
});

test("commands that run at once lose none of each other's changes", async () => {
  const names = ["A", "B", "C", "D", "E", "F"];
  const app = tree(Object.assign({}, ...names.map((name) => history(name, FIRST))));
  const exits = names.map((name) => once(spawn(process.execPath, [CLI, "promote", name], { cwd: app.folder }), "exit"));
  expect((await Promise.all(exits)).map(([status]) => status)).toEqual(names.map(() => 0));
  expect([...app.load().lock.keys()]).toEqual(names);
  expect(Object.keys(snapshot(app.folder)).filter((path) => path.includes(".avrolve"))).toEqual([]);
});

test("a command that is suspended keeps its turn however long ago it took it", async () => {
  const app = staged();
  const killer = project({ "stop.cjs": KILLER.replace('process.kill(process.pid, "SIGKILL")', STOP) });
  const options = { cwd: app.folder, env: { ...process.env, KILL_AT: "3" } };
  const first = spawn(process.execPath, ["--require", killer.path("stop.cjs"), CLI, "promote", "A"], options);
  await once(first.stderr, "data");
  const folder = app.path(".avrolve-transaction");
  for (const path of [folder, ...readdirSync(folder).map((name) => join(folder, name))]) utimesSync(path, 0, 0);
  const second = spawn(process.execPath, [CLI, "bump", "A"], { cwd: app.folder });
  const exits = Promise.all([first, second].map((child) => once(child, "exit")));
  await sleep(1500);
  first.kill("SIGCONT");
  expect((await exits).map(([status]) => status)).toEqual([0, 0]);
  expect(app.load().protocols[0]).toMatchObject({ current: 2, versions: [{}, { locked: true }, { locked: false }] });
});
