import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import manifest from "../../package.json";
import { CLI, lonePackage, project } from "../support/project.js";
import { FIRST, fileOf, history } from "../tree/trees.js";
import { snapshot } from "./snapshot.js";

const ORDER = history("Order", FIRST);

test.each([
  ["promot Order", "Did you mean promote?"],
  ["Check", "Did you mean check?"],
  ["gen", "Did you mean generate?"],
  ["lint", "Did you mean check?"],
  ["version", "Did you mean --version?"],
  ["create users", "Did you mean store create?"],
  ["help chek", "Did you mean check?"],
  ["chek --help", "Did you mean check?"],
  ["store craete users", 'avrolve store has no command "craete". Did you mean create?'],
  ["credentials ADD ci", "Did you mean add?"],
  ["constructor", 'avrolve has no command "constructor".\n'],
  ["store", "Usage: avrolve store COMMAND"],
  ["bump", "PROTOCOL is missing.\nUsage: avrolve bump PROTOCOL... [options]\nSee avrolve bump --help."],
  ["bump ", "PROTOCOL is empty."],
  ["pin Order", "VERSION is missing."],
  ["renumber", "--base REF is missing."],
  ["status Order", '"Order" is one argument too many.'],
  ["check Order", "Order does not exist. Name a schema file, or a folder of them."],
  ["report --force --config a/avrolve.json b/avrolve.json", "avrolve report takes one config."],
  ["check --config=*/avrolve.json", "Let the shell expand the pattern"],
  ["status -- x", '"x" is one argument too many.'],
  ["unpin Order", "Did you mean promote?"],
  ["random Order 3", '"3" is one argument too many. Did you mean --count 3?'],
  ["encode Order in.jsonl", "To name a protocol, pass --protocol NAME."],
  ...["encode Order", "decode Order in.avro", "random --schema Order"].map((command) => [
    command,
    "Order is a protocol's name, not a file's. Pass it as --protocol Order",
  ]),
  ["decode Ordre", "Cannot open Ordre"],
  ["bump protocols/Order/", 'Did you mean "Order"?'],
  ["check --protocols protocols/Order/v1", "It looks like a version of Order: name the tree, protocols."],
  ["random Order -p Order", "Give PROTOCOL or --protocol, not both."],
  ["random -pOrder", "Did you mean -p Order?"],
  ["freeze Order --version 1", "avrolve freeze has no option --version."],
  ["check -base main", "Did you mean --base?"],
  ["check --Base=main", "Did you mean --base?"],
  ["publish --dryRun", "Did you mean --dry-run?"],
  ["store update users --no-verify-count", "Did you mean --no-verify-counts?"],
  ["encode --out x", "Did you mean --output?"],
  ["status --json", "Did you mean --format json?"],
  ["status --format JSON", '--format cannot be "JSON". Did you mean "json"?'],
  ["status --format", '--format needs a value. Choose from "text", "json".'],
  ["encode --codec=snapy", 'Did you mean "snappy"?'],
  ["completion zhs", 'Did you mean "zsh"?'],
  ["generate --check=no", "--check takes no value."],
  ["decode --no-connect-types=true", "--no-connect-types takes no value."],
  ["decode --hex --base64", "--hex does not go with --base64."],
  ["ingest users --metrics-host 127.0.0.1", "--metrics-host needs --metrics-port."],
  ...["bump P", "freeze P", "promote P", "pin P 1", "unlock P", "diff P 1 1", "verify P", "random P"].map((command) => [
    command.replace("P", "order"),
    'Did you mean "Order"?',
  ]),
  ["encode -p Ordre", 'Did you mean "Order"?'],
  ["decode -p ORDER", 'Did you mean "Order"?'],
  ["publish Ordre --registry http://127.0.0.1:0", 'Did you mean "Order"?'],
  ["generate --chek", "Did you mean --check?"],
  ["status --level FUL", 'Did you mean "FULL"?'],
  ["status --out a --out b", "--out is given more than once."],
  ["status --config=", "--config needs a value."],
  ["status --config nowhere.json", "There is no config nowhere.json."],
  ["status --protocols nowhere", "There is no folder nowhere."],
  ["diff Order 1 latest", '"latest" is not a version.'],
  ["diff Order 1 2", "Order has no version 2. It has v1."],
  ["status --protocols \u001b[2J", "There is no folder \\u001b[2J."],
])("%j exits with 2, and says why", (command, message) => {
  const { status, stdout, stderr } = project(ORDER).run(...command.split(" "));
  expect({ status, stdout, stderr }).toEqual({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
  expect(stderr).not.toMatch(/^\s+at /m);
});

test.each([
  ["help", "avrolve COMMAND"],
  ["help pin", "avrolve pin PROTOCOL VERSION"],
  ["help store create", "avrolve store create NAME"],
  ["store help", "avrolve store COMMAND"],
  ["store help create", "avrolve store create NAME"],
  ["-h pin", "avrolve pin PROTOCOL VERSION"],
  ["pin Order --nonsense -h", "avrolve pin PROTOCOL VERSION"],
])("%j prints help", (command, usage) => {
  const stdout = expect.stringContaining(`\nUsage: ${usage}`);
  expect(project().run(...command.split(" "))).toEqual({ status: 0, stdout, stderr: "" });
});

test.each(["help", "true", "-", "--help", "1e3", "'a'"])("%j is a value like any other", (word) => {
  const app = project(ORDER);
  expect(app.run("bump", "--", word).stderr).toContain(`There is no protocol ${JSON.stringify(word)}.`);
  expect(app.run("status", `--protocols=${word}`).stderr).toContain(`There is no folder ${word}.`);
});

test.each(["freeze", "promote"])("%s points to --to when a version follows the protocol", (step) => {
  const app = project(ORDER);
  expect(app.run(step, "Order", "v1")).toMatchObject({
    status: 2,
    stderr: `${step} takes a version with --to: avrolve ${step} Order --to v1\n`,
  });
  expect(app.run(step, "Order", "--to", "v1").stderr).not.toContain("--to");
  expect(project({ ...history("Order", FIRST), ...history("v1", FIRST) }).run(step, "Order", "v1").status).toBe(0);
});

test("an edit to a version that was never merged is told how to keep it", () => {
  const app = project({});
  app.run("init");
  app.write(history("Order", FIRST));
  const [, command] = /If it was never merged: avrolve (.*)/.exec(app.run("check").stdout);
  expect(app.run(...command.split(" ")).status).toBe(0);
  expect(app.run("check").status).toBe(0);
});

test("a protocol and a store may be called help", () => {
  const app = project(history("help", FIRST));
  expect(app.run("bump", "help").stdout).toContain("Staged help v2");
  expect(app.run("store", "create", "help", "--schema", fileOf("help", 1), "--partitions", "1").status).toBe(0);
  expect(app.run("ingest", "help")).toMatchObject({ status: 0, stdout: expect.not.stringContaining("Usage") });
});

test("a flag may stand before its command", () => {
  expect(project(ORDER).run("--level", "none", "--format=json", "status").stdout).toContain('"NONE"');
});

test("prints its version", () => {
  expect(project().run("--version")).toEqual({ status: 0, stdout: `${manifest.version}\n`, stderr: "" });
});

test("a closed pipe is no failure", async () => {
  const child = spawn(process.execPath, [CLI, "status"], { cwd: project(ORDER).folder });
  child.stdout.destroy();
  const [stderr, [status]] = await Promise.all([child.stderr.toArray(), once(child, "exit")]);
  expect({ status, stderr }).toEqual({ status: 0, stderr: [] });
});

describe("without permission", () => {
  /** Root may do anything, so there the command runs as nobody, from a copy that nobody can reach. */
  function runRestricted(app, modes, ...args) {
    const bin = lonePackage();
    for (const path of ["", ...Object.keys(snapshot(app.folder))]) chmodSync(app.path(path), 0o777);
    chmodSync(bin.folder, 0o755);
    for (const [path, mode] of Object.entries(modes)) chmodSync(app.path(path), mode);
    const options = { cwd: app.folder, encoding: "utf8", ...(process.getuid() === 0 && { uid: 65534, gid: 65534 }) };
    const { status, stderr } = spawnSync(process.execPath, [bin.cli, ...args], options);
    for (const path of Object.keys(modes)) chmodSync(app.path(path), 0o777);
    return { status, stderr };
  }

  test.each([
    [{ [fileOf("Order", 1)]: 0 }, `Cannot open ${fileOf("Order", 1)}: permission denied.\n`],
    [{ gen: 0o555 }, "Cannot write gen/index.ts: permission denied.\n"],
    [{ ".": 0o555 }, "Cannot write avrolve.lock: permission denied.\n"],
  ])("%j is one line, and nothing changes", (modes, stderr) => {
    const app = project({ ...ORDER, "gen/.keep": "" });
    const before = snapshot(app.folder);
    expect(runRestricted(app, modes, "promote", "Order", "--out", "gen")).toEqual({ status: 2, stderr });
    expect(snapshot(app.folder)).toEqual(before);
  });

  test("a read-only project still generates into another folder", () => {
    const app = project({ ...ORDER, "gen/.keep": "" });
    expect(runRestricted(app, { ".": 0o555 }, "generate", "--out", "gen")).toEqual({ status: 0, stderr: "" });
  });
});

test("promote says so where all that it does is drop a pin", () => {
  const app = project(ORDER);
  app.run("init");
  app.run("pin", "Order", "1");
  expect(app.run("promote", "Order").stdout).toContain("Dropped the pin.");
  expect(app.run("promote", "Order").stdout).not.toContain("pin");
});

test("a table is told from JSON, and IDL from a schema file", () => {
  const app = project({ ...ORDER, "in.csv": "id,total\na,1\n", "protocols/User/v1/User.avdl": "record User {}" });
  expect(app.run("encode", "in.csv", "-p", "Order").stderr).toContain("it looks like CSV: convert it to JSON lines");
  expect(app.run("check").stdout).toContain("Move User.avdl out of it, delete the folder, and run: avrolve import");
  expect(app.run("import", "in.csv").stderr).toContain("Failed with 1 error.\nNothing was changed.");
});

test("bump says where it has copied an edit that a locked version must lose", () => {
  const app = project(ORDER);
  app.run("init");
  app.write({ "protocols/Order/v1/Order.avsc": '"long"' });
  expect(app.run("bump", "Order").stdout).toContain("v2 has that edit, so undo it in v1.");
  expect(app.run("bump", "Order").stdout).not.toContain("undo");
});
