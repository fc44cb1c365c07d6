import { spawnSync } from "node:child_process";
import { expect, test } from "@jest/globals";
import { entriesOf, lockOf, parseLock, printLock } from "../../src/tree/lock/lock.js";
import { project } from "../support/project.js";

const entry = (key, digit = "a") => [key[0], Number(key.slice(1)), digit.repeat(64)];
const lockText = (entries) => printLock(lockOf(entries));
const read = (text) => entriesOf(parseLock(Buffer.from(text), "avrolve.lock"));
const BASE = ["B1", "D1"].map((key) => entry(key));

/** What git makes of two branches that each add an entry. */
function merge(ours, theirs, ...options) {
  const app = project({ base: lockText(BASE), ours: lockText([...BASE, ours]), theirs: lockText([...BASE, theirs]) });
  const command = ["merge-file", "-p", ...options, "ours", "base", "theirs"];
  return spawnSync("git", command, { cwd: app.folder, encoding: "utf8" });
}

const withoutMarkers = (text) => text.replace(/^[<=>|]{7}.*\n/gm, "");

test("is strict JSON, sorted by name and number, with a version on each line", () => {
  const text = lockText(["B10", "B9", "A-1"].map((key) => entry(key)));
  expect(Object.keys(JSON.parse(text))).toEqual(["A/v-1", "B/v9", "B/v10", "lockVersion"]);
  expect(text.match(/^ {2}"\w+\/v-?\d+": "a{64}",$/gm)).toHaveLength(3);
  expect(lockText(read(text))).toBe(text);
});

const ADDITIONS = ["A1", "B2", "C1", "D2", "E1"];

test.each(ADDITIONS.flatMap((ours, index) => ADDITIONS.slice(index + 1).map((theirs) => [ours, theirs])))(
  "merges a branch that locks %s with one that locks %s",
  (ours, theirs) => {
    const { status, stdout } = merge(entry(ours), entry(theirs));
    expect({ status, stdout }).toEqual({ status: 0, stdout: lockText([...BASE, entry(ours), entry(theirs)]) });
  },
);

test.each([[[]], [["--diff3"]]])("the advice mends a conflict between two new neighbours %j", (options) => {
  const { stdout } = merge(entry("E1"), entry("F1"), ...options);
  expect(() => read(stdout)).toThrow(/^avrolve.lock:6:1: .*merge conflict.*Delete the marker lines.*both sides/);
  expect(read(withoutMarkers(stdout))).toEqual([...BASE, entry("E1"), entry("F1")]);
});

test("keeping both sides cannot hide that two branches took one number", () => {
  const { stdout } = merge(entry("B2", "b"), entry("B2", "c"));
  expect(() => read(withoutMarkers(stdout))).toThrow(/B\/v2 is locked with another meaning on line 3/);
});

test.each([
  ['{ "lockVersion": 2, "versions": [] }', /format 2.*Upgrade avrolve/],
  ['{ "A/v1": "abc", "lockVersion": 1 }', /1:11: .*Restore the lock from git/],
  ['{ "../v1": "abc", "lockVersion": 1 }', /not a known key/],
  ["{}", /lacks "lockVersion"/],
  ["", /empty.*Restore the lock from git/],
])("refuses %j", (text, message) => {
  expect(() => read(text)).toThrow(message);
});
