// The files beside this are as the first release wrote them. Never edit them: add others for a new format.
import { cpSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import { Ajv } from "ajv";
import { digestOf, entriesOf, printLock } from "../../src/tree/lock/lock.js";
import { snapshot } from "../cli/snapshot.js";
import { ROOT } from "../support/project.js";
import { tree } from "../tree/trees.js";

const stored = (file) => readFileSync(join(__dirname, file), "utf8");

function storedProject() {
  const app = tree({});
  cpSync(join(__dirname, "project"), app.folder, { recursive: true });
  return app;
}

describe("a stored project", () => {
  test("has the meanings that its lock records", () => {
    const { protocols, lock } = storedProject().load();
    const meanings = protocols.flatMap(({ name, versions }) =>
      versions.filter(({ released }) => released).map(({ version, schema }) => [name, version, digestOf(schema)]),
    );
    expect(meanings).toHaveLength(6);
    expect(meanings).toEqual(entriesOf(lock).filter(([name]) => name !== "Tariff"));
    expect(printLock(lock)).toBe(stored("project/avrolve.lock"));
  });

  test("has the settings that its config gives", () => {
    const options = { maps: "object", logicalTypes: "raw", copyBytes: true, maxZeroWidthItems: 1000 };
    expect(storedProject().load().protocols).toMatchObject([
      { name: "Parcel", current: 2, level: "FULL_TRANSITIVE", magicByte: 23, options: { ...options, maxDepth: 50 } },
      { name: "Scan", current: 0, level: "BACKWARD", options: { ...options, longs: "number", maxDepth: 10 } },
      { name: "Tags", current: 1, rules: { "version-gap": "error" } },
    ]);
  });

  test("checks clean, with the stored report but for its words", () => {
    const { status, stdout } = storedProject().run("check", "--format", "json", "--witnesses");
    const wordless = (text) =>
      JSON.parse(text, (key, value) => (["message", "fix", "text"].includes(key) ? typeof value : value));
    expect(status).toBe(0);
    expect(wordless(stdout)).toMatchObject(wordless(stored("report.json")));
    const schema = JSON.parse(readFileSync(join(ROOT, "json-schemas/report.json"), "utf8"));
    expect(new Ajv({ strict: false }).validate(schema, JSON.parse(stored("report.json")))).toBe(true);
  });

  test("can go on evolving", () => {
    const app = storedProject();
    expect(app.run("promote", "Parcel")).toMatchObject({ status: 0 });
    expect(app.read("avrolve.lock").replace(/.*Parcel\/v4.*\n/, "")).toBe(stored("project/avrolve.lock"));
    expect(app.read("generated/index.ts")).toContain('"./Parcel.js"');
  });

  test.each([
    ["avrolve.json", "configVersion"],
    ["avrolve.lock", "lockVersion"],
  ])("with a newer %s is refused, and left as it is", (file, key) => {
    const app = storedProject();
    app.write({ [file]: app.read(file).replace(`"${key}": 1`, `"${key}": 2, "newKey": []`) });
    const before = snapshot(app.folder);
    for (const command of [["check"], ["init"], ["generate"], ["promote", "Parcel"]]) {
      const { status, stderr } = app.run(...command);
      expect([status, stderr]).toEqual([
        2,
        expect.stringMatching(/^avrolve\.\w+:.*has format 2.*Upgrade avrolve\.\n$/),
      ]);
    }
    expect(snapshot(app.folder)).toEqual(before);
  });
});

describe("a stored journal", () => {
  const JOURNAL = ".avrolve-transaction/journal.json";

  /** A journal names the inode of its folder, so that it is undone only where it was written. */
  function interrupted(edit = (text) => text) {
    const app = storedProject();
    app.write({ [JOURNAL]: "", "changed.txt": "after", "new/added.txt": "added" });
    const { ino } = statSync(app.path(".avrolve-transaction"), { bigint: true });
    app.write({ [JOURNAL]: edit(stored("journal.json")).replace("INODE", String(ino)) });
    return app;
  }

  test("is undone by the next command", () => {
    const app = interrupted();
    expect(app.run("check")).toMatchObject({ status: 0, stderr: expect.stringContaining("undone") });
    const restored = { "changed.txt": "before", "removed.txt": "removed" };
    expect(snapshot(app.folder)).toEqual({ ...snapshot(join(__dirname, "project")), ...restored });
  });

  test("of a newer format is refused, and left as it is", () => {
    const app = interrupted((text) => text.replace('"journalVersion":1', '"journalVersion":2'));
    const before = snapshot(app.folder);
    expect(app.run("check")).toMatchObject({ status: 2, stderr: expect.stringContaining("has format 2") });
    expect(snapshot(app.folder)).toEqual(before);
  });
});
