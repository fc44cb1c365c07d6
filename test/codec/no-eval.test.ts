// The built package, in a process that forbids code generation from strings.
import { execFile } from "node:child_process";
import { symlinkSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "@jest/globals";
import { buildSync } from "esbuild";
import { compileCodec } from "../../src/index.js";
import { schemaText } from "../../src/schema/print.js";
import { startRegistry } from "../registry/support.js";
import { describeCorpus, rowsOf, schemaRowsOf, veniceSchema } from "../support/corpus.js";
import { outcomeOf } from "../support/outcome.js";
import { project, ROOT } from "../support/project.js";
import { record, withDefault } from "../support/schemas.js";

const FLAG = "--disallow-code-generation-from-strings";
const PREAMBLE = `
  import assert from "node:assert";
  import { readFileSync } from "node:fs";
  assert.throws(() => new Function(""), EvalError);
  const input = JSON.parse(readFileSync("input.json", "utf8"));
  const print = (value) => console.log(JSON.stringify(value));
`;

function installed(files = {}) {
  const folder = project({ ...files, "node_modules/.keep": "" });
  symlinkSync(ROOT, folder.path("node_modules/avrolve"), "junction");
  return folder;
}

/** What the script prints. */
async function run(script, input, folder = installed()) {
  folder.write({ "script.mjs": PREAMBLE + script, "input.json": JSON.stringify(input) });
  const options = { cwd: folder.folder, maxBuffer: 2 ** 28 };
  return JSON.parse((await promisify(execFile)(process.execPath, [FLAG, "script.mjs"], options)).stdout);
}

/** For each row, what its bytes become when they are decoded and encoded again, or the name of the error. */
const RECODE = `
  import { compileCodec, parseSchema } from "avrolve";
  const schemas = input.schemas.map((text) => parseSchema(text));
  const codecs = new Map();
  print(input.rows.map(([reader, writer, hex]) => {
    const key = reader + " " + writer;
    if (!codecs.has(key)) codecs.set(key, compileCodec(schemas[reader], { ...input.options, writer: schemas[writer] }));
    const { decode, encode } = codecs.get(key);
    try {
      return encode(decode(Buffer.from(hex, "hex"))).toString("hex");
    } catch (error) {
      return error.name;
    }
  }));
`;

function recoded(rows, options, textOf = (text) => text) {
  const indexes = new Map();
  const indexOf = (schema) => indexes.get(schema) ?? indexes.set(schema, indexes.size).size - 1;
  const numbered = rows.map(({ reader, writer, hex }) => [indexOf(reader), indexOf(writer), hex]);
  return run(RECODE, { rows: numbered, schemas: [...indexes.keys()].map(textOf), options });
}

describeCorpus("without code generation, compileCodec", () => {
  test("agrees with every Venice vector", async () => {
    const rows = rowsOf("venice-vectors.jsonl");
    const withSchemas = rows.map(({ protocol, reader, writer, hex }) => {
      return { reader: veniceSchema(protocol, reader), writer: veniceSchema(protocol, writer), hex };
    });
    const outcomes = await recoded(withSchemas, {}, (schema) => schemaText(schema));
    expect(outcomes.length).toBeGreaterThan(11_000);
    expect(rows.filter(({ readerHex }, index) => outcomes[index] !== (readerHex ?? "DecodeError"))).toEqual([]);
  });

  test("does as the printed code on every pair and case", async () => {
    const logicalTypes = "raw";
    const rows = ["pairs.jsonl", "cases.jsonl"].flatMap(schemaRowsOf).filter(({ hex }) => hex !== undefined);
    const outcomes = await recoded(rows, { logicalTypes });
    const wrong = rows.filter(({ reader, writer, hex }, index) => {
      const { decode, encode } = compileCodec(reader, { writer, logicalTypes });
      return outcomes[index] !== outcomeOf(decode, encode, hex);
    });
    expect(outcomes.length).toBeGreaterThan(780);
    expect(wrong.map(({ id }) => id)).toEqual([]);
  });
});

const V1 = record("Order", { id: "int" });
const V2 = record("Order", { id: "int", note: withDefault("string", "none") });
const V3 = record("Order", { rush: withDefault("boolean", false), id: "int", note: withDefault("string", "none") });
const NO_EVAL = { env: { NODE_OPTIONS: FLAG } };

/** A project with Order generated at V2, as JavaScript. */
function withOrder() {
  const folder = installed({ "protocols/Order/v1/Order.avsc": V1, "protocols/Order/v2/Order.avsc": V2 });
  expect(folder.runWith(NO_EVAL, "generate").status).toBe(0);
  const entryPoints = ["Order.ts", "Order.history.ts"].map((file) => folder.path(`src/generated/${file}`));
  const output = { outdir: folder.folder, outExtension: { ".js": ".mjs" }, format: "esm" };
  buildSync({ entryPoints, bundle: true, packages: "external", ...output });
  return folder;
}

test("the registry client writes, and reads older and newer versions", async () => {
  const { url, register } = await startRegistry();
  const ids = [(await register("old", V1)).id, (await register("new", V3)).id];
  const script = `
    import { createDeserializer, createSerializer, RegistryClient } from "avrolve/registry";
    import { Order } from "./Order.mjs";
    const client = new RegistryClient(input.url);
    const own = await createSerializer(client, Order, { topic: "orders", register: true })({ id: 1, note: "a" });
    const others = [Uint8Array.of(0, 0, 0, 0, input.ids[0], 4), Uint8Array.of(0, 0, 0, 0, input.ids[1], 1, 6, 2, 98)];
    print(await Promise.all([own, ...others].map(createDeserializer(client, Order))));
  `;
  expect(await run(script, { url, ids }, withOrder())).toEqual([
    { id: 1, note: "a" },
    { id: 2, note: "none" },
    { id: 3, note: "b" },
  ]);
});

test("witnesses, JSON, containers and proofs work", async () => {
  const script = `
    import { checkCompatibility, parseSchema } from "avrolve";
    import { fromJson, readContainer, writeContainer } from "avrolve/data";
    import { proveHistory } from "avrolve/testing";
    import { OrderHistory } from "./Order.history.mjs";
    import { Order } from "./Order.mjs";
    proveHistory(Order, OrderHistory, { runs: 5, seed: 1 });
    await writeContainer("orders.avro", Order, [fromJson(Order, '{ "id": 1 }')]);
    const read = [];
    for await (const order of await readContainer("orders.avro", { reader: input.newer })) read.push(order);
    const { findings } = checkCompatibility({ reader: parseSchema('"int"'), writer: parseSchema('"boolean"') });
    print({ read, witness: typeof findings[0].witness.value });
  `;
  expect(await run(script, { newer: JSON.stringify(V3) }, withOrder())).toEqual({
    read: [{ rush: false, id: 1, note: "none" }],
    witness: "boolean",
  });
});

test("a log in a folder, whose engine needs code generation, says so", () => {
  const command = "store create orders --schema Order.avsc --partitions 1".split(" ");
  const { status, stderr } = project({ "Order.avsc": V2 }).runWith(NO_EVAL, ...command);
  expect(stderr).toMatch(/^(?!.*bug).*needs the package lmdb, which makes code from strings/);
  expect(status).toBe(2);
});
