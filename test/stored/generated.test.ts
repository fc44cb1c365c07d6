// generated-v1/out is what the first release generated. It is never generated again: it must run on every later runtime.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { compileCodec } from "../../src/index.js";
import { load, typeErrors } from "../support/generated.js";
import { ROOT } from "../support/project.js";
import { fromHex, toHex } from "../support/schemas.js";

const OUT = join(ROOT, "test/stored/generated-v1/out");
const { Sample, Legacy } = load(join(OUT, "index.ts"));
const { SampleHistory } = load(join(OUT, "Sample.history.ts"));

const leaf = {
  count: 300n,
  weight: 16,
  note: fromHex("6869"),
  flag: true,
  ratio: 0.5,
  total: -(2n ** 63n),
  name: "Zoë",
  body: fromHex("00ff"),
  side: "RIGHT",
  sizes: [1, -1000],
  tags: new Map([["a", "b"]]),
  either: { type: "Side", value: "LEFT" },
  day: "2024-02-29",
  at: new Date(1e12),
  price: "-12.50",
  exact: "0.001",
  id: "00010203-0405-0607-0809-0a0b0c0d0e0f",
  span: { months: 1, days: 2, millis: 3 },
  next: null,
  empty: { nothing: null },
};
const SHARED = [
  [
    "01",
    "000000000000e03f",
    "ffffffffffffffffff01",
    "085a6fc3ab",
    "0400ff",
    "02",
    "0402cf0f00",
    "020261026200",
    "0400",
  ],
  [
    "8cb502",
    "80c0a8ca9a3a",
    "04fb1e",
    "06020106",
    "000102030405060708090a0b0c0d0e0f",
    "010000000200000003000000",
    "00",
  ],
].flat();
const V1 = ["d804", "20", "046869", "00", ...SHARED].join("");
const V2 = ["d804", "00008041", "046869", ...SHARED].join("");

test("it compiles against the package under the strictest tsconfig", () => {
  const files = readdirSync(OUT).map((name) => [name, readFileSync(join(OUT, name), "utf8")]);
  expect(typeErrors(Object.fromEntries(files))).toEqual([]);
});

test("it writes and reads each version's bytes, bare and framed", () => {
  const written = [Sample.encode(leaf), Sample.serialize(leaf), SampleHistory.serialize(leaf, 1)];
  expect(written.map(toHex)).toEqual([V2, `0702${V2}`, `0701${V1}`]);
  expect([Sample.decode(fromHex(V2)), Sample.deserialize(fromHex(`0701${V1}`))]).toEqual([leaf, leaf]);
  expect(compileCodec(Sample, { writer: SampleHistory.schema(1) }).decode(fromHex(V1))).toEqual(leaf);
  expect(Sample.create({ ...leaf, next: undefined, empty: undefined })).toEqual(leaf);
});

test("it carries a message far larger than the runtime's buffers", () => {
  let value = { ...leaf, body: new Uint8Array(100_000) };
  for (let depth = 0; depth < 300; depth++) value = { ...leaf, next: value };
  const bytes = Sample.encode(value);
  expect(bytes.equals(compileCodec(Sample).encode(value))).toBe(true);
  expect(bytes.equals(Sample.encode(Sample.decode(SampleHistory.encode(value, 1), 1)))).toBe(true);
});

test("it has avsc's values where the config asked for them", () => {
  const value = { body: Buffer.of(1), tags: { a: 1 }, bare: "b", wrapped: { int: 2 } };
  expect(toHex(Legacy.encode(value))).toBe("0e020102026102000402620004");
  expect(Legacy.decode(Legacy.encode(value))).toEqual({ total: 7, ...value });
});

test("its errors keep their names and places", () => {
  const failsWith = (action, fields) => expect(action).toThrow(expect.objectContaining(fields));
  const wrong = { ...leaf, next: { ...leaf, tags: new Map([["a", 1]]) } };
  failsWith(() => Sample.encode(wrong), { name: "EncodeError", path: 'next.tags["a"]' });
  failsWith(() => Sample.decode(fromHex(V2.slice(0, 24))), { name: "DecodeError", path: "ratio", offset: 10 });
  failsWith(() => Sample.deserialize(fromHex(`0703${V2}`)), { name: "UnknownVersionError", version: 3 });
  failsWith(() => SampleHistory.encode({ ...leaf, weight: 0.5 }, 1), { name: "EncodeError", path: "weight" });
});
