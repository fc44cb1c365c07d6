import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, watch } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { describe, expect, test } from "@jest/globals";
import { CORPUS, describeCorpus } from "../support/corpus.js";
import { CLI, project } from "../support/project.js";
import { record, withDefault } from "../support/schemas.js";

const AT = { type: "long", logicalType: "timestamp-millis" };
const V1 = record("Order", { id: "long", note: ["null", "string"] });
const V2 = record("Order", { id: "long", note: ["null", "string"], at: withDefault(AT, 0) });
const OLD = '{"id":9007199254740993,"note":"é"}\n{"id":-1,"note":null}\n';
const NEW = OLD.replaceAll("}", ',"at":"1970-01-01T00:00:00.000Z"}');

function shop(files = {}) {
  const made = project({
    "avrolve.json": { settings: { Order: { magicByte: 23 } } },
    "protocols/Order/v1/Order.avsc": V1,
    "protocols/Order/v2/Order.avsc": V2,
    "v1.avsc": V1,
    "v2.avsc": V2,
    "old.jsonl": OLD,
    ...files,
  });
  const run = (line, input) => {
    const options = { cwd: made.folder, input, encoding: "utf8" };
    const { status, stdout, stderr } = spawnSync(process.execPath, [CLI, ...line.split(" ")], options);
    return { status, stdout, stderr };
  };
  const start = (line) => spawn(process.execPath, [CLI, ...line.split(" ")], { cwd: made.folder });
  return { ...made, run, start };
}

const ok = (stdout) => ({ status: 0, stdout, stderr: "" });

describe("what encode writes, decode reads", () => {
  const { run } = shop();
  test.each([
    ["-p Order --version 1", "", OLD],
    ["-p Order --version 1", " --reader 2", NEW],
    ["-p Order --framing bare", " -p Order", NEW],
    ["-p Order --version 1 --framing single-object", "", OLD],
    ["--schema v1.avsc --framing single-object", " --schema v2.avsc --schema v1.avsc --reader v2.avsc", NEW],
    ["--schema v1.avsc --schema-id 7 --base64", " --base64 --schema v1.avsc", OLD],
    ["--schema v1.avsc --codec deflate", " --reader 2", NEW],
    ["--schema v1.avsc --codec null --hex", " --hex -p Order", NEW],
  ])("encode %s, decode%s", (encoding, decoding, lines) => {
    expect(run(`encode old.jsonl -o data ${encoding}`)).toEqual(ok(""));
    expect(run(`decode data${decoding}`)).toEqual(ok(lines));
  });
});

test("hex may be the argument, and JSON the specification's", () => {
  const { run } = shop();
  const json = '{"id":1,"note":{"string":"a"},"at":5}\n';
  expect(run("encode - -p Order --json avro --hex", json)).toEqual(ok("1702020202610a\n"));
  expect(run("decode --hex 1702020202610a --json avro")).toEqual(ok(json));
  expect(run("decode --hex 0000 --schema v1.avsc")).toEqual(ok('{"id":0,"note":null}\n'));
});

test("--explain shows the fields up to the fault", () => {
  const { status, stdout, stderr } = shop().run("decode --explain --hex 17010208");
  expect(stdout.split("\n").map((line) => line.trim().split(/ {2,}/))).toEqual([
    ["Message 1: Order v1"],
    ["0", "17 01", "magic byte 23, version 1"],
    ["2", "02", "id", "1"],
    ["3", "08", "note", expect.stringContaining("ERROR: the union has no branch number 4")],
    [""],
  ]);
  expect([status, stderr]).toEqual([1, expect.stringContaining("at note, byte 3")]);
});

