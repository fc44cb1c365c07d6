import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";

/** No protocol's name can hold a hyphen. */
export const RUNTIME_COPY = "avrolve-wire";

/** src/wire as one module, which the build derives. */
export function runtimeModule(): string {
  const root = dirname(createRequire(import.meta.url).resolve("avrolve/package.json"));
  return readFileSync(join(root, "dist/wire-copy.txt"), "utf8");
}
