// Plain JavaScript, because it runs before anything is installed.
import { spawnSync } from "node:child_process";
import { existsSync, statSync } from "node:fs";
import process from "node:process";

const modified = (path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
const isStale = modified("node_modules/.package-lock.json") < modified("package-lock.json");

if (isStale || !existsSync("node_modules/tsx")) {
  // The npm that runs this hands down its own flags, and `npm pack --json` needs stdout to itself.
  const flags = "--include=dev --include=optional --ignore-scripts --no-audit --no-fund --no-global --no-dry-run";
  process.exitCode = spawnSync(`npm ci ${flags}`, { stdio: ["inherit", 2, 2], shell: true }).status ?? 1;
}
