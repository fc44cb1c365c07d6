import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { quote } from "../src/codec/code.js";

/** The folders of src/ that `generate` can copy into its output. The build joins each into one module. */
export const EMBEDDED = ["wire"] as const;
export type Embedded = (typeof EMBEDDED)[number];

export const WIRE_PACKAGE = "avrolve/wire";

/** Without an extension. No protocol's name can hold a hyphen. */
export function embeddedName(folder: Embedded): string {
  return `avrolve-${folder}`;
}

/** `wire` is where the module imports the runtime from, if it does. */
export function embeddedModule(folder: Embedded, wire: string): string {
  const root = dirname(createRequire(import.meta.url).resolve("avrolve/package.json"));
  const text = readFileSync(join(root, `dist/embedded/${folder}.txt`), "utf8");
  return text.replace(`} from ${quote(WIRE_PACKAGE)};`, `} from ${quote(wire)};`);
}
