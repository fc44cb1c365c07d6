// Measures `check` and `verify`.
import { execFileSync } from "node:child_process";
import { cpSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { avrolve } from "./built.js";
import type { PairsResult } from "./checks-run.js";
import { median, millisOf, printTable } from "./measure.js";
import { protocolNames, schemaTextOf, TREE, versionsOf } from "./tree.js";

function allPairs(checker: "avsc" | "avrolve"): PairsResult {
  const args = [fileURLToPath(new URL("checks-run.js", import.meta.url)), checker];
  return JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" })) as PairsResult;
}

/** Commits the adopted tree, and then stages a version of AdminOperation with a new field. */
function prepareBranch(folder: string): void {
  const fileOf = (name: string, version: number): string =>
    join(folder, "protocols", name, `v${version}`, `${name}.avsc`);
  for (const name of protocolNames()) {
    for (const version of versionsOf(name)) {
      mkdirSync(dirname(fileOf(name, version)), { recursive: true });
      writeFileSync(fileOf(name, version), schemaTextOf(name, version));
    }
  }
  avrolve(folder, "init");
  const identity = ["-c", "user.name=bench", "-c", "user.email=bench@example.com", "-c", "commit.gpgsign=false"];
  for (const args of [
    ["init", "-b", "main"],
    ["add", "."],
    ["commit", "-m", "Adopt the tree"],
  ]) {
    execFileSync("git", [...identity, ...args], { cwd: folder, stdio: "pipe" });
  }
  avrolve(folder, "bump", "AdminOperation");
  const file = fileOf("AdminOperation", versionsOf("AdminOperation").at(-1)! + 1);
  const schema = JSON.parse(readFileSync(file, "utf8")) as { fields: unknown[] };
  schema.fields.push({ name: "addedByTheBenchmark", type: "int", default: 0 });
  writeFileSync(file, JSON.stringify(schema, null, 2));
}

/** Gives the median wall times of commands that take turns. */
function timeCommands(rounds: number, ...commands: (() => void)[]): number[] {
  const times = Array.from({ length: rounds }, () => commands.map(millisOf));
  return commands.map((_, index) => median(times.map((round) => round[index]!)));
}

export function benchChecks(folder: string): void {
  const [peer, ours] = [allPairs("avsc"), allPairs("avrolve")];
  const row = (name: string, { compatible, millis, megabytes }: PairsResult): string[] => [
    name,
    ...[compatible, millis, megabytes].map((figure) => figure.toFixed(0)),
    (peer.millis / millis).toFixed(1),
  ];
  printTable([
    [`all ${ours.pairs} pairs`, "compatible", "ms", "peak MB", "x avsc"],
    row("avsc", peer),
    row("avrolve", ours),
  ]);

  prepareBranch(folder);
  const [gate = NaN] = timeCommands(5, () => {
    avrolve(folder, "check", "--base", "main");
  });
  const [small = NaN, bare = NaN] = timeCommands(
    21,
    () => {
      avrolve(".", "check");
    },
    () => execFileSync(process.execPath, ["-e", "0"]),
  );
  printTable([
    ["command", "ms", "as a multiple of", "ratio"],
    ["check --base, one new version", gate.toFixed(0), "avsc on all pairs", (gate / peer.millis).toFixed(3)],
    ["check, the project's own tree", small.toFixed(0), "node -e 0", (small / bare).toFixed(2)],
  ]);
}

/** Times `verify` on the adopted tree, beside `check` on the same tree. */
export function benchVerify(folder: string): void {
  cpSync(TREE, join(folder, "protocols"), { recursive: true });
  avrolve(folder, "init");
  const secondsOf = (...args: string[]): number =>
    millisOf(() => {
      avrolve(folder, ...args);
    }) / 1000;
  const [check, verify] = [secondsOf("check"), secondsOf("verify", "--seed", "1")];
  printTable([
    ["Adopted tree", "seconds", "times check"],
    ["check", check.toFixed(2), "1"],
    ["verify, default runs", verify.toFixed(1), (verify / check).toFixed(0)],
  ]);
}
