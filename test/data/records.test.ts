import { expect, test } from "@jest/globals";
import { compileJson } from "../../src/data/json/codec.js";
import { readJsonRecords } from "../../src/data/json/records.js";

const ROW =
  '{"type":"record","name":"Row","fields":[{"name":"id","type":"double"},{"name":"name","type":["null","string"]}]}';
const ROWS = [
  { id: -1.5e30, name: 'é😀\\"' },
  { id: 22, name: null },
];
const [FIRST, SECOND] = ROWS.map((row) => JSON.stringify(row));
const utf16 = (text) => Buffer.from(text, "utf16le");

async function read(content, { schema = ROW, size = Infinity, ...options } = {}) {
  const bytes = Buffer.from(content);
  const chunks = [];
  for (let start = 0; start < bytes.length; start += size) chunks.push(bytes.subarray(start, start + size));
  const result = { values: [], lines: [] };
  try {
    for await (const batch of readJsonRecords(chunks, compileJson(schema), { name: "in", ...options })) {
      result.values.push(...batch.values);
      result.lines.push(...batch.lines);
    }
  } catch (error) {
    result.error = error.message;
  }
  return result;
}

/** Where the chunks end must make no difference. */
async function readEveryWay(content, options) {
  const whole = await read(content, options);
  for (const size of [1, 2, 3, 7]) expect(await read(content, { ...options, size })).toEqual(whole);
  return whole;
}

test.each([
  ["lines", `${FIRST}\n${SECOND}\n`, [1, 2]],
  ["no last line end", `${FIRST}\n${SECOND}`, [1, 2]],
  ["BOMs, CRLF and blank lines", `\ufeff\r\n${FIRST}\r\n \r\n\ufeff${SECOND}\r\n\x1a`, [2, 4]],
  ["CR", `${FIRST}\r${SECOND}\r`, [1, 2]],
  ["UTF-16LE", utf16(`\ufeff${FIRST}\r\n${SECOND}\r\n`), [1, 2]],
  ["UTF-16BE", utf16(`\ufeff${FIRST}\n${SECOND}`).swap16(), [1, 2]],
  ["one array", JSON.stringify(ROWS), [1, 1]],
  ["a pretty array", JSON.stringify(ROWS, null, 2), [2, 6]],
  ["pretty values", ROWS.map((row) => JSON.stringify(row, null, "\t")).join("\n"), [1, 5]],
])("%s", async (_name, content, lines) => {
  expect(await readEveryWay(content)).toEqual({ values: ROWS, lines });
});

test.each([
  ['"int"', "12\n345", [12, 345]],
  ['"int"', "[]", []],
  ['"int"', "", []],
  ['{"type":"array","items":"int"}', "[1,2]\n[]", [[1, 2], []]],
  ['{"type":"array","items":"int"}', "[ [1,2], [] ]", [[1, 2], []]],
])("records of %s in %j", async (schema, content, values) => {
  expect(await readEveryWay(content, { schema })).toEqual({ values, lines: expect.anything() });
});

test.each([
  [`${FIRST}\n\n{"id":true}\n`, "in, line 3, column 7, field id: expected a double (a number), got a boolean"],
  [`${FIRST}\n{"id":1,\n${SECOND}`, "line 3, column 1 (in the record that starts on line 2): not JSON"],
  [`${FIRST}\n{"id":1,"name":"ab`, "line 2, column 16, field name: not JSON: the input ends within a string"],
  [`[${FIRST},\n`, "line 1, column 1: the array is never closed"],
  [`${FIRST}\n]`, "line 2, column 1: not JSON"],
  [
    Buffer.concat([Buffer.from(`${FIRST}\n{"name":"`), Buffer.from('é"}\n', "latin1")]),
    "line 2, column 10: the input is not valid UTF-8",
  ],
  [`${FIRST}\n\0\0\0\0\0`, "line 2, column 1: the input is binary"],
])("the records before a bad one are kept: %#", async (content, message) => {
  expect(await readEveryWay(content)).toEqual({
    values: [ROWS[0]],
    lines: [1],
    error: expect.stringContaining(message),
  });
});

test("the limit applies to one record, not to the array of them", async () => {
  const options = { maxRecordLength: 100, size: 64 };
  expect((await read(JSON.stringify(Array(50).fill(ROWS[0])), options)).values).toHaveLength(50);
  expect((await read(`\n{"name":"${"x".repeat(500)}`, options)).error).toMatch(/line 2.*limit of 100/);
});

test("a record of many chunks is read whole", async () => {
  const row = { id: 1, name: "é".repeat(1_000_000) };
  expect(await read(`${JSON.stringify(row)}\n${SECOND}`)).toEqual({ values: [row, ROWS[1]], lines: [1, 2] });
});

test("a record is yielded without waiting for the next", async () => {
  async function* source() {
    yield Buffer.from(`${FIRST}\n`);
    throw new Error("read too far");
  }
  const { value } = await readJsonRecords(source(), compileJson(ROW)).next();
  expect(value).toEqual({ values: [ROWS[0]], lines: [1], bytesRead: Buffer.byteLength(FIRST) + 1 });
});
