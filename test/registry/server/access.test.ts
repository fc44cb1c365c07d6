import { readFileSync, writeFileSync } from "node:fs";
import { beforeAll, describe, expect, test } from "@jest/globals";
import { Authenticator } from "../../../src/registry/server/auth/authenticator.js";
import { editCredentials, fastHash, readCredentials, slowHash } from "../../../src/registry/server/auth/credentials.js";
import { chooseBinding } from "../../../src/registry/server/binding.js";
import { project } from "../../support/project.js";
import { send, startRegistry } from "../support.js";
import { basic, bearer, bodyOf, refusal, selfSigned, until } from "./fixtures.js";

const USERS = [
  { name: "reader", role: "read", secret: "reader-secret" },
  { name: "writer", role: "write", secret: "writer-secret" },
];
const PASSWORD = "chosen: by a pérson";
let person;
beforeAll(async () => (person = { name: "person", role: "write", hash: await slowHash(PASSWORD) }));

describe("with credentials", () => {
  let call, request, logs;
  beforeAll(async () => ({ call, request, logs } = await startRegistry({ users: [...USERS, person] })));

  test("every route asks for the role that its effect needs", async () => {
    const { paths } = await call("GET", "/openapi.json", undefined, bearer("reader-secret"));
    const routes = Object.entries(paths).flatMap(([path, all]) => Object.keys(all).map((method) => [method, path]));
    expect(routes.length).toBeGreaterThan(30);
    for (const [method, path] of routes) {
      const statusOf = async (headers) =>
        (await request(method, path.replace(/{\w+}/g, "1"), undefined, headers)).status;
      // A reader's own announcement is the one thing that the read role may change.
      const changes =
        method === "post"
          ? /^\/subjects.*\/(versions|tags)$/.test(path)
          : method !== "get" && !path.endsWith("{announcement}");
      expect([method, path, (await statusOf()) === 401]).toEqual([method, path, !["/health", "/ready"].includes(path)]);
      expect([method, path, (await statusOf(bearer("reader-secret"))) === 403]).toEqual([method, path, changes]);
      expect([401, 403, 500]).not.toContain(await statusOf(bearer("writer-secret")));
    }
  });

  test.each(["/nowhere", "/ui", "/ui/page.js", "/health/../subjects"])("%s is closed too", async (path) => {
    const { body, headers } = await request("GET", path);
    expect(body).toEqual(refusal(401));
    expect(headers["www-authenticate"]).toMatch(/^Basic .* Bearer /);
  });

  test("a secret is a password and a token, and a chosen password is only a password", async () => {
    const statusOf = async (headers) => (await request("GET", "/subjects", undefined, headers)).status;
    const right = [
      basic("reader", "reader-secret"),
      { authorization: "bearer writer-secret" },
      basic("person", PASSWORD),
    ];
    for (const headers of right) expect(await statusOf(headers)).toBe(200);
    const wrong = [
      basic("writer", "reader-secret"),
      basic("nobody", ""),
      basic("person", "guess"),
      bearer(person.hash),
    ];
    const malformed = ["Basic", "Basic !!!", "Digest x", `Bearer ${fastHash("reader-secret")}`];
    for (const headers of [...wrong, ...malformed.map((authorization) => ({ authorization }))]) {
      expect(await statusOf(headers)).toBe(401);
    }
  });

  test("the log says who changed what, and holds no secret", async () => {
    await call(
      "POST",
      "/subjects/logged/versions?token=writer-secret",
      bodyOf("int"),
      basic("writer", "writer-secret"),
    );
    await call("GET", "/writer-secret", undefined, basic("writer-secret", "writer"));
    await until(() => logs.at(-1).status === 401);
    expect(logs.at(-2)).toMatchObject({
      level: "info",
      user: "writer",
      status: 200,
      parameters: { subject: "logged" },
    });
    expect(JSON.stringify(logs)).not.toMatch(/-secret|Basic|chosen/);
  });
});

test("wrong passwords wait in a short line of their own", async () => {
  const authenticator = new Authenticator([person, { name: "ci", role: "read", hash: fastHash("token") }]);
  const identify = (password, address) => authenticator.identify(basic("person", password).authorization, address);
  const right = identify(PASSWORD, "home");
  const wrong = ["a", "b", "c", "d"].map((guess) => identify(guess, "elsewhere"));
  expect(() => identify("e", "elsewhere")).toThrow("Too many");
  expect(identify(PASSWORD, "elsewhere")).toBe(right);
  expect(authenticator.identify("Bearer token", "elsewhere")).toMatchObject({ name: "ci" });
  expect(await Promise.all([right, ...wrong])).toEqual([person, undefined, undefined, undefined, undefined]);
  // Neither is a promise: no slow hash is needed any more.
  expect([identify(PASSWORD, "home"), identify("e", "elsewhere")]).toEqual([person, undefined]);
});

