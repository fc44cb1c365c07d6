import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import type { Plugin } from "esbuild";

/** A small change to the source that a proof must notice. `from` occurs once in the file. */
export type PlantedBug = readonly [file: string, from: string, to: string];

/** Gives an esbuild plugin that puts the bug into the bundle. The source stays as it is. */
export function planting([file, from, to]: PlantedBug): Plugin {
  const parts = readFileSync(file, "utf8").split(from);
  if (parts.length !== 2)
    throw new Error(`${file} holds ${JSON.stringify(from)} ${parts.length - 1} times. Plant the bug again.`);
  return {
    name: "plant",
    setup(bundler) {
      bundler.onLoad({ filter: /\.ts$/ }, ({ path }) =>
        path === resolve(file) ? { contents: parts.join(to), loader: "ts" } : undefined,
      );
    },
  };
}
