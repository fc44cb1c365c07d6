// Inputs of the kinds that Avro's users have reported, through the commands.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "@jest/globals";
import { stub } from "../registry/client/stub.js";
import { registry } from "../registry/sync/support.js";
import { CORPUS, describeCorpus } from "../support/corpus.js";
import { CLI, project } from "../support/project.js";
import { arrayOf, enumOf, record, withDefault } from "../support/schemas.js";

const report = (file) => join(CORPUS, "reports", file);

/** The registry runs in this process, so the command must not block it. */
function run({ folder }, ...args) {
  return new Promise((resolve) => {
    execFile(process.execPath, [CLI, ...args], { cwd: folder }, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, stderr }),
    );
  });
}

/** A registry that holds schemas which it would refuse as new ones. */
async function registryWith(subject, ...texts) {
  const server = await registry();
  const send = async (method, path, body) => {
    const headers = { "content-type": "application/json" };
    expect((await fetch(server.url + path, { method, headers, body: JSON.stringify(body) })).status).toBe(200);
  };
  await send("PUT", "/mode", { mode: "IMPORT" });
  for (const [index, schema] of texts.entries()) {
    await send("POST", `/subjects/${subject}/versions`, { schema, id: index + 1, version: index + 1 });
  }
  await send("PUT", "/mode", { mode: "READWRITE" });
  return server;
}

describeCorpus("the reported inputs", () => {
  const bare = (hex, ...flags) => project().run("decode", "--hex", hex, "--framing", "bare", ...flags);

  test("a namespace with a hyphen is decoded", () => {
    expect(bare("0263", "--schema", report("hyphen-namespace.avsc")).stdout).toBe('{"op":"c"}\n');
  });

  test("a namespace with a hyphen is pulled and generated", async () => {
    const { url } = await registryWith("orders-value", readFileSync(report("hyphen-namespace.avsc"), "utf8"));
    const place = project();
    expect((await run(place, "pull", "--registry", url)).stdout).toContain("Wrote OrdersValue v1");
    expect(place.run("generate").status).toBe(0);
  });

  test("a field with an accent keeps its value through an import", () => {
    const place = project({ "avrolve.json": {} });
    expect(place.run("import", report("accented-field.avro")).status).toBe(0);
    expect(place.run("decode", report("accented-field.avro"), "-p", "Item").stdout).toBe('{"id":1,"größe":42}\n');
  });

  test("a type that is defined twice is registered", async () => {
    const { client } = await registry();
    const text = readFileSync(report("defined-twice.avsc"), "utf8");
    const id = await client.register("twice", text);
    expect(await client.register("twice", text)).toBe(id);
    expect(JSON.parse((await client.schema(id)).schema).fields[1].type).toBe("E");
  });

  test("a decimal is read with a greater precision, and not with a smaller", () => {
    const [ten, twelve] = [report("decimal-10.avsc"), report("decimal-12.avsc")];
    expect(bare("040096", "--schema", ten, "--reader", twelve).stdout).toBe('{"price":"1.50"}\n');
    expect(bare("040096", "--schema", twelve, "--reader", ten).status).toBe(1);
  });

  test("a time beyond a Date's range is printed", () => {
    expect(project().run("decode", report("infinite-time.avro"))).toEqual({
      status: 0,
      stdout: '{"t":9223372036825200000}\n{"t":"1970-01-01T00:00:00.000Z"}\n',
      stderr: "",
    });
    expect(project().run("decode", "--explain", report("infinite-time.avro")).stdout).toContain("9223372036825200000");
  });

  test("a default in base64 gets a warning", () => {
    const place = project({ "avrolve.json": {} });
    expect(place.run("import", report("base64-default.avsc")).status).toBe(0);
    expect(place.run("check")).toMatchObject({ status: 0, stdout: expect.stringMatching(/warning[^]*base64/) });
  });
});

test("every time of a long goes from JSON to Avro and back", () => {
  const millis = { type: "long", logicalType: "timestamp-millis" };
  const schema = record("R", {
    at: ["null", "string", millis],
    all: arrayOf(millis),
    end: withDefault(millis, 2 ** 60),
  });
  const times = '["2024-02-29T13:45:00.000Z","+275760-09-13T00:00:00.001Z",-9223372036854775808]';
  const line = `{"at":9223372036854775807,"all":${times}`;
  const place = project({ "R.avsc": schema, "in.jsonl": `${line}}\n` });
  expect(place.run("encode", "in.jsonl", "--schema", "R.avsc", "-o", "out.avro").stderr).toBe("");
  expect(place.read("out.avro")).toContain(JSON.stringify(schema));
  for (const flags of [[], ["--reader", "R.avsc"]]) {
    expect(place.run("decode", "out.avro", ...flags).stdout).toBe(`${line},"end":1152921504606847000}\n`);
  }
});