test("a running server follows its credentials file, but not into a broken state", async () => {
  const { request, credentials, logs } = await startRegistry({ users: USERS });
  const statusOf = async (secret) => (await request("GET", "/", undefined, bearer(secret))).status;
  editCredentials(credentials, (all) => all.slice(1));
  await until(async () => (await statusOf("reader-secret")) === 401);
  writeFileSync(credentials, "{");
  await until(() => logs.some(({ level }) => level === "error"));
  expect([await statusOf("reader-secret"), await statusOf("writer-secret")]).toEqual([401, 200]);
});

describe("a credentials file", () => {
  const entry = { name: "a", role: "read", hash: fastHash("a") };
  const read = (content) => readCredentials(project({ "users.json": content }).path("users.json"));

  test("may be UTF-16, with comments", () => {
    const text = `\ufeff// Ours\r\n${JSON.stringify({ version: 1, credentials: [entry] })}`;
    expect(read(Buffer.from(text, "utf16le"))).toEqual([entry]);
  });

  test.each([
    [{ version: 2 }, "A newer avrolve"],
    [[], "not a credentials file"],
    ["hunter2", "Not JSON"],
    [{ version: 1, credentials: [{ ...entry, disabled: "hunter2" }] }, 'The only keys here are "name"'],
    [{ version: 1, credentials: [], hunter2: true }, 'The only keys here are "version"'],
    [{ version: 1, credentials: [entry, entry] }, "listed twice"],
    [{ version: 1, credentials: [{ ...entry, role: "admin" }] }, '"role" must be'],
    [{ version: 1, credentials: [{ ...entry, hash: "hunter2" }] }, '"hash" must be'],
  ])("%j is refused, and not quoted", (content, message) => {
    expect(() => read(content)).toThrow(message);
    expect(() => read(content)).not.toThrow("hunter2");
  });
});

describe("browsers", () => {
  let call, url;
  beforeAll(async () => ({ call, url } = await startRegistry()));
  const write = (headers) => call("POST", "/subjects/page/versions", bodyOf("int"), headers);

  test.each([
    [{ origin: "https://page.example" }, 403],
    [{ origin: "http://127.0.0.1:1" }, 403],
    [{ origin: "null" }, 403],
    [{ origin: "https://page.example", "content-type": undefined }, 403],
    [{ "sec-fetch-site": "cross-site" }, 403],
    [{ "sec-fetch-site": "same-site" }, 403],
    [{ host: "page.example", origin: "http://page.example", "sec-fetch-site": "same-origin" }, 403],
    [{ "content-type": "text/plain; x=application/json" }, 415],
    [{ "content-type": "application/x-www-form-urlencoded" }, 415],
    [{ "content-type": "multipart/form-data; boundary=x" }, 415],
  ])("%j cannot write", async (headers, code) => {
    expect(await write(headers)).toEqual(refusal(code));
    expect(await call("GET", "/subjects")).toEqual([]);
  });

  test("the server's own page can", async () => {
    expect(await write({ origin: url })).toHaveProperty("id");
    expect(await write({ origin: "https://proxy.example", "sec-fetch-site": "same-origin" })).toHaveProperty("id");
  });

  test("a name that could be rebound cannot read either, unless it is allowed", async () => {
    const named = await startRegistry({ allowHosts: ["Registry.example"] });
    expect(await named.call("GET", "/", undefined, { host: "registry.example:80" })).toEqual({});
    for (const host of ["localhost:1", "LOCALHOST.", "app.localhost", "[::1]:1", "[::1]"]) {
      expect(await call("GET", "/", undefined, { host })).toEqual({});
    }
    for (const host of ["registry.example", "localhost.example", "127.0.0.1.example"]) {
      expect(await call("GET", "/", undefined, { host })).toEqual(refusal(403, "--allow-host"));
    }
  });
});

test("an address beyond loopback needs credentials or consent", async () => {
  for (const host of [undefined, "localhost", "127.0.0.2", "::1", "[::1]"]) {
    expect(await chooseBinding({ host })).toMatchObject({ isLoopback: true, hosts: expect.any(Array) });
  }
  for (const host of ["0.0.0.0", "::"]) {
    await expect(chooseBinding({ host })).rejects.toThrow("--allow-anonymous");
    for (const consent of [{ allowAnonymous: true }, { credentials: "users.json" }]) {
      expect(await chooseBinding({ host, ...consent })).toEqual({ address: host, isLoopback: false, hosts: undefined });
    }
  }
});

test("TLS, and a renewed certificate", async () => {
  const [old, renewed] = [selfSigned(), selfSigned()];
  const { path, write } = project({ ...old, other: renewed.key });
  const tls = { cert: path("cert"), key: path("key") };
  await expect(startRegistry({ tls: { ...tls, key: path("other") } })).rejects.toThrow("is not the key of");
  await expect(startRegistry({ tls: { cert: tls.key, key: tls.cert } })).rejects.toThrow("not hold a certificate");
  const { url, logs } = await startRegistry({ tls });
  const get = () => send(url, "GET", "/", undefined, {}, { ca: readFileSync(tls.cert), servername: "localhost" });
  expect(await get()).toMatchObject({ status: 200 });
  write(renewed);
  await until(() => logs.some(({ message }) => message === "reloaded"));
  expect(await get()).toMatchObject({ status: 200 });
});
