import * as fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, expect, test } from "@jest/globals";
import { readContainer, writeContainer } from "../../../src/data/index.js";
import { EVENT, eventsOf, outcomeOf, recordsOf } from "./support.js";

const events = eventsOf(10);
let folder;
let file;

beforeEach(() => {
  folder = fs.mkdtempSync(join(tmpdir(), "avrolve-container-"));
  file = join(folder, "events.avro");
});
afterEach(() => fs.rmSync(folder, { recursive: true }));

test.each(["null", "deflate"])("a file of several megabytes in %s comes back", async (codec) => {
  const numbers = Array.from({ length: 400_000 }, (_, index) => Math.sin(index));
  await writeContainer(new URL(`file://${file}`), '"double"', numbers, { codec });
  const read = await recordsOf(file);
  expect(Buffer.from(Float64Array.from(read).buffer).equals(Buffer.from(Float64Array.from(numbers).buffer))).toBe(true);
  expect(fs.readdirSync(folder)).toEqual(["events.avro"]);
});

test("a failure leaves the old file, and nothing else", async () => {
  await writeContainer(file, EVENT, events);
  async function* failing() {
    yield* eventsOf(50_000);
    expect(await recordsOf(file)).toEqual(events);
    throw new Error("The source failed.");
  }
  await expect(writeContainer(file, EVENT, failing(), { codec: "deflate" })).rejects.toThrow("The source failed.");
  await expect(writeContainer(join(folder, "new.avro"), EVENT, [{}])).rejects.toThrow("Cannot encode");
  expect(fs.readdirSync(folder)).toEqual(["events.avro"]);
  expect(await recordsOf(file)).toEqual(events);
});

test("a file can be rewritten from itself, through a link, and keeps its mode", async () => {
  const link = join(folder, "link.avro");
  await writeContainer(file, EVENT, events);
  fs.chmodSync(file, 0o600);
  fs.symlinkSync(file, link);
  const old = await readContainer(link);
  await writeContainer(link, old.schema, old, { codec: "snappy", metadata: old.metadata });
  expect(fs.lstatSync(link).isSymbolicLink()).toBe(true);
  expect(fs.statSync(file).mode & 0o777).toBe(0o600);
  expect(await recordsOf(file)).toEqual(events);
});

test("errors name the caller's path", async () => {
  const path = join(folder, "absent", "events.avro");
  const failure = { code: "ENOENT", path, message: expect.stringContaining(path) };
  await expect(writeContainer(path, EVENT, events)).rejects.toMatchObject(failure);
  await expect(readContainer(path)).rejects.toMatchObject(failure);
  fs.writeFileSync(file, "");
  expect((await outcomeOf(file)).error.message).toContain(file);
});
