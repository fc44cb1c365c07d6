import { rmSync } from "node:fs";
import { resolve } from "node:path";
import type { GetManualChunk, OutputOptions } from "rollup";
import { entryFiles } from "./entries.js";
import { bundle, COMMON_JS, WIRE } from "./rollup.js";

/** The chunk takes in all that the index imports, so `avrolve/wire` is one file, and holds nothing of the others. */
const wireChunk: GetManualChunk = (file) => (file === resolve(WIRE, "index.ts") ? "wire" : undefined);

function layout(extension: string): OutputOptions {
  return {
    dir: "dist",
    entryFileNames: `[name]${extension}`,
    chunkFileNames: `shared/[name]${extension}`,
    manualChunks: wireChunk,
    hoistTransitiveImports: false,
    minifyInternalExports: false,
  };
}

/** Entry points share chunks, so that each class and each cache exists once in a module format. */
export async function buildLibrary(): Promise<void> {
  const library = await bundle(entryFiles((source) => resolve(`${source}.ts`)));
  rmSync("dist/shared", { recursive: true, force: true });
  await library.write({ ...layout(".js"), format: "es", generatedCode: "es2015" });
  await library.write({ ...layout(".cjs"), ...COMMON_JS });
}
