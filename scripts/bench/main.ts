// Measures the built package beside its peers. Name some parts to run only those. Run nothing else meanwhile.
// It is bundled first, so that no TypeScript loader shares the process with what is measured.
import { mkdtempSync, rmSync } from "node:fs";
import { cpus, tmpdir } from "node:os";
import { join } from "node:path";
import { benchChecks, benchVerify } from "./checks.js";
import { benchCodecs, benchLive } from "./codecs.js";
import { benchCold } from "./cold.js";
import { benchContainers } from "./containers.js";
import { benchDeserializer } from "./deserializer.js";
import { benchInPlace } from "./in-place.js";
import { benchJson } from "./json.js";
import { benchMirror } from "./mirror.js";
import { benchPartitions } from "./partitions.js";
import { benchProducers } from "./producers.js";
import { benchRegistry } from "./registry.js";
import { benchScale } from "./scale.js";
import { benchStream } from "./stream.js";
import { benchTopics } from "./topics.js";
import { hasCorpus, TREE } from "./tree.js";
import { benchValidation } from "./validation.js";

const PARTS = new Map<string, (scratch: string) => Promise<void> | void>([
  ["live", benchLive],
  ["codec", benchCodecs],
  ["cold", benchCold],
  ["check", benchChecks],
  ["scale", benchScale],
  ["in-place", benchInPlace],
  ["verify", benchVerify],
  ["json", benchJson],
  ["validation", benchValidation],
  ["containers", benchContainers],
  ["stream", benchStream],
  ["topics", benchTopics],
  ["partitions", benchPartitions],
  ["mirror", benchMirror],
  ["producers", () => benchProducers()],
  ["registry", benchRegistry],
  ["deserializer", benchDeserializer],
]);

const names = process.argv.length > 2 ? process.argv.slice(2) : [...PARTS.keys()];
const unknown = names.find((name) => !PARTS.has(name));
if (unknown !== undefined)
  throw new Error(`There is no part ${unknown}. The parts are ${[...PARTS.keys()].join(", ")}.`);

console.log(`Node ${process.version}, ${cpus().length} x ${cpus()[0]?.model}, on ${TREE}`);
if (!hasCorpus) console.log("../shared/corpus is absent, so the project's own protocols stand in for it.");
for (const name of names) {
  const scratch = mkdtempSync(join(tmpdir(), "avrolve-bench-"));
  try {
    await PARTS.get(name)!(join(scratch, name));
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
