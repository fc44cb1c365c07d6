import { symlinkSync } from "node:fs";
import { basename } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { requireProtocols } from "../../src/tree/lookup.js";
import { enumOf, record } from "../support/schemas.js";
import { BREAKING, brief, FIRST, fileOf, history, tree } from "./trees.js";

const A = record("A", FIRST);
const COLOUR = enumOf("Colour", ["RED"]);
const numbersOf = (app) => app.load().protocols[0].versions.map(({ version }) => version);

describe("folders", () => {
  test("versions are integers in any spelling, ordered as numbers", () => {
    const names = ["v-1", "v-0", "V1", "v02", "v3", "v4", "v5", "v6", "v7", "v8", "v9", "v10"];
    const app = tree(Object.fromEntries(names.map((name) => [`protocols/A/${name}/A.avsc`, A])));
    expect(numbersOf(app)).toEqual([-1, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10]);
    expect(app.check()).toEqual([]);
  });

  test("dotfiles and files of other kinds are ignored", () => {
    const strays = ["README.md", ".git/x", "A/.DS_Store", "A/notes.txt", "A/v1/._A.avsc", "A/v1/A.avsc.bak"];
    const app = tree({ ...history("A", FIRST), ...Object.fromEntries(strays.map((f) => [`protocols/${f}`, "x"])) });
    expect(app.check()).toEqual([]);
  });

  test.each([
    ["A/v01/A.avsc", "error duplicate-version protocols/A/v01/A.avsc", /renumber/],
    ["A/v3/A.avsc", "warning version-gap protocols/A/v3/A.avsc", /rename v3 to v2/],
    ["A/2/A.avsc", "warning stray-folder protocols/A/2", /such as v2/],
    ["A/v1/types/B.avsc", "warning stray-folder protocols/A/v1/types", /up into v1/],
    ["B/B.avsc", "warning stray-folder protocols/B", /B\/v1\/B.avsc/],
    ["A/A_v2.avsc", "warning stray-schema protocols/A/A_v2.avsc", /A\/v2/],
    ["A/v1/A copy.avsc", "warning stray-schema protocols/A/v1/A copy.avsc", /delete/],
    ["A/v2/A.avsc.txt", "error missing-schema protocols/A/v2", /Rename A.avsc.txt to A.avsc/],
    ["user-event/v1/A.avsc", "error invalid-protocol-name protocols/user-event", /UserEvent/],
    ["Index/v1/A.avsc", "error invalid-protocol-name protocols/Index", /IndexProtocol/],
    ["__proto__/v1/A.avsc", "error invalid-protocol-name protocols/__proto__", /Rename/],
  ])("%s is one finding, with advice", (file, finding, fix) => {
    const findings = tree({ ...history("A", FIRST), [`protocols/${file}`]: A }).check();
    expect(brief(findings)).toEqual([finding]);
    expect(findings[0].fix).toMatch(fix);
  });

  test("names that differ only in case are refused", () => {
    const app = tree(history("Ab", FIRST));
    const { source } = app.load();
    const twin = (path) => path.replace(/protocols([\\/])AB/, "protocols$1Ab");
    const list = (folder) =>
      folder === app.path("protocols")
        ? ["Ab", "AB"].map((name) => ({ name, kind: "folder" }))
        : source.list(twin(folder));
    const findings = app.check({ source: { list, read: (file) => source.read(twin(file)) } });
    expect(findings).toMatchObject([{ rule: "invalid-protocol-name", message: expect.stringContaining("in case") }]);
  });

  test("links are followed, and a broken one is named", () => {
    const app = tree({ ...history("A", FIRST), "elsewhere/A.avsc": A, "protocols/A/v3/.keep": "" });
    symlinkSync(app.path("elsewhere"), app.path("protocols/A/v2"));
    symlinkSync(app.path("nowhere"), app.path(fileOf("A", 3)));
    expect(numbersOf(app)).toEqual([1, 2, 3]);
    expect(app.check()).toMatchObject([{ version: 3, message: expect.stringContaining("broken link") }]);
  });

  test("a magic byte confines versions to one byte", () => {
    const config = { settings: { A: { magicByte: 0 } }, rules: { "version-gap": "off" } };
    const files = Object.fromEntries([0, 1, 255, 256].map((version) => [fileOf("A", version), A]));
    const findings = tree({ ...files, "avrolve.json": config }).check();
    expect(findings).toMatchObject([0, 256].map((version) => ({ rule: "version-byte-range", version })));
  });

  test.each([
    [{}, /no folder protocols.*avrolve init/],
    [{ "protocol/.keep": "" }, /no folder protocols. Did you mean "protocol"/],
    [{ "protocols/.keep": "" }, /holds no protocol.*for an example/],
    [{ "protocols/A.avsc": A }, /init --from/],
    [{ "protocols/v1/A.avsc": A }, /name its parent/],
  ])("a tree of %j says what to do", (files, message) => {
    expect(() => requireProtocols(tree(files).load())).toThrow(message);
  });
});