test("a database's infinity is decoded from every input, and encoded back", async () => {
  const names = ["millis", "micros", "nanos"].flatMap((unit) => [`timestamp-${unit}`, `local-timestamp-${unit}`]);
  const fields = names.map((logicalType, index) => [`t${index}`, { type: "long", logicalType }]);
  const schema = record("Row", { ...Object.fromEntries(fields), day: { type: "int", logicalType: "date" } });
  const rowOf = (time, day) => `{${fields.map(([name]) => `"${name}":${time}`).join()},"day":${day}}\n`;
  const counts = rowOf(9223372036825200000n, 2 ** 31 - 1) + rowOf(-9223372036832400000n, -(2 ** 31));
  const { url } = await registryWith("rows", JSON.stringify(schema));
  const place = project({
    "avrolve.json": { settings: { Row: { magicByte: 7 } } },
    "protocols/Row/v1/Row.avsc": schema,
    "counts.jsonl": counts,
  });
  for (const [written, read] of [
    [
      ["--framing", "bare"],
      ["-p", "Row", "--framing", "bare"],
    ],
    [["--framing", "magic"], []],
    [["--framing", "single-object"], []],
    [["--framing", "container"], []],
    [
      ["--schema-id", "1"],
      ["--registry", url],
    ],
  ]) {
    place.run("encode", "counts.jsonl", "-p", "Row", ...written, "-o", "first.bin");
    const { stdout, stderr } = await run(place, "decode", "first.bin", ...read);
    expect([stderr, stdout]).toEqual(["", expect.stringContaining('"t4":"2262-04-11T23:47:16.825200000Z"')]);
    place.write({ "printed.jsonl": stdout });
    place.run("encode", "printed.jsonl", "-p", "Row", "-o", "again.avro");
    expect(place.run("decode", "again.avro", "--logical-types", "raw").stdout).toBe(counts);
  }
}, 60_000);

test("a subject with invalid names and defaults is pulled, used and evolved", async () => {
  const fields = {
    größe: withDefault("string", null),
    ratio: withDefault("double", "1.5"),
    locale: enumOf("Row$Locale", ["en-GB", "n/a"], { default: "none" }),
  };
  const row = (more = {}) => record("Row", { ...fields, ...more }, { namespace: ".shop-eu" });
  const { url, client } = await registryWith("rows", JSON.stringify(row()));
  const place = project({ "avrolve.json": { registry: url } });
  const succeed = async (...args) => {
    const outcome = await run(place, ...args);
    expect([args, outcome]).toMatchObject([args, { status: 0 }]);
    return outcome.stdout;
  };
  await succeed("pull");
  await succeed("check", "--registry");
  await succeed("generate");
  await succeed("report", "-o", "report.html");
  await succeed("verify");
  place.write({ "rows.jsonl": await succeed("random", "Rows", "--seed", "1") });
  await succeed("encode", "rows.jsonl", "-p", "Rows", "--framing", "single-object", "-o", "rows.bin");
  expect(await succeed("decode", "rows.bin")).toBe(place.read("rows.jsonl"));
  expect(await succeed("publish")).toContain("up to date");

  place.write({ "protocols/Rows/v2/Rows.avsc": row({ "new-one": withDefault("int", 0) }) });
  expect(await run(place, "check")).toMatchObject({
    status: 1,
    stdout: expect.stringContaining('"new-one" cannot be'),
  });
  place.write({ "protocols/Rows/v2/Rows.avsc": row({ newOne: withDefault("int", 0) }) });
  await succeed("promote", "Rows");
  await succeed("publish");
  expect(await client.versions("rows")).toEqual([1, 2]);
  expect(await succeed("pull")).toContain("The tree is up to date.");
}, 120_000);

test("a pull that leaves something out does not read as a success", async () => {
  const entries = {
    good: { schema: '"int"' },
    broken: { schema: '"Missing"' },
    proto: { schema: "message P {}", schemaType: "PROTOBUF" },
  };
  const names = Object.keys(entries);
  const { url } = await stub((request) => {
    const [, kind, subject, , version] = request.url.split("?")[0].split("/");
    if (kind === "config") return [200, { compatibilityLevel: "BACKWARD" }];
    if (kind !== "subjects") return [200, {}];
    if (!subject) return [200, names];
    return [200, version ? { subject, version: 1, id: names.indexOf(subject) + 1, ...entries[subject] } : [1]];
  });
  const place = project({ "avrolve.json": { registry: url } });
  for (const [subjects, reason] of [
    [[], '"Missing" is not defined'],
    [[], '"Missing" is not defined'],
    [["proto"], "PROTOBUF is not Avro"],
  ]) {
    const { status, stdout, stderr } = await run(place, "pull", ...subjects);
    expect([status, stdout, stderr]).toEqual([
      1,
      expect.not.stringContaining("up to date"),
      expect.stringContaining(reason),
    ]);
  }
  expect(JSON.parse(place.read("protocols/Good/v1/Good.avsc"))).toBe("int");
  expect((await run(place, "pull", "good")).status).toBe(0);
});

test("a store takes invalid names from --schema, in its first schema and in a later one", () => {
  const row = (more = {}) => record("Row$1", { "the-id": "string", ...more });
  const files = { "1.avsc": row(), "2.avsc": row({ größe: withDefault("int", 7) }), "rows.jsonl": '{"the-id":"a"}' };
  const { run } = project(files);
  run("store", "create", "rows", "--schema", "1.avsc", "--partitions", "1");
  run("push", "rows", "rows.jsonl", "--key", "the-id");
  const update = run("store", "update", "rows", "--schema", "2.avsc");
  expect(update).toMatchObject({ status: 0, stderr: expect.stringContaining("warning[invalid-name]") });
  run("ingest", "rows");
  expect(run("get", "rows", "a").stdout).toBe('{"the-id":"a","größe":7}\n');
}, 60_000);
