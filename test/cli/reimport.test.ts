// A source that is edited in place, and imported after each edit.
import { readdirSync } from "node:fs";
import { describe, expect, test } from "@jest/globals";
import { fileOf } from "../data/container/support.js";
import { project } from "../support/project.js";
import { enumOf, record, withDefault } from "../support/schemas.js";

const yard = (name, fields, more) => record(name, fields, { namespace: "yard", ...more });
const FIELDS = { id: "long", owner: "string", weight: "int" };
const CRATE = yard("Crate", FIELDS);
const V1 = "protocols/Crate/v1/Crate.avsc";
const V2 = "protocols/Crate/v2/Crate.avsc";

/** A project that has imported and locked `source`. */
function imported(source, file = "in/source.avsc", others = {}) {
  const p = project({ [file]: source, ...others });
  expect(p.run("import", file).status).toBe(0);
  expect(p.run("init").status).toBe(0);
  const again = (edited, ...options) => {
    p.write({ [file]: edited });
    return p.run("import", file, ...options);
  };
  const list = (folder = "") => readdirSync(p.path(`protocols/${folder}`));
  return { ...p, again, list, json: (path) => JSON.parse(p.read(path)) };
}

describe("a source that goes back to an older meaning", () => {
  const sized = (...symbols) => yard("Crate", { size: enumOf("Size", symbols, { default: undefined }) });

  test("is staged, and check finds the removed symbol", () => {
    const p = imported(sized("S"));
    p.write({ "avrolve.json": { compatibility: "BACKWARD" } });
    p.again(sized("S", "L"));
    expect(p.run("promote", "Crate").status).toBe(0);
    expect(p.again(sized("S")).stdout).toMatch(/as Crate v3.*\nIt goes back to the meaning of v1/);
    expect(p.run("check")).toMatchObject({ status: 1, stdout: expect.stringContaining("missing-enum-symbol") });
  });

  test("takes back a staged change with --replace", () => {
    const p = imported(sized("S", "L"));
    p.again(sized("S"));
    expect(p.run("check").status).toBe(1);
    expect(p.again(sized("S", "L"), "--replace").stdout).toContain("over Crate v2");
    expect(p.json(V2)).toEqual(sized("S", "L"));
    expect(p.run("check").status).toBe(0);
  });
});

describe("an edit that keeps the meaning", () => {
  test.each([
    ["a doc", { ...CRATE, doc: "A box." }],
    ["an attribute", { ...CRATE, owner: "docks" }],
    ["a field's order", yard("Crate", { ...FIELDS, id: { field: { type: "long", order: "ignore" } } })],
    ["a type's attribute", yard("Crate", { ...FIELDS, owner: { type: "string", "avro.java.string": "String" } })],
  ])("reaches a locked version: %s", (_, edited) => {
    const p = imported(CRATE);
    const lock = p.read("avrolve.lock");
    expect(p.again(edited).stdout).toContain("Updated the docs and attributes of Crate v1");
    expect([p.json(V1), p.list("Crate"), p.read("avrolve.lock")]).toEqual([edited, ["v1"], lock]);
    expect(p.run("check").status).toBe(0);
  });

  test("reaches generated code from IDL", () => {
    const p = imported("record Crate { long id; }", "crate.avdl");
    p.again("record Crate { /** Stamped on the lid. */ long id; }");
    expect(p.run("generate").status).toBe(0);
    expect(p.read("src/generated/Crate.ts")).toContain("Stamped on the lid.");
  });

  test("is none where only the layout or the spelling of names differs", () => {
    const p = imported(CRATE);
    const respelled = JSON.stringify({ fields: CRATE.fields, name: "yard.Crate", type: "record" });
    expect(p.again(respelled).stdout).toContain("Nothing was changed");
    expect(p.json(V1)).toEqual(CRATE);
  });

  test("is staged where the checker compares the attribute", () => {
    const timed = (name) => yard("Crate", { at: { type: "long", "connect.name": `io.debezium.time.${name}` } });
    const p = imported(timed("Timestamp"));
    expect(p.again(timed("MicroTimestamp")).stdout).toContain("as Crate v2");
    expect([p.json(V1), p.json(V2)]).toEqual([timed("Timestamp"), timed("MicroTimestamp")]);
  });

  test("is not made by a container whose writer dropped the docs", () => {
    const p = imported({ ...CRATE, doc: "A box." });
    p.write({ "data.avro": fileOf(JSON.stringify(CRATE), "null") });
    expect(p.run("import", "data.avro").stdout).toContain("without its docs");
    expect(p.json(V1).doc).toBe("A box.");
    p.run("import", "data.avro", "--replace");
    expect(p.json(V1)).toEqual(CRATE);
  });
});