describe("schemas", () => {
  const usesColour = (name) => record(name, { colour: "Colour" });

  test.each([
    [{ "A.avsc": usesColour("X"), "B.avsc": COLOUR }, "A.avsc"],
    [{ "a.AVSC": usesColour("X"), "B.avsc": COLOUR }, "a.AVSC"],
    [{ "schema.avsc": record("X", FIRST) }, "schema.avsc"],
    [{ "1.avsc": record("X", FIRST), "2.avsc": A }, "2.avsc"],
    [{ "1.avsc": COLOUR, "2.avsc": usesColour("X") }, "2.avsc"],
    [{ "1.avsc": COLOUR, "2.avsc": record("X", FIRST) }, undefined],
  ])("finds the main file, case %#", (files, main) => {
    const app = tree(Object.fromEntries(Object.entries(files).map(([name, json]) => [`protocols/A/v1/${name}`, json])));
    const { file } = app.load().protocols[0].versions[0];
    expect(file && basename(file)).toBe(main);
  });

  test("a version's own types win over the root's", () => {
    const app = tree({
      ...history("A", { colour: "Colour" }, { colour: "Colour" }),
      "protocols/Colour.avsc": COLOUR,
      "protocols/A/v1/Own.avsc": enumOf("Colour", ["BLUE"]),
    });
    const seen = app.load().protocols[0].versions.map((one) => [one.schema.fields[0].type.symbols, one.sharedFiles]);
    expect(seen).toEqual([
      [["BLUE"], []],
      [["RED"], [app.path("protocols/Colour.avsc")]],
    ]);
  });

  test.each([
    ["is invalid", enumOf("Colour", ["RED", "RED"])],
    ["is not JSON", '{ "type": "enum" "name": "Colour" }'],
  ])("a shared file that %s is one finding, used or not", (_name, content) => {
    for (const fields of [FIRST, { colour: "Colour" }]) {
      const app = tree({ ...history("A", fields, fields), ...history("B", fields), "protocols/Types.avsc": content });
      expect(brief(app.check())).toEqual(["error invalid-schema protocols/Types.avsc"]);
    }
  });

  test("a mistake hides no other", () => {
    const app = tree({
      ...history("A", { id: "String", at: "Nowhere" }),
      ...history("B", FIRST, FIRST, BREAKING),
      [fileOf("B", 2)]: "{",
      "protocols/Types.avsc": "[",
    });
    expect(app.check().map(({ file, path }) => `${file} ${path}`)).toEqual([
      "protocols/Types.avsc ",
      `${fileOf("A", 1)} id`,
      `${fileOf("A", 1)} at`,
      `${fileOf("B", 2)} `,
      `${fileOf("B", 3)} total`,
    ]);
  });
});
