import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { readContainer } from "../../../src/data/index.js";
import { CORPUS, describeCorpus, rowsOf } from "../../support/corpus.js";
import { collect } from "./support.js";

describeCorpus("Apache Avro's containers", () => {
  test.each([
    ["weather.avro", "null"],
    ["weather-deflate.avro", "deflate"],
    ["weather-snappy.avro", "snappy"],
    ["weather-zstd.avro", "zstandard"],
  ])("%s decodes to the published values", async (file, codec) => {
    const container = await readContainer(join(CORPUS, "apache", file), { longs: "number" });
    expect(container.codec).toBe(codec);
    expect(await collect(container)).toEqual(rowsOf("apache/weather.json"));
  });

  test("weather-sorted.avro holds the same values, by time", async () => {
    const sorted = rowsOf("apache/weather.json").sort((a, b) => a.time - b.time);
    const bytes = readFileSync(join(CORPUS, "apache/weather-sorted.avro"));
    expect(await collect(await readContainer(bytes, { longs: "number" }))).toEqual(sorted);
  });
});
