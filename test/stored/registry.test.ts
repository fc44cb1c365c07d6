import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "@jest/globals";
import Libsql from "libsql";
import { createDeserializer, RegistryClient } from "../../src/registry/client/index.js";
import { editCredentials, readCredentials } from "../../src/registry/server/auth/credentials.js";
import { copyContentsOf } from "../../src/registry/sync/copy/contents.js";
import { copy, verifyCopy } from "../../src/registry/sync/copy/copy.js";
import { planCopy } from "../../src/registry/sync/copy/plan.js";
import { printRecord, readRecord } from "../../src/registry/sync/record.js";
import { opener } from "../registry/core/support.js";
import { basic, bearer } from "../registry/server/fixtures.js";
import { startRegistry } from "../registry/support.js";
import { pullInto, registry, session, treeOf } from "../registry/sync/support.js";
import { project } from "../support/project.js";
import {
  ANSWERS,
  expectStoredContexts,
  expectStoredLayout2,
  expectStoredLayout3,
  expectStoredRegistry,
  stored,
} from "./registry-database.js";

const open = opener();

describe("a stored SQLite database", () => {
  test("has every value, and takes more", async () => {
    await expectStoredRegistry(await open(project({ db: stored("registry.db") }).path("db")));
  });

  test("with subjects that name a context keeps every id, guid and meaning", async () => {
    await expectStoredContexts(await open(project({ db: stored("registry.db", "registry-v1-contexts") }).path("db")));
  });

  test("of layout 2 has every value, and takes more", async () => {
    await expectStoredLayout2(await open(project({ db: stored("registry.db", "registry-v2") }).path("db")));
  });

  test("of layout 3 has every value, and its readers", async () => {
    await expectStoredLayout3(await open(project({ db: stored("registry.db", "registry-v3") }).path("db")));
  });

  test.each(["WAL", "DELETE"])("of a newer layout is refused, and left as it is (journal mode %s)", async (mode) => {
    const source = project({ db: stored("registry.db") });
    const database = new Libsql(source.path("db"));
    database.exec(
      `INSERT INTO avrolve_migrations VALUES (2), (3), (4); PRAGMA journal_mode = ${mode}; PRAGMA wal_checkpoint`,
    );
    database.close();
    const bytes = readFileSync(source.path("db"));
    const { path } = project({ db: bytes });
    await expect(open(path("db"))).rejects.toThrow("has layout 4, and this release knows up to 3. Upgrade avrolve.");
    expect(readFileSync(path("db")).equals(bytes)).toBe(true);
  });
});

describe("a stored credentials file", () => {
  const text = stored("credentials.json").toString();

  test("admits its secret and its password, each in its role, also after an edit", async () => {
    const { path, read } = project({ users: text });
    editCredentials(path("users"), (credentials) => credentials);
    expect(read("users")).toBe(text);
    const { request } = await startRegistry({ credentials: path("users") });
    const callers = [bearer("a-secret-for-tests"), basic("zoë", "a chosen pässword"), basic("zoë", "another")];
    const answers = await Promise.all(callers.map((headers) => request("PUT", "/config", {}, headers)));
    expect(answers.map(({ status }) => status)).toEqual([200, 403, 401]);
  });

  test("of a newer format is refused, and left as it is", () => {
    const newer = text.replace('"version": 1', '"version": 2, "groups": []');
    const { folder, path, read } = project({ users: newer });
    expect(() => readCredentials(path("users"))).toThrow("in format 2. Upgrade avrolve.");
    expect(() => editCredentials(path("users"), () => [])).toThrow("in format 2. Upgrade avrolve.");
    expect([readdirSync(folder), read("users")]).toEqual([["users"], newer]);
  });
});

