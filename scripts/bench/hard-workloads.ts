// Data on which the codec's caches and one-byte paths do not help.
import { createHash } from "node:crypto";
import { AVSC_LOGICAL_TYPES } from "./avsc-logical.js";
import { type Heat, requireAgreement, runHeats } from "./heats.js";
import { avroJsJobs, avscJobs, type Jobs, jobsOf, jsonJobs, protobufJobs } from "./peers.js";
import { importBuilt } from "./tree.js";

/** Far more strings than the caches hold. */
const MANY = 10_000;
const TEXT_LENGTHS = [6, 12, 20, 36, 64, 200];
const SCRIPTS = ["eéèaüßnøiç", "абвгдежзик", "日本語中文한국어漢字", "a😀b🚀c🌍d🎉e💡"].map((all) => Array.from(all));

/** A field's type, and its value given 32 random bytes. */
type Column = readonly [type: unknown, valueOf: (random: Buffer) => unknown];

interface HardWorkload {
  readonly name: string;
  readonly messages: number;
  readonly columns: readonly Column[];
  /** Whether each value to encode is parsed from JSON beforehand, so that V8 has never hashed its strings. */
  readonly isFresh?: boolean;
  /** Whether avsc is given converters to the same values. It then runs again without, as "avsc, raw". */
  readonly converts?: boolean;
}

const hexText = (random: Buffer, length: number): string =>
  random.toString("hex").padEnd(length, " etc").slice(0, length);
const foreignText = (random: Buffer, length: number, letters: readonly string[]): string =>
  Array.from({ length }, (_, index) => letters[random[index % 32]! % letters.length]).join("");
const listOf = (items: string, itemOf: (bits: number) => unknown): Column => [
  { type: "array", items },
  (random) => Array.from({ length: 200 }, (_, index) => itemOf(Math.imul(random.readInt32LE(), 2 * index + 1))),
];
const millisOf = (random: Buffer): number => 1.7e12 + random.readUInt32LE();
const priceOf = (random: Buffer): string => (random.readInt32LE() / 100).toFixed(2);
const uuidOf = (random: Buffer): string => hexText(random, 32).replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-");
const fixed = (name: string, size: number): object => ({ type: "fixed", name, size });

const WORKLOADS: readonly HardWorkload[] = [
  {
    name: "no string repeats",
    messages: MANY,
    columns: TEXT_LENGTHS.map((length) => ["string", (random) => hexText(random, length)]),
  },
  { name: "one new string", messages: MANY, columns: [["string", uuidOf]] },
  {
    name: "strings repeat, as copies",
    messages: 2000,
    columns: TEXT_LENGTHS.map((length) => ["string", (random) => hexText(Buffer.of(random[0]! & 7), length)]),
    isFresh: true,
  },
  {
    name: "not ASCII, never repeats",
    messages: MANY,
    columns: [8, 12, 20, 24, 40, 120].map((length, index) => [
      "string",
      (random) => foreignText(random, length, SCRIPTS[index % SCRIPTS.length]!),
    ]),
  },
  {
    // avsc is wrong beyond 2^52.
    name: "large longs",
    messages: 1000,
    columns: Array<Column>(12).fill(["long", (random) => random.readBigInt64LE() >> 12n]),
  },
  {
    name: "numeric arrays",
    messages: 64,
    columns: [
      listOf("int", (bits) => bits >> (bits & 31)),
      listOf("long", (bits) => BigInt(bits) * 1000n),
      listOf("float", (bits) => Math.fround(bits / 2 ** 31)),
      listOf("double", (bits) => bits / 3),
    ],
  },
  {
    name: "logical types",
    messages: MANY,
    converts: true,
    columns: [
      [{ type: "string", logicalType: "uuid" }, uuidOf],
      [{ ...fixed("Id", 16), logicalType: "uuid" }, uuidOf],
      [{ type: "long", logicalType: "timestamp-millis" }, (random) => new Date(millisOf(random))],
      [{ type: "long", logicalType: "timestamp-micros" }, (random) => BigInt(millisOf(random)) * 1000n],
      [{ type: "int", logicalType: "date" }, (random) => new Date(random.readUIntLE(0, 5)).toISOString().slice(0, 10)],
      [{ type: "bytes", logicalType: "decimal", precision: 12, scale: 2 }, priceOf],
      [{ ...fixed("Price", 8), logicalType: "decimal", precision: 18, scale: 2 }, priceOf],
      [{ ...fixed("Span", 12), logicalType: "duration" }, ([months, days, millis]) => ({ months, days, millis })],
    ],
  },
];

function renewing({ encode, decode }: Jobs): Jobs {
  const json = JSON.stringify(encode.inputs);
  return { encode: { ...encode, renew: () => JSON.parse(json) as unknown[] }, decode };
}

async function heatOf({ name, messages: length, columns, isFresh, converts }: HardWorkload): Promise<Heat> {
  const fields = columns.map(([type], index) => ({ name: `field${index}`, type }));
  const schema = JSON.stringify({ type: "record", name: "Row", fields });
  const { compileCodec } = await importBuilt();
  const { encode, decode } = compileCodec(schema);
  const messages = Array.from({ length }, (_, row) => {
    const randomOf = (column: number): Buffer => createHash("sha256").update(`${row} ${column}`).digest();
    const entries = columns.map(([, valueOf], index) => [`field${index}`, valueOf(randomOf(index))]);
    return encode(Object.fromEntries(entries));
  });
  const ours = jobsOf(encode, decode, messages);
  const avsc = avscJobs(schema, schema, messages);
  requireAgreement(name, avsc, ours);
  if (isFresh) return { name, avsc: renewing(avsc), others: { compileCodec: renewing(ours) } };
  if (converts) {
    const converting = avscJobs(schema, schema, messages, { logicalTypes: AVSC_LOGICAL_TYPES });
    requireAgreement(name, converting, ours);
    return { name, avsc: converting, others: { compileCodec: ours, "avsc, raw": avsc } };
  }
  const peers = {
    "avro-js": avroJsJobs(schema, messages),
    protobufjs: await protobufJobs(schema, messages),
    JSON: await jsonJobs(schema, messages),
  };
  return { name, avsc, others: { compileCodec: ours, ...peers } };
}

export async function benchHardWorkloads(): Promise<void> {
  runHeats(await Promise.all(WORKLOADS.map(heatOf)));
}
