// Writes the registry's stored formats as this release does, for test/stored. Needs a build, and PostgreSQL.
// Usage: npx tsx scripts/stored-registry.ts test/stored/registry-v<N>
import { execFile, execFileSync } from "node:child_process";
import { copyFileSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { editCredentials, fastHash, slowHash } from "../src/registry/server/auth/credentials.js";
import { createLog } from "../src/registry/server/log.js";
import { startServer } from "../src/registry/server/server.js";
import { Postgres } from "./postgres/server.js";

const CLI = resolve("dist/cli.cjs");

/** It has all that the stored hashes depend on: docs, aliases, custom attributes and the spelling of numbers. */
const MONEY = `{"name":"shop.Money","type":"record","z":1e2,"a":{"y":1,"x":2},"doc":"In €","aliases":["old.Sum","Cash"],
  "fields":[{"name":"cents","type":{"type":"long"},"default":9007199254740993,"order":"descending"},
  {"name":"unit","type":{"type":"enum","name":"Unit","symbols":["EUR","OTHER"],"default":"OTHER"}},
  {"name":"rate","type":{"type":"fixed","name":"Rate","size":4,"logicalType":"decimal","precision":6,"scale":2}},
  {"name":"tags","type":["null",{"type":"map","values":{"type":"array","items":"string"}}],"default":null}]}`;

const order = (...fields: object[]): string =>
  JSON.stringify({
    type: "record",
    name: "Order",
    namespace: "shop",
    fields: [{ name: "id", type: "long" }, ...fields],
  });

const HISTORY: [method: string, path: string, body?: object][] = [
  ["PUT", "/config", { compatibility: "FORWARD" }],
  ["POST", "/subjects/money/versions", { schema: MONEY }],
  ["POST", "/subjects/orders-value/versions", { schema: order() }],
  ["POST", "/subjects/orders-value/versions", { schema: order({ name: "note", type: "string" }) }],
  ["DELETE", "/subjects/orders-value/versions/2"],
  [
    "POST",
    "/subjects/orders-value/versions",
    {
      schema: order({ name: "total", type: "shop.Money" }),
      references: [{ name: "shop.Money", subject: "money", version: 1 }],
    },
  ],
  ["PUT", "/config/orders-value", { compatibility: "FULL", normalize: true }],
  ["POST", "/subjects/eu%2Fbestellungen-ä/versions", { schema: order() }],
  ["PUT", "/mode/money", { mode: "READONLY" }],
  ["PUT", "/mode/imported", { mode: "IMPORT" }],
  ["POST", "/subjects/imported/versions", { schema: '"string"', id: 40, version: 7 }],
  ["POST", "/subjects/retired/versions", { schema: '"int"' }],
  ["DELETE", "/subjects/retired"],
  ["POST", "/subjects/purged/versions", { schema: '"float"' }],
  ["DELETE", "/subjects/purged"],
  ["DELETE", "/subjects/purged?permanent=true"],
  ["POST", "/subjects/:.staging:money/versions", { schema: MONEY.replace('"EUR"', '"USD"') }],
  [
    "POST",
    "/subjects/:.staging:orders-value/versions",
    {
      schema: order({ name: "total", type: "shop.Money" }),
      references: [{ name: "shop.Money", subject: "money", version: 1 }],
      metadata: { properties: { owner: "zoë", 10: "x" }, tags: { "Order.id": ["KEY"] }, sensitive: ["owner"] },
    },
  ],
  ["PUT", "/config/:.staging:orders", { alias: "orders-value" }],
  ["PUT", "/config/:.__GLOBAL:", { compatibility: "FULL", compatibilityGroup: "major" }],
  ["PUT", "/config/orders-value", { protectReaders: true }],
  ["PUT", "/avrolve/readers/orders-value/a", { service: "zoë's job", schemas: [{ schema: order() }] }],
  ["DELETE", "/avrolve/readers/orders-value/a"],
  [
    "PUT",
    "/avrolve/readers/money/b",
    { service: "billing", schemas: [{ schema: MONEY, options: { longs: "number" } }] },
  ],
  ["PUT", "/avrolve/readers/:.staging:orders/c", { service: "tail", schemas: [] }],
];

async function fill(database: string, then?: (url: string) => Promise<void>): Promise<void> {
  const { url, close } = await startServer({ port: 0, database, log: createLog("error", console.error) });
  try {
    for (const [method, path, body] of HISTORY) {
      const headers = { "content-type": "application/json" };
      const answer = await fetch(url + path, { method, headers, body: body ? JSON.stringify(body) : null });
      if (!answer.ok) throw new Error(`${method} ${path}: ${await answer.text()}`);
    }
    await then?.(url);
  } finally {
    await close();
  }
}

async function writeSqliteAndRecord(folder: string): Promise<void> {
  const cwd = mkdtempSync(join(tmpdir(), "avrolve-"));
  await fill(join(cwd, "registry.db"), async (url) => {
    const answers: unknown = await (await fetch(`${url}/schemas?deleted=true&subjectPrefix=:*:`)).json();
    writeFileSync(join(folder, "answers.json"), `${JSON.stringify(answers, null, 2)}\n`);
    await promisify(execFile)(process.execPath, [CLI, "pull", "--registry", url], { cwd });
  });
  for (const file of ["registry.db", "avrolve.registry.json"]) copyFileSync(join(cwd, file), join(folder, file));
  rmSync(cwd, { recursive: true });
}

async function writeDump(folder: string): Promise<void> {
  const server = await Postgres.start();
  try {
    await fill(server.url);
    const dump = execFileSync("pg_dump", ["--inserts", "--no-owner", "--no-acl", server.url], { encoding: "utf8" });
    // The dump is saved without what ties it to psql or to one release of PostgreSQL.
    writeFileSync(join(folder, "postgres.sql"), dump.replace(/^(--|\\|SET |SELECT pg_catalog).*\n|^\n/gm, ""));
  } finally {
    await server.stop();
  }
}

async function writeCredentials(folder: string): Promise<void> {
  const hash = await slowHash("a chosen pässword");
  editCredentials(join(folder, "credentials.json"), () => [
    { name: "ci", role: "write", hash: fastHash("a-secret-for-tests") },
    { name: "zoë", role: "read", hash },
  ]);
}

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error("Name a new folder.");
// This fails if the folder exists, because what a release has written is never written again.
mkdirSync(folder);
await writeSqliteAndRecord(folder);
await writeDump(folder);
await writeCredentials(folder);
