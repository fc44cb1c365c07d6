import { once } from "node:events";
import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { expect, test } from "@jest/globals";
import { Ajv } from "ajv";
import { LIMITS } from "../../../src/registry/server/http/limits.js";
import { createLog, withoutSecrets } from "../../../src/registry/server/log.js";
import { openDatabase } from "../../../src/registry/storage/open.js";
import { startRegistry } from "../support.js";
import { bodyOf, refusal, until } from "./fixtures.js";

const POST = "POST /subjects/a/versions HTTP/1.1\r\nHost: localhost\r\n";

function open(url, start) {
  const socket = connect(Number(new URL(url).port), "127.0.0.1");
  socket.write(start);
  return socket;
}

const finalBody = async (socket) => JSON.parse((await text(socket)).split("\r\n\r\n").at(-1));

test("what is too long or malformed is refused without waiting for the rest", async () => {
  const { url, call } = await startRegistry({ limits: { bodyBytes: 1000 } });
  expect(await finalBody(open(url, `${POST}Content-Length: 1001\r\n\r\n`))).toEqual(refusal(413, "1000 bytes"));
  const chunked = `${POST}Transfer-Encoding: chunked\r\n\r\n3e9\r\n${" ".repeat(1001)}\r\n`;
  expect(await finalBody(open(url, chunked))).toEqual(refusal(413));
  expect(await finalBody(open(url, `${POST}Long: ${"x".repeat(17_000)}`))).toEqual(refusal(431));
  expect(await finalBody(open(url, "hello\r\n"))).toEqual(refusal(400));
  expect(await call("PUT", "/config", "{}", { "content-encoding": "gzip" })).toEqual(refusal(415, "uncompressed"));
});

test("a body of many small values is refused before it is parsed, but a schema's own do not count", async () => {
  const { call } = await startRegistry();
  for (const body of ["[".repeat(LIMITS.bodyBytes), `[${"{},".repeat(50_000)}{}]`]) {
    expect(await call("POST", "/subjects/a", body)).toEqual(refusal(413, "values"));
  }
  const schema = '{"\\[,'.repeat(50_000);
  expect(await call("POST", "/subjects/a", { schema })).toEqual(refusal(42201));
});

test("a request that does not arrive in time is ended", async () => {
  const { url } = await startRegistry({ limits: { headersMillis: 100, requestMillis: 200 } });
  const answers = [POST, `${POST}Content-Length: 10\r\n\r\n{`].map((start) => finalBody(open(url, start)));
  expect(await Promise.all(answers)).toEqual([refusal(408), refusal(408)]);
});

test("a write that waits too long for the database is answered", async () => {
  const { register, database } = await startRegistry({ limits: { answerMillis: 50 } });
  const other = await openDatabase(database);
  expect(await other.write(() => register("a", '"int"'))).toEqual(refusal(50002, "may still take effect"));
  await other.close();
});

test("a broken database makes it unready but alive, and only the log says why", async () => {
  const { call, database, logs } = await startRegistry();
  expect(await call("GET", "/ready")).toEqual({ status: "ready" });
  const other = await openDatabase(database);
  await other.query("DROP TABLE avrolve_counters");
  await other.close();
  expect(await call("GET", "/health")).toEqual({ status: "alive" });
  expect(await call("GET", "/ready")).toEqual(refusal(503));
  expect(await call("GET", "/schemas/ids/1")).toEqual(refusal(50001, /^(?!.*avrolve_counters)/));
  await until(() => logs.some(({ status }) => status === 500));
  expect(logs.at(-1)).toMatchObject({ level: "error", failure: expect.stringContaining("avrolve_counters") });
});

test("shutting down finishes a request under way, and gives up on one that hangs", async () => {
  const body = JSON.stringify(bodyOf("int"));
  const begin = async (url) => {
    const socket = open(url, `${POST}Expect: 100-continue\r\nContent-Length: ${body.length}\r\n\r\n`);
    await once(socket, "readable");
    return socket;
  };
  const patient = await startRegistry({ limits: { shutdownMillis: 600_000 } });
  const socket = await begin(patient.url);
  const closed = patient.close();
  await until(() => patient.call("GET", "/health").then(() => false, Boolean));
  socket.write(body);
  expect(await finalBody(socket)).toMatchObject({ id: 1 });
  await closed;

  const hasty = await startRegistry({ limits: { shutdownMillis: 0 } });
  const hanging = await begin(hasty.url);
  await hasty.close();
  expect(await text(hanging)).toBe("HTTP/1.1 100 Continue\r\n\r\n");
});

test("no request can add a label to the metrics", async () => {
  const { request } = await startRegistry();
  for (const name of ["one", "two"]) {
    await request("GET", `/subjects/${name}/versions`);
    await request(name === "one" ? "GET" : "PURGE", `/${name}`);
  }
  expect((await request("GET", "/metrics")).text.match(/(?<=^avrolve_\w+_count).*/gm)).toEqual([
    '{method="GET",route="/subjects/:subject/versions",status="404"} 2',
    '{method="other",route="other",status="404"} 2',
  ]);
});

test("the OpenAPI document describes every field of the answers", async () => {
  const { call, register } = await startRegistry();
  const { guid } = await register("1", '"int"', { metadata: { properties: { owner: "a" }, tags: { b: ["c"] } } });
  await call("PUT", "/config/1", { compatibility: "FULL", normalize: true });
  await call("PUT", "/mode/1", { mode: "READWRITE" });
  await call("PUT", "/avrolve/readers/1/1", { service: "billing", schemas: [bodyOf("long")] });
  await call("PUT", "/avrolve/readers/1/2", { service: "audit", schemas: [bodyOf("Unknown")] });
  const { paths, components } = JSON.parse(JSON.stringify(await call("GET", "/openapi.json")), (_, value) =>
    value?.type === "object" && value.properties ? { ...value, additionalProperties: false } : value,
  );
  const ids = Object.values(paths).flatMap((methods) => Object.values(methods).map((one) => one.operationId));
  expect(new Set(ids).size).toBe(ids.length);
  const ajv = new Ajv({ strict: false, meta: false, validateSchema: false });
  for (const [path, { get, post }] of Object.entries(paths)) {
    const url = path.replace("{guid}", guid).replace(/{\w+}/g, "1");
    for (const [operation, method, body] of [
      [get, "GET"],
      [post, "POST", bodyOf("int")],
    ]) {
      const schema = operation?.responses[200].content["application/json"]?.schema;
      if (!schema || path === "/openapi.json") continue;
      ajv.validate({ ...schema, components }, await call(method, `${url}?verbose=true`, body));
      expect([path, ajv.errors]).toEqual([path, null]);
    }
  }
});

test("a log line is one line of plain text", () => {
  const lines = [];
  const log = createLog("info", (line) => lines.push(line));
  log.write("debug", "hidden");
  log.write("info", "a\n\u001b\u009b\u202e");
  expect(lines).toEqual([expect.stringMatching(/^[ -~]+\n$/)]);
  expect(JSON.parse(lines[0]).message).toBe("a\n\u001b\u009b\u202e");
});

test.each([
  ["postgres://me:p%40ss@host/db", "p%40ss, p@ss", "***, ***"],
  ["postgres://me:p@s/s@host:5432/db", "me p@s/s", "me ***"],
  ["postgres://me:first@host/db?application_name=a@b&password=second", "first second", "*** ***"],
  ["registry.db", "registry.db", "registry.db"],
])("the passwords of %s are masked", (database, message, masked) => {
  expect(withoutSecrets(message, database)).toBe(masked);
});
