// Writes the copy of the runtime that `generate` puts into a user's project.
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { flatten } from "./flatten.js";

/** The copy declares these itself, so that it needs neither Node's types nor the DOM's, and clashes with neither. */
const WEB_GLOBALS = {
  TextDecoder:
    "new (label?: string, options?: { fatal?: boolean; ignoreBOM?: boolean }) => { decode(bytes: Uint8Array): string }",
  TextEncoder:
    "new () => { encode(text: string): Uint8Array; encodeInto(text: string, to: Uint8Array): { read: number; written: number } }",
};

const copyright = /^Copyright .*$/m.exec(readFileSync("LICENSE", "utf8"))![0];
const head = `/*! ${copyright}. SPDX-License-Identifier: MIT */\n/// <reference lib="es2022" />\n`;
mkdirSync("dist/embedded", { recursive: true });
const wire = flatten(resolve("src/wire/index.ts"));
const globals = Object.entries(WEB_GLOBALS).map(([name, type]) => `declare const ${name}: ${type};\n`);
writeFileSync("dist/embedded/wire.txt", `${head}${globals.join("")}\n${wire}`);
