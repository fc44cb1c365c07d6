// Builds dist/, unless it was built from these very sources. --no-types skips the declarations, which take longest,
// and --only-cli all but the command.
import { rmSync } from "node:fs";
import { isBuiltFrom, recordBuild, sourceDigest } from "./build/freshness.js";

async function buildCommand(): Promise<void> {
  const { buildCli, buildRegistryWorker, buildValidators } = await import("./build/cli.js");
  const { buildPages } = await import("./build/pages.js");
  buildValidators();
  await Promise.all([buildCli(), buildRegistryWorker(), buildPages()]);
  (await import("./build/embedded.js")).buildEmbedded();
}

async function buildCode(): Promise<void> {
  await buildCommand();
  await (await import("./build/library.js")).buildLibrary();
}

async function build(digest: string): Promise<void> {
  if (process.argv.includes("--only-cli")) return buildCommand();
  if (process.argv.includes("--no-types")) return buildCode();
  rmSync("dist", { recursive: true, force: true });
  const { buildTypes } = await import("./build/types.js");
  await Promise.all([buildTypes(), buildCode()]);
  recordBuild(digest);
}

const digest = sourceDigest();
if (!isBuiltFrom(digest)) await build(digest);
