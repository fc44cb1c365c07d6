import { spawnSync } from "node:child_process";
import { existsSync, readdirSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { writeContainer } from "../../src/data/index.js";
import { fileOf } from "../data/container/support.js";
import { CLI, project } from "../support/project.js";
import { enumOf, record, withDefault } from "../support/schemas.js";

const V1 = record("Crate", { id: "long" }, { namespace: "yard" });
const V2 = record("Crate", { id: "long", bay: withDefault("int", 0) }, { namespace: "yard" });
const BROKEN = record("Crate", { id: "long", bay: "int" }, { namespace: "yard" });
const SIZE = enumOf("Size", ["S", "L"], { namespace: "yard" });

function yard(files) {
  const made = project({ "protocols/Crate/v1/Crate.avsc": V1, ...files });
  expect(made.run("init").status).toBe(0);
  return made;
}

const json = ({ read }, file) => JSON.parse(read(file));
const versions = ({ path }, name = "Crate") => readdirSync(path(`protocols/${name}`));

test("an empty project gets the file as it was written, and the advice works", () => {
  const text = `// Ours.\n${JSON.stringify(V1)}`;
  const p = project({ "in/crate.avsc": Buffer.from(`\ufeff${text}`, "utf16le") });
  const { status, stdout } = p.run("import", "in/crate.avsc");
  expect(status).toBe(0);
  expect(stdout).toContain("Imported yard.Crate as Crate v1, in protocols/Crate/v1/Crate.avsc.");
  expect(stdout).toContain("`avrolve init` locks");
  expect(p.read("protocols/Crate/v1/Crate.avsc")).toBe(text);
  expect(p.run("init").stdout).toContain("Locked 1 version");
  expect(p.run("check").status).toBe(0);
});

test("a next version is staged and pinned as by bump, and importing it again changes nothing", () => {
  const p = yard({ "new.avsc": V2 });
  const bumped = yard();
  bumped.run("bump", "Crate");
  expect(p.run("import", "new.avsc").stdout).toContain("It is staged: code still writes v1.");
  for (const file of ["avrolve.json", "avrolve.lock"]) expect(p.read(file)).toBe(bumped.read(file));
  expect(p.run("import", "new.avsc")).toMatchObject({ status: 0, stdout: expect.stringContaining("v2 already") });
  expect(versions(p)).toEqual(["v1", "v2"]);
  expect(p.run("promote", "Crate").status).toBe(0);
});

test("--replace overwrites a staged version, and never a released one", () => {
  const p = yard({ "broken.avsc": BROKEN, "new.avsc": V2 });
  expect(p.run("import", "broken.avsc", "--replace").stdout).toContain("`avrolve check` shows its 1 error.");
  expect(json(p, "protocols/Crate/v1/Crate.avsc")).toEqual(V1);
  expect(p.run("import", "new.avsc", "--replace").stdout).toContain("over Crate v2");
  expect(json(p, "protocols/Crate/v2/Crate.avsc")).toEqual(V2);
  expect(p.run("import", "broken.avsc").stdout).toContain("v2 is still staged too");
  expect(versions(p)).toEqual(["v1", "v2", "v3"]);
});

test("the protocol is found by its type, and a mere namesake is not taken for it", () => {
  const renamed = { ...V2, name: "Box", aliases: ["Crate"] };
  const p = yard({ "box.avsc": renamed, "other.avsc": { ...V1, namespace: "port" } });
  expect(p.run("import", "box.avsc").stdout).toContain("as Crate v2");
  expect(p.run("import", "other.avsc")).toMatchObject({
    status: 2,
    stderr: expect.stringContaining("--protocol Crate"),
  });
  expect(p.run("import", "other.avsc", "--protocol", "crate").stderr).toContain("only in case");
  expect(p.run("import", "other.avsc", "--protocol", "../up").stderr).toContain("is not an identifier");
  expect(p.run("import", "other.avsc", "--protocol", "PortCrate").stdout).toContain(
    "`avrolve promote PortCrate` locks",
  );
  expect(readdirSync(p.path("protocols"))).toEqual(["Crate", "PortCrate"]);
});

test("of several types, the outermost is meant; of several of those, the user chooses", () => {
  const types = [SIZE, record("Lid", { size: "Size" }), record("Pallet", { lid: "Lid" }), record("Van", {})];
  const p = project({
    "one.avpr": { protocol: "Yard", namespace: "yard", types: types.slice(0, 3), messages: {} },
    "two.avpr": { protocol: "Yard", namespace: "yard", types },
    "van.avpr": { protocol: "yard.Yard", types },
    "list.avsc": [SIZE, V1],
  });
  expect(p.run("import", "one.avpr").stdout).toContain("Imported yard.Pallet as Pallet v1");
  expect(json(p, "protocols/Pallet/v1/Pallet.avsc").fields[0].type.fields[0].type).toEqual(SIZE);
  expect(p.run("import", "two.avpr")).toMatchObject({
    status: 2,
    stderr: expect.stringMatching(/yard.Pallet, yard.Van.*--type/),
  });
  expect(p.run("import", "two.avpr", "--type", "Lids").stderr).toContain('Did you mean "Lid"?');
  expect(p.run("import", "two.avpr", "--type", "Lid").stdout).toContain("Left out yard.Pallet, yard.Van");
  expect(p.run("import", "van.avpr").stdout).toContain("Imported yard.Van as Van v1");
  expect(p.run("import", "list.avsc").stdout).toMatch(/yard.Crate as Crate v1.*\n.*pass --union/);
  expect(p.run("import", "list.avsc", "--type", "yard.Crate").stdout).toContain("Crate v1 already");
  expect(p.run("check").status).toBe(0);
});

test("IDL brings what it imports, from each file's own folder and once", () => {
  const p = project({
    "idl/main.avdl":
      'namespace yard;\nschema Van;\nimport idl "sub/lid.avdl";\nrecord Van { part.Lid lid; Size size; }',
    "idl/sub/lid.avdl": `@namespace("part") protocol P { import idl "../main.avdl"; import schema "size.avsc";
      import protocol "seal.avpr"; record Lid { yard.Size size; wax.Seal seal; } }`,
    "idl/sub/size.avsc": SIZE,
    "idl/sub/seal.avpr":
      '{"protocol":"S","namespace":"wax","types":[{"type":"record","name":"Seal","fields":[{"name":"n","type":"long","default":9007199254740993}]}]}',
  });
  expect(p.run("import", "idl/main.avdl").stdout).toContain("Imported yard.Van as Van v1");
  expect(p.read("protocols/Van/v1/Van.avsc")).toContain('"default": 9007199254740993');
  expect(p.run("check").status).toBe(0);
});

test("an IDL import is also sought where Maven's class path has it", () => {
  const p = project({
    "src/main/avro/vans/van.avdl": 'import idl "parts/the%20lid.avdl"; record Van { Lid lid; }',
    "src/main/avro/parts/the lid.avdl": 'import idl "classpath:/parts/seal.avdl"; record Lid { Seal seal; }',
    "src/main/avro/parts/seal.avdl": "fixed Seal(1);",
  });
  expect(p.run("import", "src/main/avro/vans/van.avdl").status).toBe(0);
  expect(json(p, "protocols/Van/v1/Van.avsc").fields[0].type.fields[0].type.size).toBe(1);
});

test("a shared type stays a reference, unless the file's neighbour defines it otherwise", () => {
  const uses = (name) => record(name, { size: "Size" }, { namespace: "yard" });
  const other = { ...SIZE, symbols: ["XL"] };
  const p = yard({
    "protocols/Size.avsc": SIZE,
    "a/Van.avsc": uses("Van"),
    "a/bus.avdl": 'namespace yard; import schema "../protocols/Size.avsc"; record Bus { Size size; }',
    "b/Cart.avsc": uses("Cart"),
    "b/Size.avsc": other,
    "b/junk.avsc": "{",
  });
  for (const file of ["a/Van.avsc", "a/bus.avdl", "b/Cart.avsc"]) expect(p.run("import", file).status).toBe(0);
  const typeIn = (name) => json(p, `protocols/${name}/v1/${name}.avsc`).fields[0].type;
  expect(["Van", "Bus", "Cart"].map(typeIn)).toEqual(["Size", "Size", other]);
  expect(p.run("check").status).toBe(0);
});

test("a container gives its schema, and a cut one its offset", async () => {
  const p = yard({ "cut.avro": Buffer.from("Obj\x01\x04") });
  await writeContainer(p.path("crates.bin"), JSON.stringify(V2), [{ id: 1n, bay: 2 }]);
  expect(p.run("import", "crates.bin").stdout).toContain("as Crate v2");
  expect(json(p, "protocols/Crate/v2/Crate.avsc")).toEqual(V2);
  expect(p.run("import", "cut.avro")).toMatchObject({ status: 1, stderr: expect.stringContaining("byte 5") });
});

test.each([
  ["a.avdl", "record Crate {\n  Strng id;\n}", 1, /a\.avdl:2:3[^]*Strng id;/],
  ["a.avdl", 'import idl "gone.avdl";', 1, /There is no file gone\.avdl[^]*a\.avdl:1:12/],
  ["a.avdl", "protocol P { void ping(); }", 2, /declares no type/],
  ["a.avdl", "// Nothing yet.\n", 1, /a\.avdl/],
  ["a.avsc", "", 1, /The file is empty/],
  ["a.avsc", Buffer.from([0x1f, 0x8b, 8, 0xff]), 1, /a\.avsc.*compressed with gzip/],
  ["a.avsc/inner", "", 2, /is a folder/],
])("bad input changes nothing: %s %j", (file, content, status, message) => {
  const p = project({ [file]: content });
  expect(p.run("import", file.split("/")[0])).toEqual({ status, stdout: "", stderr: expect.stringMatching(message) });
  expect(readdirSync(p.folder)).toEqual([file.split("/")[0]]);
});

describe("from a pipe", () => {
  const piping = (p, line) =>
    spawnSync("sh", ["-c", `cat in | "$0" "$1" import ${line}`, process.execPath, CLI], {
      cwd: p.folder,
      encoding: "utf8",
    });

  test.each([
    ["", JSON.stringify(V1)],
    ["-", Buffer.from(`\ufeff${JSON.stringify(V1)}`, "utf16le")],
    ["/dev/stdin", "namespace yard; record Crate { long id; }"],
  ])("reads text, given %j", (line, text) => {
    const p = project({ in: text });
    expect(piping(p, line)).toMatchObject({ status: 0, stderr: "" });
    expect(json(p, "protocols/Crate/v1/Crate.avsc")).toEqual(V1);
  });

  test("reads a container's header", async () => {
    const p = project();
    await writeContainer(p.path("in"), JSON.stringify(V1), [{ id: 1n }]);
    expect(piping(p, "-p Box")).toMatchObject({ status: 0, stderr: "" });
    expect(json(p, "protocols/Box/v1/Box.avsc")).toEqual(V1);
  });

  test.each([
    ["", 2, "Nothing came from standard input."],
    ['"string"', 2, "Give the protocol one with --protocol."],
    ['{"type": "strin"}', 1, "at standard input:1:"],
  ])("refuses %j", (text, status, message) => {
    const p = project({ in: text });
    expect(piping(p, "")).toMatchObject({ status, stderr: expect.stringContaining(message) });
    expect(readdirSync(p.folder)).toEqual(["in"]);
  });
});

test("a version that cannot be staged leaves no file", () => {
  const config = { settings: { Crate: { magicByte: 1 } } };
  const p = project({ "avrolve.json": config, "protocols/Crate/v255/Crate.avsc": V1, "new.avsc": V2 });
  expect(p.run("import", "new.avsc")).toMatchObject({ status: 2, stderr: expect.stringContaining("v255 is its last") });
  expect(existsSync(p.path("protocols/Crate/v256"))).toBe(false);
  expect(json(p, "avrolve.json")).toEqual(config);
});

describe("after loose files are adopted", () => {
  const MONEY = record("Money", { cents: "long" });
  const CHANGED = record("Money", { cents: "long", currency: withDefault("string", "EUR") });
  const FILES = { "in/Money.avsc": MONEY, "in/Bill.avsc": record("Bill", { total: "Money" }) };
  const adopted = () => {
    const p = project(FILES);
    expect(p.run("init", "--from", "in").status).toBe(0);
    return p;
  };

  test("a changed shared type makes no protocol unasked, and the advice works", () => {
    const p = adopted();
    p.write({ "in/Money.avsc": CHANGED });
    const { status, stderr } = p.run("import", "in/Money.avsc");
    expect([status, stderr]).toEqual([2, expect.stringMatching(/shared type, in protocols\/Money.avsc[^]*To change/)]);
    expect(existsSync(p.path("protocols/Money"))).toBe(false);
    p.write({ "protocols/Money.avsc": CHANGED });
    expect(p.run("status").stdout).toContain("Money");
    p.run("bump", "Bill");
    expect(p.run("random", "Bill", "--version", "2").stdout).toContain("currency");
  });

  test("an import that defines a shared type says that the root's stays", () => {
    const p = adopted();
    expect(p.run("import", "in/Money.avsc").stdout).toContain("Money is also a shared type, in protocols/Money.avsc");
    p.write({ "in/Money.avsc": CHANGED });
    const note = "Its Money differs from the shared one in protocols/Money.avsc, which stays as it is.\nTo change";
    expect(p.run("import", "in/Bill.avsc").stdout).toContain(note);
    expect(p.run("import", "in/Money.avsc", "-p", "Cash").stdout).toContain(note);
    expect(json(p, "protocols/Money.avsc")).toEqual(MONEY);
  });

  test.each([
    ["beside schemas", FILES, 0],
    ["alone", {}, 2],
    ["that defines a missing type", { "in/Bill.avsc": FILES["in/Bill.avsc"] }, 1],
  ])("IDL %s is said to be left out", (_, files, expected) => {
    const p = project({ ...files, "in/a.avdl": "protocol A {}", "in/deep/b.AVPR": "{}" });
    const { status, stdout, stderr } = p.run("init", "--from", "in");
    expect(status).toBe(expected);
    expect(stdout + stderr).toMatch(/Left out in\/a.avdl, in\/deep\/b.AVPR: .*`avrolve import FILE`/);
    expect(stderr.includes("below the folder that --from names")).toBe(expected === 1);
  });
});

test("a container's types without names get some", () => {
  const schema = { type: "record", fields: [{ name: "kind", type: { type: "enum", symbols: ["CAT"] } }] };
  const p = project({ "anon.avro": fileOf(JSON.stringify(schema), "null") });
  expect(p.run("import", "anon.avro").stderr).toContain("has no name. Give the protocol one with --protocol.");
  expect(p.run("import", "anon.avro", "-p", "Pet").status).toBe(0);
  const written = json(p, "protocols/Pet/v1/Pet.avsc");
  expect([written.name, written.fields[0].type.name]).toEqual(["Anonymous", "AnonymousKindEnum"]);
});
