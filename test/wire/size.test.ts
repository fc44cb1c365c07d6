import { gzipSync } from "node:zlib";
import { expect, test } from "@jest/globals";
import { buildSync } from "esbuild";
import { ROOT } from "../support/project.js";

test("all of avrolve/wire, minified, is under 5 KB gzipped", () => {
  const stdin = { contents: 'export * from "avrolve/wire";', resolveDir: ROOT };
  const { outputFiles } = buildSync({
    stdin,
    bundle: true,
    minify: true,
    format: "esm",
    write: false,
    tsconfigRaw: {},
  });
  expect(outputFiles[0].text).toContain("UnknownVersionError");
  expect(gzipSync(outputFiles[0].contents, { level: 9 }).length).toBeLessThan(5 * 1024);
});
