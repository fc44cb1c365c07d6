import { crc32, deflateRawSync, gzipSync } from "node:zlib";
import { describe, expect, test } from "@jest/globals";
import snappy from "snappy";
import { readContainer } from "../../../src/data/index.js";
import { blockOf, bytesOf, CODECS, collect, EVENT, eventsOf, fileOf, headerOf } from "./support.js";
import { long, outcomeOf, recordsOf, sized } from "./support.js";

const events = eventsOf(24);

async function sampleOf(codec) {
  const bytes = await bytesOf(EVENT, events, { codec, blockBytes: 140 });
  const blocks = await collect((await readContainer(bytes)).blocks());
  expect(blocks.length).toBeGreaterThan(2);
  return { bytes, blocks, blockAt: (offset) => blocks.findLast((block) => block.offset <= offset) };
}

async function expectRefusal(bytes, message, options) {
  const { records, error } = await outcomeOf(bytes, options);
  expect(error).toMatchObject({ name: "DecodeError", message: expect.stringContaining(message) });
  expect(records).toEqual([]);
}

describe.each(CODECS)("a container in %s", (codec) => {
  test("cut at any byte yields true records, then the offset", async () => {
    const { bytes, blocks, blockAt } = await sampleOf(codec);
    for (let length = 1; length < bytes.length; length++) {
      const { records, error } = await outcomeOf(bytes.subarray(0, length));
      const block = blockAt(length);
      expect(records).toEqual(events.slice(0, records.length));
      expect(records.length).toBeGreaterThanOrEqual(block?.index ?? 0);
      // The format cannot show a cut between blocks.
      if (block?.offset === length) expect(error).toBeUndefined();
      else expect(error).toMatchObject({ name: "DecodeError", offset: block?.offset ?? length });
    }
    const { records, error } = await outcomeOf(bytes.subarray(0, -3), { name: "a.avro" });
    expect(records).toEqual(events);
    expect(error.message).toBe(
      `Cannot decode a.avro, byte ${blocks.at(-1).offset}: ` +
        `the input ends at byte ${bytes.length - 3}, within the block that starts here`,
    );
  });

  test("changed at any byte keeps the earlier blocks, and fails only as documented", async () => {
    const { bytes, blockAt } = await sampleOf(codec);
    for (let offset = 0; offset < bytes.length; offset++) {
      const damaged = Buffer.from(bytes);
      damaged[offset] ^= 1 << (offset % 8);
      const { records, error } = await outcomeOf(damaged);
      const block = blockAt(offset);
      expect(records.slice(0, block?.index ?? 0)).toEqual(events.slice(0, block?.index ?? 0));
      if (error) expect(error).toMatchObject({ name: "DecodeError", ...(block && { offset: block.offset }) });
      if (block && codec === "snappy") expect(records).toEqual(error ? events.slice(0, records.length) : events);
    }
  });

  test("with a wrong sync marker yields nothing of that block", async () => {
    const { bytes, blocks } = await sampleOf(codec);
    bytes[blocks[2].offset - 1] ^= 1;
    const { records, error } = await outcomeOf(bytes);
    expect(records).toEqual(events.slice(0, blocks[1].index));
    expect(error).toMatchObject({ offset: blocks[1].offset, message: expect.stringContaining("sync marker") });
  });

  test("holds a block at the limit, and not one past it", async () => {
    const bytes = await bytesOf('"int"', Array(5000).fill(1), { codec });
    expect(await recordsOf(bytes, { maxBlockBytes: 5000 })).toHaveLength(5000);
    await expectRefusal(bytes, "4999", { maxBlockBytes: 4999 });
  });
});

test.each(["null", "deflate"])("a cut block in %s gives up its whole records", async (codec) => {
  const bytes = await bytesOf(EVENT, eventsOf(1000), { codec });
  const { records, error } = await outcomeOf(bytes.subarray(0, -100));
  expect(records.length).toBeGreaterThan(950);
  expect(error.name).toBe("DecodeError");
});

test("a bad record is named, after the ones before it", async () => {
  const data = Buffer.concat([long(1), sized("ok"), sized(""), long(2), sized([0xff]), sized("")]);
  const { records, error } = await outcomeOf(fileOf(EVENT, "null", blockOf(2, data)));
  const offset = headerOf(EVENT, "null").length;
  expect(records).toMatchObject([{ text: "ok" }]);
  expect(error).toMatchObject({ path: "text", offset });
  expect(error.message).toBe(
    `Cannot decode record 2 of the container at text, byte ${offset}: ` +
      "the string is not UTF-8 (byte 6 of the data in the block that starts here)",
  );
});

test("bytes after a block's records, or after the last block, are damage", async () => {
  const extra = await outcomeOf(fileOf('"int"', "null", blockOf(1, [2, 4])));
  expect(extra).toMatchObject({ records: [1], error: { message: expect.stringContaining("1 bytes follow") } });
  const file = fileOf('"int"', "null", blockOf(1, [2]));
  expect(await outcomeOf([file, Buffer.from("\n")])).toMatchObject({ records: [1], error: { offset: file.length } });
  expect((await outcomeOf([file, file])).error.message).toContain("another container starts here");
});

