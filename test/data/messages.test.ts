import { describe, expect, test } from "@jest/globals";
import { targetOf } from "../../src/codec/compile.js";
import { bytesOfText } from "../../src/data/binary-text.js";
import { messageDecoder, messageEncoder } from "../../src/data/index.js";
import { MessageReader } from "../../src/data/messages/read.js";
import { LogTopic } from "../../src/generated/index.js";
import { fingerprint, parseSchema } from "../../src/index.js";
import { Fault } from "../../src/wire/fault.js";
import { arrayOf, fromHex, mapOf, record, toHex, withDefault } from "../support/schemas.js";

const V1 = JSON.stringify(record("Note", { id: "int", words: arrayOf("string") }));
const V2 = JSON.stringify(record("Note", { id: "long", seen: withDefault("boolean", false) }));
const NOTE = { id: 1, words: ["hi"] };
const BODY = "020204686900";

const byteByByte = (bytes) => Array.from(bytes, (byte) => Uint8Array.of(byte));

async function drain(items) {
  const values = [];
  try {
    for await (const item of items) values.push(item);
    return { values };
  } catch (error) {
    return { values, error };
  }
}

describe.each([
  [{ framing: "bare" }, ""],
  [{ framing: "magic", magicByte: 23, version: 200 }, "17c8"],
  [{ framing: "single-object" }, `c301${fingerprint(parseSchema(V1))}`],
  [{ framing: "confluent", schemaId: 258 }, "0000000102"],
])("%j", (options, header) => {
  const decoder = messageDecoder({ framing: options.framing, writer: V1 });
  const message = fromHex(header + BODY);

  test("is the header and then the value", async () => {
    expect(toHex(messageEncoder(V1, options)(NOTE))).toBe(header + BODY);
    expect(await decoder.decode(message)).toEqual(NOTE);
    await expect(decoder.decode(fromHex(`${header}${BODY}00`))).rejects.toThrow(
      "the value ends, but the bytes left are 1",
    );
  });

  test("cut anywhere, gives the messages before the cut and then an error within the last", async () => {
    for (let kept = 0; kept < message.length; kept++) {
      const bytes = Buffer.concat([message, message, message.subarray(0, kept)]);
      for (const source of [bytes, byteByByte(bytes)]) {
        const { values, error } = await drain(decoder.decodeAll(source));
        expect(values).toEqual([NOTE, NOTE]);
        if (kept === 0) expect(error).toBeUndefined();
        else expect(error).toMatchObject({ name: "DecodeError", message: expect.stringContaining("message 3") });
        if (kept > 0) expect(error.offset).toBeGreaterThanOrEqual(2 * message.length);
      }
    }
  });
});

test("writers are told apart by fingerprint, and read as one reader", async () => {
  const framing = "single-object";
  const bytes = [messageEncoder(V1, { framing })(NOTE), messageEncoder(V2, { framing })({ id: 2n, seen: true })];
  expect(await drain(messageDecoder({ framing, writer: [V2, V1], reader: V2 }).decodeAll(bytes))).toEqual({
    values: [
      { id: 1n, seen: false },
      { id: 2n, seen: true },
    ],
  });
  await expect(messageDecoder({ framing, writer: V2 }).decode(bytes[0])).rejects.toThrow("no schema is known");
});

test("a function is asked once for each schema id, and line feeds between frames are passed over", async () => {
  const asked = [];
  const writer = async ({ schemaId }) => (asked.push(schemaId), V1);
  const bytes = fromHex([7, 8, 7].map((id) => `000000000${id}${BODY}0a`).join(""));
  expect(await drain(messageDecoder({ framing: "confluent", writer }).decodeAll(bytes))).toEqual({
    values: [NOTE, NOTE, NOTE],
  });
  expect(asked).toEqual([7, 8]);
});

test("a protocol stands for its own magic byte and version alone", async () => {
  const topic = LogTopic.create({ id: "a", partitions: 1, maxMessageBytes: 2 });
  const bytes = Buffer.from(messageEncoder(LogTopic, { framing: "magic" })(topic));
  expect(bytes).toEqual(LogTopic.serialize(topic));
  bytes[1]++;
  await expect(messageDecoder({ framing: "magic", writer: LogTopic }).decode(bytes)).rejects.toThrow(
    "no schema is known",
  );
});

test("a header is never left out, or made to name another version, in silence", () => {
  expect(() => messageEncoder(V1, { schemaId: 7 })).toThrow('schemaId needs framing: "confluent"');
  expect(() => messageEncoder(V1, { framing: "single-object", magicByte: 1 })).toThrow('needs framing: "magic"');
  const version = LogTopic.version + 1;
  expect(() => messageEncoder(LogTopic, { framing: "magic", version })).toThrow(`cannot say ${version}`);
});

test("a decoder needs writers that the header tells apart", () => {
  expect(() => messageDecoder({ reader: V1 })).toThrow("needs the option writer");
  expect(() => messageDecoder({ framing: "magic", writer: [V1, V2] })).toThrow("which of several writers");
});