describe("with a shared type", () => {
  const SIZE = enumOf("Size", ["S"], { namespace: "yard" });
  const SIZED = yard("Crate", { size: "Size" });
  const withShared = () => imported(SIZED, "in/crate.avsc", { "in/size.avsc": SIZE, "protocols/Size.avsc": SIZE });

  test("a locked version keeps its copy when its own doc changes, whatever the root has by then", () => {
    const p = withShared();
    p.write({ "protocols/Size.avsc": { ...SIZE, doc: "Newer." } });
    p.again({ ...SIZED, doc: "A box." });
    expect([p.json(V1), p.list("Crate/v1")]).toEqual([{ ...SIZED, doc: "A box." }, ["Crate.avsc", "Size.avsc"]]);
  });

  test("an edit to the shared type's doc reaches the version, and leaves the root alone", () => {
    const p = withShared();
    p.write({ "in/size.avsc": { ...SIZE, doc: "How big." } });
    expect(p.again(SIZED).stdout).toContain("differs from the shared one");
    expect([p.json(V1).fields[0].type.doc, p.list("Crate/v1")]).toEqual(["How big.", ["Crate.avsc"]]);
    expect(p.json("protocols/Size.avsc")).toEqual(SIZE);
    expect(p.run("check").status).toBe(0);
  });

  test("a type that the source lacks is said to come from the tree", () => {
    const p = imported(SIZED, "in/crate.avsc", { "protocols/Size.avsc": SIZE });
    expect(p.again(SIZED).stdout).toContain("It takes yard.Size from the tree's shared types");
  });
});

describe("a renamed record", () => {
  test.each(["in/crate.avsc", "in/yard.Crate.avsc"])("is staged where its file, %s, and its fields agree", (file) => {
    const p = imported(CRATE, file);
    expect(p.again(yard("Box", FIELDS)).stdout).toMatch(/as Crate v2.*\n.*yard.Crate renamed/);
    expect(p.run("check").status).toBe(1);
  });

  test.each([
    ["its fields", "in/source.avsc", yard("Box", { ...FIELDS, bay: withDefault("int", 0) })],
    ["its fields, in another namespace", "in/source.avsc", record("port.Box", FIELDS)],
    ["its file", "in/crate.avsc", yard("Box", { label: "string" })],
  ])("stops the import where only %s say so", (_, file, edited) => {
    const p = imported(CRATE, file);
    expect(p.again(edited)).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/looks like yard.Crate[^]*--protocol Crate\b.*--protocol Box/),
    });
    expect(p.list()).toEqual(["Crate"]);
    expect(p.again(edited, "--protocol", "Crate").stdout).toContain("as Crate v2");
  });

  test("is known by its short name under a protocol of another name", () => {
    const p = project({ "a.avsc": CRATE, "b/b.avsc": record("port.Crate", { label: "string" }) });
    p.run("import", "a.avsc", "-p", "Cargo");
    expect(p.run("import", "b/b.avsc")).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("--protocol Cargo"),
    });
  });

  test("is not assumed of a twin beside the old source, or of a type with one field in common", () => {
    const p = imported(CRATE);
    p.write({ "in/twin.avsc": yard("Box", FIELDS), "other/van.avsc": yard("Van", { id: "long" }) });
    expect(p.run("import", "in/twin.avsc").stdout).toMatch(/as Box v1.*\n.*looks like Crate/);
    expect(p.run("import", "other/van.avsc").stdout).toContain("as Van v1");
  });
});

