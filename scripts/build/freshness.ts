// By content, not by time: git and npm both give files new times.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";

export const VALIDATORS = join("src", "tree", "validators.js");
const STAMP = join("dist", ".stamp");
const SOURCES = [
  "src",
  "codegen",
  "json-schemas",
  "scripts/build",
  "scripts/build.ts",
  "LICENSE",
  "package.json",
  "package-lock.json",
  "tsconfig.json",
  "tsconfig.build.json",
];

function filesOf(path: string): string[] {
  if (!existsSync(path)) return [];
  return statSync(path).isDirectory() ? readdirSync(path).flatMap((name) => filesOf(join(path, name))) : [path];
}

function digestOf(files: readonly string[]): string {
  const hash = createHash("sha256");
  for (const file of files.toSorted()) hash.update(`\0${file}\0`).update(readFileSync(file));
  return hash.digest("hex");
}

export function sourceDigest(): string {
  return digestOf(SOURCES.flatMap(filesOf).filter((file) => file !== VALIDATORS));
}

function stampOf(digest: string): string {
  return `${digest} ${digestOf(["dist", VALIDATORS].flatMap(filesOf).filter((file) => file !== STAMP))}`;
}

/** Whether a whole build of these sources is there, with nothing added, changed or removed since. */
export function isBuiltFrom(digest: string): boolean {
  return existsSync(STAMP) && readFileSync(STAMP, "utf8") === stampOf(digest);
}

export function recordBuild(digest: string): void {
  writeFileSync(STAMP, stampOf(digest));
}