test("bytes are no endless run of values that take none", async () => {
  expect((await drain(messageDecoder({ writer: '"null"' }).decodeAll(fromHex("00")))).error.message).toMatch(
    "take no bytes",
  );
});

test("a length past the limit is refused without reading on for ever", async () => {
  function* endless() {
    yield fromHex("feffffff07");
    for (const filler = new Uint8Array(2 ** 20); ;) yield filler;
  }
  expect((await drain(messageDecoder({ writer: '"bytes"' }).decodeAll(endless()))).error.message).toMatch(
    "at most 67108864",
  );
});

describe("explain", () => {
  const writer = JSON.stringify(record("R", { tags: mapOf(["null", "int", "string"]), ok: "boolean" }));
  const explain = async (hex) =>
    (await messageDecoder({ framing: "confluent", writer }).explain(fromHex(hex))).map(Object.values);

  test("accounts for every byte", async () => {
    expect(await explain("00000000070202610402620001")).toEqual([
      [0, 5, "", "schema id 7"],
      [5, 6, "tags", "1 item"],
      [6, 8, "tags", 'key "a"'],
      [8, 9, 'tags["a"]', "branch 2: string"],
      [9, 10, 'tags["a"]<string>', "length 1"],
      [10, 11, 'tags["a"]<string>', '"b"'],
      [11, 12, "tags", "end of the map"],
      [12, 13, "ok", "true"],
    ]);
  });

  test("ends where the message goes wrong", async () => {
    expect((await explain("00000000070005")).slice(1)).toEqual([
      [5, 6, "tags", "end of the map"],
      [6, 7, "ok", "a boolean is 0 or 1, not 5", true],
    ]);
    expect(await explain("01")).toEqual([[0, 1, "", "a confluent header starts with 0x00, not 0x01", true]]);
  });
});

describe("bytes as text", () => {
  const long = Buffer.from(Array.from({ length: 200 }, (_, index) => index));
  const read = async (text, kind) => {
    const [whole, inPieces] = await Promise.all(
      [Buffer.from(text), byteByByte(Buffer.from(text))].map(async (source) => {
        const { values, error } = await drain(bytesOfText(source, kind, "in"));
        return error?.message.replace(/.*byte \d+: /, "") ?? toHex(Buffer.concat(values));
      }),
    );
    expect(inPieces).toBe(whole);
    return whole;
  };

  test.each([
    ["hex", "\ufeff0A 0b\r\n0x0c, 0x0d:0e\\x0f\n", "0a0b0c0d0e0f"],
    ["hex", toHex(long), toHex(long)],
    ["hex", "00\n123\n", "line 2 is not hex: a digit is missing"],
    ["hex", "00\n\nzz", 'line 3 is not hex: it holds "z"'],
    ["base64", '"AQ=="\nAg\n-_8=', "0102fbff"],
    ["base64", long.toString("base64"), toHex(long)],
    ["base64", long.toString("base64").replace(/.{76}/g, "$&\n"), toHex(long)],
  ])("%s %j", async (kind, text, expected) => {
    expect(await read(text, kind)).toBe(expected);
  });
});

test("long runs of messages of every size are read whole, across changes of header", async () => {
  const notes = Array.from({ length: 3000 }, (_, id) => ({ id, words: ["x".repeat(id % 500 === 7 ? 5000 : id % 41)] }));
  const encoders = [1, 2].map((schemaId) => messageEncoder(V1, { framing: "confluent", schemaId }));
  const bytes = Buffer.concat(notes.map((note) => encoders[note.id % 1300 < 2 ? 0 : 1](note)));
  const decoder = messageDecoder({ framing: "confluent", writer: () => V1 });
  expect(await drain(decoder.decodeAll(bytes))).toEqual({ values: notes });
});

test("a batch ends early where few bytes stand for many items", async () => {
  const schema = parseSchema(JSON.stringify(arrayOf("null")));
  const message = messageEncoder(schema)(Array(100_000).fill(null));
  const messages = new MessageReader("bare", () => ({ writer: schema, reader: targetOf(schema, {}), name: "nulls" }));
  const { values, end, fault } = await messages.batch(Buffer.concat(Array(20).fill(message)));
  expect([values.length, end, fault]).toEqual([1, message.length, undefined]);
});

test("a message that is cut short is not completed with bytes of the next one", async () => {
  const schema = JSON.stringify(record("Text", { text: "string" }));
  const encode = messageEncoder(schema, { framing: "confluent", schemaId: 7 });
  const [first, second, third] = ["first", "second message", "third message"].map((text) => encode({ text }));
  const reading = { writer: parseSchema(schema), reader: targetOf(schema, {}), name: "Text" };
  const find = ({ schemaId }) => (schemaId === 7 ? reading : Promise.reject(new Fault("unknown id", 0)));
  for (let lost = 1; lost < 14; lost++) {
    const dump = Buffer.concat([first, second.subarray(0, -lost), third]);
    const { values: batches } = await drain(new MessageReader("confluent", find).batches(dump, 10, true));
    expect(batches.flatMap(({ values, fault }) => (fault ? "fault" : values.map(({ text }) => text)))).toEqual([
      "first",
      "fault",
      "third message",
    ]);
  }
});
