import { chmodSync, lstatSync, statSync, symlinkSync } from "node:fs";
import { expect, test } from "@jest/globals";
import { settle, Transaction } from "../../src/tree/files/transaction.js";
import { snapshot } from "../cli/snapshot.js";
import { project } from "../support/project.js";

const FILES = { "old/a": "a", "old/deep/b": "b", c: "c" };

function changeAll(app, transaction) {
  transaction.remove(app.path("old"));
  transaction.write(app.path("c"), "changed");
  transaction.write(app.path("new/deep/d"), "d");
}

test("shows its changes as a source before it makes them", () => {
  const app = project(FILES);
  Transaction.run(app.folder, (transaction) => {
    changeAll(app, transaction);
    expect(transaction.list(app.path("old"))).toBeUndefined();
    expect(transaction.list(app.path("new"))).toEqual([{ name: "deep", kind: "folder" }]);
    expect([String(transaction.read(app.path("c"))), app.read("c")]).toEqual(["changed", "c"]);
  });
  expect(snapshot(app.folder)).toEqual({ c: "changed", new: "(folder)", "new/deep": "(folder)", "new/deep/d": "d" });
});

test("undoes what it has done when a later write fails", () => {
  const app = project({ ...FILES, file: "" });
  const before = snapshot(app.folder);
  const plan = (transaction) => {
    changeAll(app, transaction);
    transaction.write(app.path("file/below"), "");
  };
  expect(() => Transaction.run(app.folder, plan)).toThrow(/EEXIST|ENOTDIR/);
  expect(snapshot(app.folder)).toEqual(before);
});

test("keeps a link and a file's mode", () => {
  const app = project({ real: "" });
  chmodSync(app.path("real"), 0o600);
  symlinkSync("real", app.path("link"));
  Transaction.run(app.folder, (transaction) => transaction.write(app.path("link"), "new"));
  expect(lstatSync(app.path("link")).isSymbolicLink()).toBe(true);
  expect([app.read("real"), statSync(app.path("real")).mode & 0o777]).toEqual(["new", 0o600]);
});

test("does not replay a journal that was made elsewhere", () => {
  const journal = { journalVersion: 1, identity: "0", files: [{ path: "../x", before: "eA==" }], newFolders: [] };
  const app = project({ ".avrolve-transaction/journal.json": journal });
  const before = snapshot(app.folder);
  expect(() => settle(app.folder)).toThrow(/cannot be undone here/);
  expect(snapshot(app.folder)).toEqual(before);
});