describe("checksums", () => {
  test("snappy's is verified", async () => {
    const checksum = Buffer.alloc(4);
    checksum.writeUInt32BE(crc32(long(1)));
    const fileWith = (data) => fileOf('"int"', "snappy", blockOf(1, [...snappy.compressSync(data), ...checksum]));
    expect(await recordsOf(fileWith(long(1)))).toEqual([1]);
    await expectRefusal(fileWith(long(2)), "the checksum does not match");
  });

  test("zstandard's is verified, in each of a block's frames", async () => {
    // From `zstd --check`, for the bytes 02 04.
    const frame = Buffer.from("28b52ffd045811000002041dab0d33", "hex");
    expect(await recordsOf(fileOf('"int"', "zstandard", blockOf(4, [...frame, ...frame])))).toEqual([1, 2, 1, 2]);
    const changed = Buffer.from(frame).fill(6, frame.length - 5, frame.length - 4);
    await expectRefusal(fileOf('"int"', "zstandard", blockOf(4, [...frame, ...changed])), "checksum");
  });

  test("deflate data may end in part of one, as Python's does", async () => {
    expect(await recordsOf(fileOf('"int"', "deflate", blockOf(1, [...deflateRawSync(long(5)), 1, 2, 3])))).toEqual([5]);
  });
});

describe("limits", () => {
  /** Zeros in blocks of 128 KB, at four bytes each. */
  const zstandardZeros = (header, blocks) =>
    Buffer.from(`28b52ffd${header}${"02001000".repeat(blocks - 1)}03001000`, "hex");
  const deflateZeros = (megabytes) =>
    Buffer.concat(Array(megabytes).fill(deflateRawSync(Buffer.alloc(2 ** 20), { finishFlush: 3 })));

  test.each([
    ["deflate", () => deflateZeros(8192)],
    ["snappy", () => Buffer.from("ffffffff0f0000000000", "hex")],
    ["zstandard", () => zstandardZeros("0058", 65_536)],
    ["zstandard", () => zstandardZeros("c0580000000002000000", 65_536)],
  ])("gigabytes in a %s block are refused", async (codec, data) => {
    await expectRefusal(fileOf('"int"', codec, blockOf(1, data())), "inflates past the limit of 67108864 bytes");
  });

  test.each([
    [[long(-1), long(0)], "declares -1 records"],
    [[long(1), long(-1)], "in -1 bytes"],
    [[long(2n ** 62n), long(1)], "the block is damaged"],
    [[Buffer.alloc(30, 0xff)], "the block is damaged"],
    [[long(1), long(2 ** 40)], "declares 1099511627776 bytes"],
    [[blockOf(2 ** 40, [0])], "1099511627776 records cannot fit its 1 bytes"],
  ])("absurd block %#", (parts, message) => expectRefusal(fileOf('"int"', "null", ...parts), message));

  test.each([
    [[long(2 ** 40)], "a count is 1099511627776"],
    [[long(1), long(2 ** 40)], "a length is 1099511627776"],
    [[long(1), long(-5)], "a length is -5"],
    [[long(0), Buffer.alloc(16)], "the header has no avro.schema"],
  ])("absurd header %#", (parts, message) => expectRefusal([Buffer.from("Obj\x01"), ...parts], message));

  test("records that take no bytes are counted over the whole file", async () => {
    await expectRefusal(fileOf('"null"', "null", blockOf(2 ** 50, "")), "maxZeroWidthItems");
    const file = fileOf('{"type":"record","name":"R","fields":[]}', "null", blockOf(2, ""), blockOf(2, ""));
    expect(await recordsOf(file, { maxZeroWidthItems: 4 })).toHaveLength(4);
    expect(await outcomeOf(file, { maxZeroWidthItems: 3 })).toMatchObject({ records: [{}, {}], error: {} });
  });

  test("items that take no bytes are limited in each record, and such records come few at a time", async () => {
    const record = [...long(100_000), 0];
    const file = fileOf('{"type":"array","items":"null"}', "null", blockOf(3, [...record, ...record, ...record]));
    const blocks = await collect((await readContainer(file, { maxZeroWidthItems: 100_000 })).blocks());
    expect(blocks.map(({ records }) => records.length)).toEqual([1, 1, 1]);
    await expectRefusal(file, "maxZeroWidthItems", { maxZeroWidthItems: 99_999 });
  });
});

test.each([
  ["bzip2", "avro-tools recodec"],
  ["xz", "avro-tools recodec"],
  ["lz4", 'the codec is "lz4", and avrolve reads only null, deflate, snappy, zstandard'],
])("the codec %s is refused", (codec, message) => expectRefusal(fileOf('"int"', codec, blockOf(1, [0])), message));

test.each([
  ["it is empty", () => Buffer.alloc(0)],
  ["gzip", (file) => gzipSync(file)],
  ["base64", (file) => Buffer.from(file.toString("base64"))],
  ["saved as text", (file) => Buffer.from(`\ufeff${file}`)],
  ["saved as text", (file) => Buffer.from(`\ufeff${file}`, "utf16le")],
  ["looks like JSON", () => Buffer.from(EVENT)],
  ['does not start with "Obj"', () => Buffer.from("hello")],
])("what is no container is named: %s", (message, make) => expectRefusal(make(fileOf('"int"')), message));
