// The texts that `generate` copies into a user's project. Each is one module, so that its inner names stay private.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { EMBEDDED, WIRE_PACKAGE } from "../../codegen/embedded.js";
import { flatten } from "./flatten.js";

/** Declared within the module, so that it needs neither Node's types nor the DOM's, and clashes with neither. */
const WEB_GLOBALS = {
  TextDecoder:
    "new (label?: string, options?: { fatal?: boolean; ignoreBOM?: boolean }) => { decode(bytes: Uint8Array): string }",
  TextEncoder:
    "new () => { encode(text: string): Uint8Array; encodeInto(text: string, to: Uint8Array): { read: number; written: number } }",
};

export function buildEmbedded(): void {
  const copyright = /^Copyright .*$/m.exec(readFileSync("LICENSE", "utf8"))![0];
  const head = `/*! ${copyright}. SPDX-License-Identifier: MIT */\n/// <reference lib="es2022" />\n`;
  mkdirSync("dist/embedded", { recursive: true });
  for (const folder of EMBEDDED) {
    const text = flatten(resolve("src", folder, "index.ts"), WIRE_PACKAGE);
    const globals = Object.entries(WEB_GLOBALS)
      .filter(([name]) => text.includes(`new ${name}(`))
      .map(([name, type]) => `declare const ${name}: ${type};\n`);
    writeFileSync(`dist/embedded/${folder}.txt`, `${head}${globals.join("")}\n${text}`);
  }
}