describe("mistakes", () => {
  const { run } = shop({ "broken.avsc": "{", empty: "", "dump.txt": "00000000: 0200  ..\n", packed: gzipSync("{}") });
  test.each([
    ["decode --hex 1709", 1, "Order has no version 9"],
    ["decode --hex c3010102030405060708", 1, "fingerprint 0102030405060708"],
    ["decode --hex 00000000070200", 2, "schema id 7"],
    ["decode --hex 17010200 -p Order --version 2", 2, "pass --reader 2"],
    ["decode old.jsonl", 2, "looks like JSON"],
    ["decode empty --raeder 2", 2, "Did you mean --reader?"],
    ["decode empty", 1, "it is empty"],
    ["decode missing.avro", 2, "Cannot open missing.avro"],
    ["encode old.jsonl", 2, "Name the schema"],
    ["encode old.jsonl --schema broken.avsc", 1, "broken.avsc:1"],
    ["encode old.jsonl -p Order -o nowhere/x.avro", 2, "Cannot write nowhere/x.avro"],
    ["random v1.avsc", 2, "--schema v1.avsc"],
    ["random -p Ordr", 2, 'Did you mean "Order"?'],
    ["random Order -o sample.avro", 2, "pipe it into `avrolve encode -o sample.avro`"],
    ["decode --hex 17010200 -o copy.AVRO", 2, "decode writes JSON"],
    ["decode --hex 17010200 --reader latest", 2, "--reader is a version, such as 3, or a schema's file"],
    ["decode --hex dump.txt -p Order", 1, "a dump with offsets"],
    ["encode old.jsonl --schema packed", 1, "compressed with gzip"],
    ["random Ordr", 2, 'Did you mean "Order"?'],
  ])("%s", (line, status, message) => {
    expect(run(line)).toEqual({ status, stdout: "", stderr: expect.stringContaining(message) });
  });
});

test("several files are decoded in turn, each by its own schema, and none unless all are there", () => {
  const { run } = shop();
  run("encode old.jsonl --schema v1.avsc -o a.avro");
  run("encode old.jsonl -p Order -o b.bin");
  expect(run("decode a.avro - b.bin", Buffer.from("17010200", "hex"))).toEqual(
    ok(`${OLD}{"id":1,"note":null}\n${NEW}`),
  );
  expect(run("decode a.avro c.avro")).toMatchObject({ status: 2, stdout: "" });
  expect(run("decode --hex 17 01 0x02 00")).toEqual(ok('{"id":1,"note":null}\n'));
});

test("a container stands for its schema", () => {
  const { run } = shop();
  run("encode old.jsonl --schema v2.avsc -o model.avro");
  expect(run("encode old.jsonl --schema model.avro -o copy.avro")).toEqual(ok(""));
  expect(run("decode copy.avro")).toEqual(ok(NEW));
  expect(run("decode --hex 17010200 --reader model.avro").stdout).toContain('"at":"1970');
});

test("--reader does not guess between protocols that have the writer's schema", () => {
  const { run } = shop({ "protocols/Archive/v1/Archive.avsc": V1, "protocols/Archive/v2/Archive.avsc": V1 });
  run("encode old.jsonl --schema v1.avsc -o a.avro");
  expect(run("decode a.avro --reader 2")).toMatchObject({ status: 2, stderr: expect.stringContaining("--protocol") });
  expect(run("decode a.avro --reader 2 -p Order")).toEqual(ok(NEW));
});

test("a line of hex that runs on into the next is named, and wrapped lines are not", () => {
  const { run } = shop();
  const decode = (...lines) => run("decode --hex --schema v1.avsc", lines.join("\r\n"));
  expect(decode("0200", "02020261", "020204", "0200").stderr).toContain(
    "message 3 of standard input runs on past the end of line 3",
  );
  expect(decode("02", "02020261").stderr).toContain("message 1 of standard input runs on past the end of line 1");
  const line = '{"id":1,"note":"ab"}\n';
  expect(decode("020204", "6162", "", "020204", "616202", "020461", "62")).toEqual(ok(line.repeat(3)));
});

test("line feeds between bare values are named, and a value that starts with that byte is not", () => {
  const { run } = shop();
  const decode = (hex) => run("decode --schema v1.avsc", Buffer.from(hex, "hex"));
  expect(decode("02000a04000a").stderr).toContain("A line feed follows each value");
  expect(decode("02000a00")).toEqual(ok('{"id":1,"note":null}\n{"id":5,"note":null}\n'));
});