describe("a stored record of a pull", () => {
  const FILE = "avrolve.registry.json";
  const text = stored(FILE).toString();

  const read = (content) => readRecord(treeOf(project({ [FILE]: content })));

  async function restore(client, recorded) {
    const { record, leftOut, faults } = copyContentsOf(recorded, ".");
    expect([leftOut, faults]).toEqual([[], []]);
    await copy(session(client), await planCopy(client, record));
    expect((await verifyCopy(client, record)).mismatches).toEqual([]);
  }

  test("restores the registry that it was pulled from, which goes on with the next id", async () => {
    const record = readRecord(treeOf(project({ [FILE]: text })));
    const { url, client, register } = await registry();
    await restore(client, record);
    expect(await (await fetch(`${url}/schemas?deleted=true`)).json()).toEqual(ANSWERS);
    const levels = [await client.config(), await client.config("orders-value")];
    expect(levels).toEqual([{ compatibility: "FORWARD" }, { compatibility: "FULL" }]);
    expect(await register("next", "long")).toBe(43);
  });

  test("of format 1 is written again in format 2, with all that it held", async () => {
    const [place, server] = [project({ [FILE]: text }), await registry()];
    await server.client.setMode("IMPORT", "new");
    await server.client.import("new", { schema: '"float"', id: 41 });
    await pullInto(place, server);
    const { contexts, subjects } = readRecord(treeOf(place));
    expect([JSON.parse(place.read(FILE)).recordVersion, contexts.get(".").highestId]).toEqual([2, 42]);
    expect([...subjects.values()]).toEqual(expect.arrayContaining([...read(text).subjects.values()]));
  });

  describe("of format 1, with a subject that is named like one of a context,", () => {
    const state = (...symbols) => JSON.stringify({ type: "enum", name: "State", symbols });
    const sale = { schema: '["null","State"]', references: [{ name: "State", subject: "state", version: 1 }] };
    const format1 = (subjects) =>
      read({
        recordVersion: 1,
        compatibility: "FULL",
        highestId: 9,
        subjects: Object.entries(subjects).map(([name, entry]) => ({ name, versions: [{ version: 1, ...entry }] })),
      });
    const decoded = (url, id) => createDeserializer(new RegistryClient(url))(Uint8Array.of(0, 0, 0, 0, id, 2, 0));

    test("keeps the bare ids and the references of a server without contexts", async () => {
      const { url, client, register } = await registry();
      const others = { ":.eu:state": { id: 2, schema: state("B") }, ":.eu:sale": { id: 3, ...sale } };
      await restore(client, format1({ state: { id: 1, schema: state("A") }, ...others }));
      expect([await decoded(url, 3), await decoded(`${url}/contexts/.eu`, 3)]).toEqual(["A", "A"]);
      expect(await client.subjects()).toEqual([":.eu:sale", ":.eu:state", "state"]);
      expect([await register("next", "int"), await register(":.eu:next", "int")]).toEqual([10, 10]);
      expect(await client.config(":.eu:sale", { defaultToGlobal: true })).toEqual({ compatibility: "FULL" });
    });

    test("has real contexts where their ids clash", async () => {
      const { url, client } = await registry();
      const others = { ":.eu:state": { id: 1, schema: state("B") }, ":.eu:sale": { id: 2, ...sale } };
      await restore(client, format1({ state: { id: 1, schema: state("A") }, sale: { id: 2, ...sale }, ...others }));
      expect([await decoded(url, 2), await decoded(`${url}/contexts/.eu`, 2)]).toEqual(["A", "B"]);
    });

    test("says that it lacks metadata or rules", () => {
      const { leftOut } = copyContentsOf(format1({ ":.eu:a": { id: 1, hasContract: true, schema: '"int"' } }), ".");
      expect(leftOut).toEqual([expect.stringContaining('the metadata or rules of 1 version of ":.eu:a"')]);
    });
  });

  test("of format 2 restores its contexts, guids, metadata, configs and aliases", async () => {
    const fixture = (name) => readFileSync(join(__dirname, "record-v2", name), "utf8");
    expect(printRecord(read(fixture(FILE)))).toBe(fixture(FILE));
    const { client, call } = await registry();
    await restore(client, read(fixture(FILE)));
    const answers = Object.entries(JSON.parse(fixture("answers.json")));
    expect(answers).toHaveLength(4);
    for (const [path, answer] of answers) expect(await call("GET", path)).toMatchObject(answer);
  });

  test("of a newer format is refused, and left as it is", async () => {
    const newer = text.replace('"recordVersion": 1', '"recordVersion": 3');
    const [place, server] = [project({ [FILE]: newer }), await registry()];
    await server.register("a", "long");
    await expect(pullInto(place, server)).rejects.toThrow("has format 3, and this avrolve reads up to 2. Upgrade");
    expect([readdirSync(place.folder), place.read(FILE)]).toEqual([[FILE], newer]);
  });
});
