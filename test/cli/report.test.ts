import { readdirSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { ORDERS } from "../report/orders.js";
import { project } from "../support/project.js";

test("writes one file, the same each time, and exits with 0 although errors stand", () => {
  const { run, read, folder } = project(ORDERS);
  expect(run("report")).toMatchObject({
    status: 0,
    stderr: "",
    stdout: expect.stringContaining("avrolve-report.html"),
  });
  const first = read("avrolve-report.html");
  expect(run("report").status).toBe(0);
  expect(read("avrolve-report.html")).toBe(first);
  expect(first).not.toContain(folder);
  expect(readdirSync(folder).sort()).toEqual(["avrolve-report.html", "avrolve.json", "protocols"]);
});

test("makes the folders of the file that it is given", () => {
  const { run, read } = project(ORDERS);
  expect(run("report", "site/a b/index.html").status).toBe(0);
  expect(read("site/a b/index.html")).toMatch(/^<!doctype html>/);
});

test("replaces another file only with --force", () => {
  const { run, read } = project({ ...ORDERS, "index.html": "<h1>Ours</h1>" });
  expect(run("report", "index.html")).toMatchObject({ status: 2, stderr: expect.stringContaining("--force") });
  expect(read("index.html")).toBe("<h1>Ours</h1>");
  expect(run("report", "index.html", "--force").status).toBe(0);
  expect(read("index.html")).toMatch(/^<!doctype html>/);
});

test.each([
  [["protocols", "--force"], "is not a file"],
  [["site/"], "is not a file"],
  [["-o", "site/"], "is not a file"],
  [["-"], "not written to standard output"],
  [["a.html", "-o", "b.html"], "not both"],
  [["--out", "page.html"], "avrolve report page.html"],
  [["--protocols", "absent"], "There is no folder"],
  [["avrolve.json/page.html"], "Cannot write"],
])("refuses %j", (args, message) => {
  const { run, folder } = project(ORDERS);
  expect(run("report", ...args)).toMatchObject({ status: 2, stdout: "", stderr: expect.stringContaining(message) });
  expect(readdirSync(folder).sort()).toEqual(["avrolve.json", "protocols"]);
});