test.each([
  ["encode old.jsonl -p Order", "old.jsonl"],
  ["decode one.bin", "./one.bin"],
  ["random --schema v1.avsc", "v1.avsc"],
])("%s does not write over %s", (line, file) => {
  const { run, read } = shop({ "one.bin": Buffer.from("17010200", "hex") });
  const before = read(file);
  expect(run(`${line} -o ${file}`)).toMatchObject({ status: 2, stderr: expect.stringContaining("is an input too") });
  expect(read(file)).toBe(before);
});

test("a cut container gives the records before the cut, and then the offset", () => {
  const { run, path } = shop();
  run("encode old.jsonl --schema v1.avsc -o all.avro");
  const bytes = readFileSync(path("all.avro"));
  expect(run("decode", bytes.subarray(0, -17))).toEqual({
    status: 1,
    stdout: `${OLD.split("\n")[0]}\n`,
    stderr: expect.stringContaining(`byte ${bytes.length - 17}`),
  });
});

test("a bad record names its line and field, and leaves the output as it was", () => {
  const { run, read, folder } = shop({ "out.avro": "before" });
  const before = readdirSync(folder);
  const { status, stderr } = run("encode -p Order -o out.avro", `${OLD}{"id":"x"}\n`);
  expect([status, stderr]).toEqual([1, expect.stringContaining("line 3, column 7, field id: expected a long")]);
  expect([read("out.avro"), readdirSync(folder)]).toEqual(["before", before]);
});

test.each(["SIGINT", "SIGTERM"])("%s leaves no output file and no draft", async (signal) => {
  const { start, folder } = shop();
  const before = readdirSync(folder);
  const watcher = watch(folder);
  const child = start("encode -p Order -o out.avro");
  child.stdin.write(OLD);
  await once(watcher, "change");
  watcher.close();
  child.kill(signal);
  expect(await once(child, "exit")).toEqual([null, signal]);
  expect(readdirSync(folder)).toEqual(before);
});

test("a closed pipe stops the work quietly, though input is still open", async () => {
  const child = shop().start("decode --hex");
  let stderr = "";
  child.stderr.on("data", (text) => (stderr += text));
  child.stdin.write("17010200\n");
  await once(child.stdout, "data");
  await once(child.stdout.destroy(), "close");
  child.stdin.write("17010200\n");
  expect([await once(child, "close"), stderr]).toEqual([[0, null], ""]);
});

describe("random", () => {
  const logical = (type, logicalType, more) => ({ type, logicalType, ...more });
  const times = ["time-micros", "timestamp-millis", "timestamp-nanos", "local-timestamp-micros"];
  const types = [
    ...times.map((name) => logical("long", name)),
    ...["date", "time-millis"].map((name) => logical("int", name)),
    ...[
      [1, 0],
      [2, 2],
      [20, 9],
    ].map(([precision, scale]) => logical("bytes", "decimal", { precision, scale })),
    logical("bytes", "big-decimal"),
    logical("string", "uuid"),
    logical("fixed", "duration", { name: "D", size: 12 }),
    ["null", "All", "float", "bytes", { type: "map", values: "All" }],
  ];
  const { run } = shop({
    "all.avsc": record("All", Object.fromEntries(types.map((type, index) => [`f${index}`, type]))),
  });

  test.each(["", " --edges"])("prints what encode accepts and decode gives back%s", (flag) => {
    const { stdout } = run(`random --schema all.avsc -n 150 --seed 1${flag}`);
    expect(new Set(stdout.trim().split("\n")).size).toBe(150);
    expect(run("encode --schema all.avsc -o all.avro", stdout)).toEqual(ok(""));
    expect(run("decode all.avro")).toEqual(ok(stdout));
  });

  test("follows the seed and the version", () => {
    const [first, again, other] = [1, 1, 2].map((seed) => run(`random Order --version 1 --seed ${seed}`).stdout);
    expect(again).toBe(first);
    expect(other).not.toBe(first);
    expect(Object.keys(JSON.parse(first.split("\n")[9]))).toEqual(["id", "note"]);
  });
});