describe("a file with several types", () => {
  const LIST = [CRATE, yard("Van", { plate: "string" })];

  test("is their union only if that is asked for, and then stays one", () => {
    const p = project({ "events.avsc": LIST });
    for (const options of [[], ["-p", "Events"]]) {
      expect(p.run("import", "events.avsc", ...options)).toMatchObject({
        status: 2,
        stderr: expect.stringMatching(/yard.Crate, yard.Van.*--type.*--union/),
      });
    }
    expect(p.run("import", "events.avsc", "--union").stdout).toContain("as Events v1");
    p.write({ "events.avsc": [...LIST, yard("Bus", {})] });
    expect(p.run("import", "events.avsc").stdout).toContain("as Events v2");
    expect(JSON.parse(p.read("protocols/Events/v2/Events.avsc"))).toHaveLength(3);
  });

  test("is a union where it only names types", () => {
    const p = project({ "events.avsc": ["yard.Crate", "yard.Van"], "a.avsc": LIST[0], "b.avsc": LIST[1] });
    expect(p.run("import", "events.avsc").stdout).toContain("as Events v1");
    expect(p.run("import", "a.avsc", "--union").stderr).toContain("--union does not apply");
  });

  test("gives a second protocol without a warning, although it is named after the first", () => {
    const idl = "record Crate { long id; } record Van { string plate; }";
    const { stdout } = imported(idl, "crate.avdl").again(idl, "--type", "Van");
    expect(stdout).toMatch(/as Van v1.*\nLeft out Crate/);
  });

  test("tells of a change to another protocol's type, which --protocol finds although it is embedded now", () => {
    const p = imported("record Crate { long id; }", "yard.avdl");
    const edited = "record Load { Crate crate; } record Crate { long id; int bay; }";
    expect(p.again(edited).stdout).toMatch(/as Load v1[^]*differs from the protocol Crate.*--type Crate/);
    expect(p.again(edited, "-p", "Crate").stdout).toContain("Imported Crate as Crate v2");
  });
});

describe("in a project with sources", () => {
  const SIZE = enumOf("Size", ["S"], { namespace: "yard" });
  const sourced = () =>
    project({
      "avrolve.json": { sources: ["schemas"] },
      "schemas/crate.avsc": yard("Crate", { size: "Size" }),
      "schemas/size.avsc": SIZE,
      "in/crate.avsc": CRATE,
      "in/van.avsc": yard("Van", { plate: "string" }),
    });

  test.each([
    "in/crate.avsc",
    "in/crate.avsc -p Box",
    "in/van.avsc -p Crate",
    "schemas/crate.avsc",
    "schemas/size.avsc",
  ])("`import %s` writes no version of a source", (line) => {
    const p = sourced();
    expect(p.run("import", ...line.split(" "))).toMatchObject({
      status: 2,
      stderr: expect.stringMatching(/edited in place, in schemas\/\w+.avsc/),
    });
    expect(readdirSync(p.folder)).toEqual(["avrolve.json", "in", "schemas"]);
  });

  test("a snapshot is left alone, and another type is imported", () => {
    const p = sourced();
    expect(p.run("promote", "Crate").status).toBe(0);
    expect(p.run("import", "in/crate.avsc", "--replace").status).toBe(2);
    expect(readdirSync(p.path("protocols/Crate"))).toEqual(["v1"]);
    expect(p.run("import", "in/van.avsc").stdout).toContain("as Van v1");
    expect(p.run("check").status).toBe(0);
  });
});
