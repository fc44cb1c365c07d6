import { rmSync } from "node:fs";
import { basename } from "node:path";
import { expect, test } from "@jest/globals";
import { planGeneration } from "../../codegen/index.js";
import { loadTree } from "../../src/tree/load/load.js";
import { project } from "../support/project.js";
import { record, withDefault } from "../support/schemas.js";

const TREE = {
  "avrolve.json": { out: "out" },
  "protocols/Job/v1/Job.avsc": record("Job", { id: "int" }),
  "protocols/Log/v1/Log.avsc": record("Log", { line: "string" }),
};

function planOf(folder) {
  const { write, remove } = planGeneration(loadTree({ cwd: folder.folder, overrides: {} }));
  const files = Object.fromEntries(Array.from(write, ([file, text]) => [`out/${basename(file)}`, text]));
  return { files, remove: remove.map((file) => basename(file)).sort() };
}

function generatedProject(more = {}) {
  const folder = project({ ...TREE, ...more });
  folder.write(planOf(folder).files);
  return folder;
}

const FRESH = { files: {}, remove: [] };

test("a staged version changes nothing, and a released one only its own protocol and the index", () => {
  const folder = generatedProject();
  folder.write({
    "protocols/Job/v2/Job.avsc": record("Job", { id: "int", retries: withDefault("int", 0) }),
    "avrolve.json": { out: "out", versionOverrides: { Job: 1 } },
  });
  expect(planOf(folder)).toEqual(FRESH);
  folder.write({ "avrolve.json": { out: "out" } });
  expect(Object.keys(planOf(folder).files)).toEqual([
    "out/index.ts",
    "out/Job.ts",
    "out/Job.codec.ts",
    "out/Job.history.ts",
  ]);
});

test("line ends and a byte order mark do not make the output stale; an edit does", () => {
  const folder = generatedProject();
  folder.write({ "out/Job.ts": `\ufeff${folder.read("out/Job.ts").replaceAll("\n", "\r\n")}` });
  expect(planOf(folder)).toEqual(FRESH);
  folder.write({ "out/Log.ts": `${folder.read("out/Log.ts")}// mine\n` });
  expect(Object.keys(planOf(folder).files)).toEqual(["out/Log.ts"]);
});

test("only its own files are removed, not a user's, nor a copy of its own", () => {
  const folder = generatedProject({ "out/helpers.ts": "export {};", "out/Old.ts/keep.txt": "" });
  folder.write({ "out/Log.backup.ts": folder.read("out/Log.ts") });
  rmSync(folder.path("protocols/Log"), { recursive: true });
  expect(planOf(folder).remove).toEqual(["Log.codec.ts", "Log.history.ts", "Log.ts"]);
});

test.each(["out/index.ts", "out/Job.ts/inside.txt"])("a user's %s is never written over", (file) => {
  expect(() => planOf(project({ ...TREE, [file]: "mine" }))).toThrow(/is in the way, and avrolve did not write it/);
});

test.each([
  [{ "package.json": { type: "module" } }, "./Job.js"],
  [{ "package.json": { name: "service" } }, "./Job"],
  [{ "avrolve.json": { out: "out", importExtension: ".ts" } }, "./Job.ts"],
])("imports suit the package: %j", (files, path) => {
  expect(planOf(project({ ...TREE, ...files })).files["out/index.ts"]).toContain(`export { Job } from "${path}";`);
});
