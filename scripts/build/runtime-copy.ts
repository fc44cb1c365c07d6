// The text that `"runtime": "copy"` puts into a user's project: src/wire as one TypeScript module. In one module the
// tables stay constants that are not exported, which their speed needs, and no import needs an extension.
import { readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { flatten } from "./flatten.js";
import { WIRE } from "./rollup.js";

/** Declared within the module, so that it needs neither Node's types nor the DOM's, and clashes with neither. */
const WEB_GLOBALS = {
  TextDecoder:
    "new (label?: string, options?: { fatal?: boolean; ignoreBOM?: boolean }) => { decode(bytes: Uint8Array): string }",
  TextEncoder:
    "new () => { encode(text: string): Uint8Array; encodeInto(text: string, to: Uint8Array): { read: number; written: number } }",
};

export function buildRuntimeCopy(): void {
  const text = flatten(resolve(WIRE, "index.ts"));
  const copyright = /^Copyright .*$/m.exec(readFileSync("LICENSE", "utf8"))![0];
  const globals = Object.entries(WEB_GLOBALS)
    .filter(([name]) => text.includes(`new ${name}(`))
    .map(([name, type]) => `declare const ${name}: ${type};\n`);
  const head = `/*! ${copyright}. SPDX-License-Identifier: MIT */\n/// <reference lib="es2022" />`;
  writeFileSync("dist/wire-copy.txt", [head, globals.join(""), text].join("\n"));
}
