import { describe, expect, test } from "@jest/globals";
import { fromJson, readContainer, toJson, writeContainer } from "../../src/data/index.js";
import { compileCodec, parseSchema } from "../../src/index.js";
import { createDeserializer, createSerializer, RegistryClient } from "../../src/registry/client/index.js";
import { openWriter } from "../../src/stream/index.js";
import { proveHistory } from "../../src/testing/index.js";
import { startRegistry } from "../registry/support.js";
import { consume, newLog } from "../stream/topic.js";
import { project } from "../support/project.js";
import { generated, source } from "../support/generated.js";
import { arrayOf, enumOf, fixedOf, record, withDefault } from "../support/schemas.js";

const NAMES = [
  ..."a-b a_b a$b a$45$b $ $2 1 10 1st größe gro\u0308ße Заказ 注文 éb vé 𝒜 a? - -- class$ Row$Init read$Row".split(
    " ",
  ),
  ...['"', "'", "`${r}`", "\\", "a\nat = 1", "*/", "\u2028", "x = 1; //", "$&", "$dateDays(", "a b", ""],
];
const named = (typeOf) => Object.fromEntries(NAMES.map((name, index) => [name, typeOf(name, index)]));
const odd = (name, index) =>
  [record(name, { [name]: withDefault("int", 1) }), enumOf(name, [name, "other"]), fixedOf(name, 1)][index % 3];
const row = (more = {}) =>
  record(
    "Row$",
    {
      ...named((name, index) => withDefault(odd(name, index), [{}, name, "a"][index % 3])),
      either: withDefault(["null", "int", ...NAMES], null),
      symbols: withDefault(arrayOf(enumOf("other-place.a-b", NAMES, { default: "none" })), NAMES),
      "dotted.name": withDefault("double", "1.5"),
      invalid: withDefault("string", null),
      ...more,
    },
    { namespace: ".shop-eu" },
  );
const texts = [row(), row({ "added-later": withDefault(["null", "a-b"], {}) })].map((json) => JSON.stringify(json));
const versions = texts.map((text, index) => ({ version: index + 1, schema: parseSchema(text, { lenient: true }) }));

describe.each([{}, { values: "avsc" }])("a schema whose names are any text, with %j", (options) => {
  const output = generated(source("Row_", versions, options), source("Other", versions, options));

  test("compiles", () => {
    expect(output.errors()).toEqual([]);
  });

  test("keeps its names in values, and its text", () => {
    const { Row_: Row } = output.load();
    const value = Row.create({ invalid: "given" });
    expect(value).toMatchObject({ "a-b": { "a-b": 1 }, symbols: NAMES, "dotted.name": 1.5 });
    expect(Object.keys(value)).toEqual(expect.arrayContaining(NAMES));
    expect(Row.decode(Row.encode(value))).toEqual(value);
    expect(compileCodec(Row).decode(Row.encode(value))).toEqual(value);
    expect(fromJson(Row, toJson(Row, value))).toEqual(value);
    expect(() => Row.encode(Row.create({}))).toThrow("invalid");
    expect(Row.schema).toBe(texts[1]);
  });

  test("passes through a container, a registry and a stream", async () => {
    const { Row_: Row } = output.load();
    const value = Row.create({ invalid: "given" });
    const file = project().path("rows.avro");
    await writeContainer(file, Row, [value]);
    for await (const read of await readContainer(file, { reader: Row })) expect(read).toEqual(value);

    const { url } = await startRegistry();
    const client = new RegistryClient(url);
    await client.setMode("IMPORT");
    const request = { method: "POST", headers: { "content-type": "application/json" } };
    await fetch(`${url}/subjects/rows-value/versions`, {
      ...request,
      body: JSON.stringify({ schema: Row.schema, id: 1 }),
    });
    const message = await createSerializer(client, Row, { topic: "rows" })(value);
    expect(await createDeserializer(client, Row)(message)).toEqual(value);

    const log = await newLog();
    const writer = await openWriter(log, "notes", Row);
    await writer.put("a", value);
    await writer.close();
    expect((await consume(log, { protocol: Row })).changes).toMatchObject([{ value }]);
  });

  test("reads and writes each version as Avro's rules say", () => {
    proveHistory(output.load().Row_, output.load("Row_.history.ts").Row_History, { runs: 30, seed: 1 });
  });
});
