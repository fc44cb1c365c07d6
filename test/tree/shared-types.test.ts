import { readdirSync, renameSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { statusOf } from "../../src/tree/release/status.js";
import { bump, unlock } from "../../src/tree/release/workflow.js";
import { enumOf, record, withDefault } from "../support/schemas.js";
import { repository, rulesOf } from "./gate/repository.js";
import { FIRST, history, tree } from "./trees.js";

const ADDRESS = { country: "Country" };
const SHARED = {
  "protocols/Address.avsc": record("Address", ADDRESS),
  "protocols/Country.avsc": enumOf("Country", ["NZ"]),
  "protocols/Unused.avsc": enumOf("Unused", ["X"]),
};
const GROWN = { "protocols/Address.avsc": record("Address", { ...ADDRESS, city: withDefault("string", "") }) };
const USER = history("User", { home: "Address" });

const filesOf = (app, folder) => readdirSync(app.path(`protocols/${folder}`)).sort();
const behind = (app) => statusOf(app.load()).map((status) => status.behind);
const bumpFirst = (app) => app.change((transaction, loaded) => bump(transaction, loaded, loaded.protocols[0]));

test("a shared type gains a field: locked versions keep theirs, and the next one follows", () => {
  const app = tree({ ...SHARED, ...USER, ...history("Visit", FIRST) });
  app.lockAll();
  expect(filesOf(app, "User/v1")).toEqual(["Address.avsc", "Country.avsc", "User.avsc"]);
  expect(behind(app)).toEqual([[], []]);

  app.write(GROWN);
  expect(app.check()).toEqual([]);
  expect(behind(app)).toEqual([["Address"], []]);

  bumpFirst(app);
  expect(filesOf(app, "User/v2")).toEqual(["User.avsc"]);
  expect(app.load().protocols[0].versions.map(({ schema }) => schema.fields[0].type.fields.length)).toEqual([1, 2]);
  expect(behind(app)).toEqual([[], []]);
});

test("bump keeps a version's own files, and knows a copy whose original was renamed", () => {
  const own = { "protocols/User/v1/Role.avsc": enumOf("Role", ["A"]) };
  const app = tree({ ...SHARED, ...history("User", { home: "Address", role: "Role" }), ...own });
  app.lockAll();
  renameSync(app.path("protocols/Address.avsc"), app.path("protocols/Places.avsc"));
  bumpFirst(app);
  expect(filesOf(app, "User/v2")).toEqual(["Role.avsc", "User.avsc"]);
});

test("a copy neither replaces the main file nor takes its place", () => {
  const main = { "protocols/User/v1/schema.avsc": record("Person", { country: "Country" }) };
  const app = tree({ ...main, "protocols/User.avsc": enumOf("Country", ["NZ"]) });
  app.lockAll();
  expect(filesOf(app, "User/v1")).toEqual(["User-2.avsc", "schema.avsc"]);
  expect(app.check()).toEqual([]);
});

test("a version that copies would alter is not locked", () => {
  const both = [enumOf("X", ["A"]), enumOf("Y", ["A"])];
  const own = { "protocols/User/v1/Y.avsc": enumOf("Y", ["B"]) };
  const app = tree({ ...history("User", { x: "X", y: "Y" }), "protocols/Both.avsc": both, ...own });
  expect(app.lockAll).toThrow(/User v1 cannot be locked/);
  expect(filesOf(app, "User/v1")).toEqual(["User.avsc", "Y.avsc"]);
});

test("unlocking removes only the copies that the root still has", () => {
  const app = tree({ ...SHARED, ...USER });
  app.lockAll();
  app.write(GROWN);
  app.change((transaction, loaded) => unlock(transaction, loaded, "User", 1));
  expect(filesOf(app, "User/v1")).toEqual(["Address.avsc", "User.avsc"]);
});

test("a breaking edit to a shared type fails the branch that makes it, for each protocol that would take it", () => {
  const files = { ...SHARED, ...USER, ...history("Shop", { at: "Address" }), ...history("Visit", FIRST) };
  const repo = repository(files, (start) => start.avrolve("init"));
  repo.write({ "protocols/Address.avsc": record("Address", { ...ADDRESS, city: "string" }) });
  const expected = ["Shop", "User"].map((protocol) => ({
    severity: "error",
    rule: "field-without-default",
    file: "protocols/Address.avsc",
    protocol,
    version: 2,
    fix: expect.stringContaining("avrolve bump Shop User"),
  }));
  expect(repo.gate()).toMatchObject(expected);
  expect(JSON.parse(repo.run("check", "--format", "json").stdout).findings).toMatchObject(expected);
  expect(repo.run("verify").status).toBe(0);

  // Once it is merged all the same, it is no fault of the next branch, and stops no other release.
  repo.commit();
  repo.git("branch", "--force", "main");
  expect(rulesOf(repo.gate())).toEqual(Array(2).fill("note field-without-default"));
  repo.avrolve("bump", "Visit");
  repo.avrolve("promote", "Visit");
});