describeCorpus("Apache Avro's test data", () => {
  const apache = (file) => join(CORPUS, "apache", file);
  const sortedLines = (text) => text.split("\n").sort();

  test.each(["", "-deflate", "-snappy", "-zstd", "-sorted"])("weather%s.avro", (suffix) => {
    const { status, stdout } = project().run("decode", apache(`weather${suffix}.avro`));
    const order = suffix === "-sorted" ? sortedLines : String;
    expect([status, order(stdout)]).toEqual([0, order(readFileSync(apache("weather.json"), "utf8"))]);
  });

  test("messageV1", () => {
    const { run, path } = project({ "in.json": { id: 42, name: "Bill", tags: ["dog_lover", "cat_hater"] } });
    const [message, schema] = [apache("messageV1/test_message.bin"), apache("messageV1/test_schema.avsc")];
    expect(run("decode", message, "--schema", schema)).toEqual(
      ok('{"id":42,"name":"Bill","tags":["dog_lover","cat_hater"]}\n'),
    );
    run("encode", "in.json", "--schema", schema, "--framing", "single-object", "-o", "out.bin");
    expect(readFileSync(path("out.bin"))).toEqual(readFileSync(message));
  });
});

test.each([
  [["encode", "empty", "--schema", "a.avsc"], "warning: empty holds no records.\n"],
  [["decode", "empty", "--schema", "a.avsc"], "warning: empty is empty.\n"],
])("%j warns of an empty input", (args, stderr) => {
  expect(project({ "a.avsc": '"int"', empty: "" }).run(...args)).toEqual({ status: 0, stdout: "", stderr });
});

test.each([
  [["--hex"], "hex text"],
  [["--schema-id", "7"], "confluent messages"],
])("encode %j warns where the output is named like a container", (args, what) => {
  const app = project({ "a.avsc": '"int"', "in.jsonl": "1" });
  const { stderr } = app.run("encode", "in.jsonl", "--schema", "a.avsc", "-o", "a.avro", ...args);
  expect(stderr).toBe(`warning: a.avro is named like a container, but gets ${what}.\n`);
});

describe("a schema's file takes types from other files", () => {
  const INVOICE = record("Invoice", { total: "com.acme.Money" });
  const money = (field) => record("com.acme.Money", { [field]: "int" });
  const FILE = "protocols/Invoice/v1/Invoice.avsc";
  const LINE = '{"total":{"cents":1}}\n';

  test.each([
    ["beside it", FILE, { "protocols/Invoice/v1/M.avsc": money("cents"), "protocols/M.avsc": money("other") }],
    ["in the tree's root", FILE, { "protocols/M.avsc": money("cents") }],
    ["beside a loose file", "in/Invoice.avsc", { "in/M.avsc": money("cents"), "in/broken.avsc": "{" }],
  ])("%s", (_, file, files) => {
    const { run } = shop({ [file]: INVOICE, ...files });
    expect(run(`encode --schema ${file} -o out.avro --codec null`, LINE)).toEqual(ok(""));
    expect(run(`decode out.avro --reader ${file}`)).toEqual(ok(LINE));
  });

  test("a version keeps its tree's types, from any folder, and a loose file prefers those that are given", () => {
    const files = { [FILE]: INVOICE, "in/Invoice.avsc": INVOICE, "given.avsc": money("given") };
    const { run, path } = shop({ ...files, "protocols/M.avsc": money("cents"), "in/M.avsc": money("beside") });
    expect(run(`random -n1 --schema ${FILE} --schema given.avsc`).stdout).toContain('"cents"');
    expect(run("random -n1 --schema in/Invoice.avsc --schema given.avsc").stdout).toContain('"given"');
    const within = { cwd: path("protocols/Invoice/v1"), encoding: "utf8" };
    const { stdout } = spawnSync(process.execPath, [CLI, "random", "--schema", "Invoice.avsc"], within);
    expect(stdout).toContain('"cents"');
  });

  test("the advice for a missing one says where it was sought", () => {
    const { run } = shop({ [FILE]: INVOICE, "in/Invoice.avsc": INVOICE });
    expect(run(`random --schema ${FILE}`).stderr).toContain("of this version or of the tree's root.");
    expect(run("random --schema in/Invoice.avsc").stderr).toContain("another .avsc file beside this one.");
  });
});
