import { basename } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { reportDisplay } from "../../src/report/html/origin.js";
import { pageData } from "../../src/report/html/page-data.js";
import { checkTree } from "../../src/tree/check/check.js";
import { loadTree } from "../../src/tree/load/load.js";
import { withGitHistory } from "../../src/tree/sources/committed.js";
import { project } from "../support/project.js";
import { record } from "../support/schemas.js";
import { repository, workingTree } from "../tree/gate/repository.js";
import { order, ORDERS, versionFile } from "./orders.js";

function dataIn(cwd, overrides = {}) {
  const tree = withGitHistory(loadTree({ cwd, overrides, display: reportDisplay({ cwd, overrides }) }), undefined);
  return pageData(tree, checkTree(tree), "1.2.3");
}

const IN_PLACE = {
  "avrolve.json": { sources: ["schemas"] },
  "schemas/order.avsc": order({}),
  "schemas/user.avsc": record("User", {}),
};
const IMPORTING = {
  ...IN_PLACE,
  "schemas/cart.avdl": 'import idl "../lib/line.avdl"; record Cart { Line line; }',
  "lib/line.avdl": "record Line {}",
};
const FIRST = versionFile("Order", 1);

describe("the commit", () => {
  test.each([
    ["nothing", false, ORDERS, () => {}],
    ["a report and a note", false, ORDERS, (repo) => repo.write({ "protocols/report.html": "", "notes.txt": "" })],
    ["line endings", false, ORDERS, (repo) => repo.write({ [FIRST]: repo.read(FIRST).replaceAll("\n", "\r\n") })],
    ["an edited version", true, ORDERS, (repo) => repo.write({ [FIRST]: order({}) })],
    ["a new version", true, ORDERS, (repo) => repo.write({ [versionFile("Order", 6)]: order({}) })],
    ["a deleted protocol", true, ORDERS, (repo) => repo.remove("protocols/Single")],
    ["a deleted config", true, ORDERS, (repo) => repo.remove("avrolve.json")],
    ["a version that git ignores", true, { ...ORDERS, ".gitignore": "v5\n" }, () => {}],
    ["nothing among the sources", false, IN_PLACE, (repo) => repo.write({ "schemas/report.html": "" })],
    ["an edited source", true, IN_PLACE, (repo) => repo.write({ "schemas/order.avsc": order({ n: "int" }) })],
    ["an edited import", true, IMPORTING, (repo) => repo.write({ "lib/line.avdl": "record Line { int n = 0; }" })],
    ["a deleted source", true, IN_PLACE, (repo) => repo.remove("schemas/user.avsc")],
  ])("is named, and %s counts as a change: %s", (_, hasChanges, files, change) => {
    const repo = repository(files);
    change(repo);
    expect(dataIn(repo.folder).commit).toEqual({ id: repo.git("rev-parse", "HEAD"), hasChanges });
  });

  test("of each version that comes from git is named too", () => {
    const repo = repository(IN_PLACE);
    repo.write({ "schemas/order.avsc": order({ n: "int" }) });
    const { versions } = dataIn(repo.folder).protocols.find(({ name }) => name === "Order");
    expect(versions.map(({ commit, locked }) => [commit, locked])).toEqual([
      [repo.git("rev-parse", "HEAD"), false],
      [undefined, false],
    ]);
  });

  test("is not named outside git, or before the first commit", () => {
    const tree = workingTree(ORDERS);
    expect(dataIn(tree.folder).commit).toBeUndefined();
    tree.git("init");
    expect(dataIn(tree.folder).commit).toBeUndefined();
  });

  test("is that of the schemas, and not that of the folder in which the command runs", () => {
    const [schemas, elsewhere] = [repository(ORDERS), repository({ "notes.txt": "" })];
    expect(dataIn(elsewhere.folder, { protocols: schemas.path("protocols") }).commit).toEqual({
      id: schemas.git("rev-parse", "HEAD"),
      hasChanges: false,
    });
    expect(dataIn(elsewhere.folder, { protocols: project(ORDERS).path("protocols") }).commit).toBeUndefined();
  });
});

describe("the paths", () => {
  const UNTIDY = { ...ORDERS, "protocols/Broken.avsc": "{", "protocols/Order/v9/notes.txt": "", "src/main.ts": "" };

  test.each([
    [UNTIDY, ["src", "protocols", "protocols/Order", "protocols/Order/v4"]],
    [{ ...IN_PLACE, "schemas/bad.avsc": "{", "src/main.ts": "" }, ["src", "schemas"]],
  ])("are the same from every folder of a project, and in a clone: case %#", (files, folders) => {
    const repo = repository(files);
    const expected = dataIn(repo.folder);
    expect(JSON.stringify(expected)).toMatch(/"at","(protocols|schemas)\//);
    for (const folder of folders) expect(dataIn(repo.path(folder))).toEqual(expected);
    const clone = project();
    repo.git("clone", ".", clone.folder);
    expect(dataIn(clone.folder)).toEqual(expected);
  });

  test("do not show where a tree outside of the project lies", () => {
    const tree = project(UNTIDY);
    const text = JSON.stringify(dataIn(project().folder, { protocols: tree.path("protocols") }));
    expect(text).toContain('"protocols/Order/v4/Order.avsc:');
    expect(text).not.toContain(basename(tree.folder));
  });
});
