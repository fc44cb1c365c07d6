import { createHash } from "node:crypto";
import { expect, test } from "@jest/globals";
import { fileOf } from "../data/container/support.js";
import { project } from "../support/project.js";

const NOISE = Buffer.concat([Buffer.from("MARK"), createHash("shake256", { outputLength: 512 }).digest()]);
const { run } = project({
  "in/noise.avsc": NOISE,
  "importer.avdl": 'protocol P { import schema "in/noise.avsc"; }',
  "protocols/Order/v1/Order.avsc": fileOf('{"type":"int","doc":"MARK"}', "null"),
});

test.each([
  ["random --schema in/noise.avsc", "binary"],
  ["store create s --partitions 1 --schema in/noise.avsc", "binary"],
  ["import in/noise.avsc", "binary"],
  ["import importer.avdl", "binary"],
  ["init --from in", "binary"],
  ["check", "an Avro container"],
])("%s names a binary file, and shows none of it", (line, what) => {
  const { status, stdout, stderr } = run(...line.split(" "));
  expect([status, stdout + stderr]).toEqual([1, expect.stringContaining(`The file is ${what}, not text.`)]);
  expect(stdout + stderr).not.toMatch(/MARK|\ufffd|\\u00/);
});
