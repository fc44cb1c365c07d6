import { inspect } from "node:util";
import { afterEach, describe, expect, test } from "@jest/globals";
import { RegistryClient, RegistryError } from "avrolve/registry";
import { stub } from "./stub.js";

const quick = (url: string, options = {}) => new RegistryClient({ url, retryDelayMillis: 1, ...options });
const failure = (call: Promise<unknown>) => call.catch((error) => error) as Promise<RegistryError>;
const basic = (pair: string) => `Basic ${Buffer.from(pair).toString("base64")}`;

describe("credentials", () => {
  const original = process.env;
  afterEach(() => void (process.env = original));
  const setEnvironment = (values: Record<string, string>) => {
    process.env = Object.fromEntries(Object.entries(values).map(([key, value]) => [`AVROLVE_REGISTRY_${key}`, value]));
  };

  test("come from the options, else the URL, else the environment", async () => {
    const { url, requests } = await stub(() => [200, []]);
    const withUser = url.replace("//", "//ann:p%2F%C3%A9@");
    setEnvironment({ TOKEN: "from-environment\n" });
    let renewals = 0;
    const renewing = quick(withUser, { token: async () => `t${++renewals}` });
    for (const client of [renewing, renewing, quick(withUser), quick(url)]) await client.subjects();
    setEnvironment({ URL: url, USERNAME: "bo", PASSWORD: "pw" });
    await new RegistryClient().subjects();
    expect(requests.map(({ headers }) => headers.authorization)).toEqual([
      "Bearer t1",
      "Bearer t2",
      basic("ann:p/é"),
      "Bearer from-environment",
      basic("bo:pw"),
    ]);
  });

  test("go to no other origin, by the environment or by a redirect", async () => {
    const other = await stub(() => [200, []]);
    const own = await stub(() => [307, "", { location: `${other.url}/subjects` }]);
    setEnvironment({ URL: own.url, TOKEN: "secret" });
    await expect(new RegistryClient().subjects()).rejects.toThrow(`redirects to ${other.url}, which is not followed`);
    await quick(other.url).subjects();
    expect(other.requests.map(({ headers }) => headers.authorization)).toEqual([undefined]);
  });

  test("are in no error, and not in a printed client", async () => {
    const { url } = await stub(({ headers }) => [401, { error_code: 401, message: `Bad ${headers.authorization}` }]);
    const clients = [quick(url.replace("//", "//ann:hunter2-x@")), quick(url, { token: "hunter2-x" })];
    const errors = await Promise.all(clients.map((client) => failure(client.subjects())));
    expect(errors[1].message).toBe(`GET ${url}/subjects answered 401: Bad Bearer ***. Check the credentials.`);
    const mistakes = [
      { url: "ann:hunter2@localhost" },
      { url: "http://ann:12/hunter2@localhost" },
      { url: "http://ann:#hunter2@localhost" },
      { url, token: "hunter2\nx" },
      { url, password: "hunter2" },
    ];
    const thrown = await Promise.all(mistakes.map((one) => failure((async () => new RegistryClient(one))())));
    expect(thrown.map(({ name }) => name)).toEqual(mistakes.map(() => "TypeError"));
    expect(inspect([clients, errors, thrown], { depth: 9, showHidden: true })).not.toMatch(/hunter2|YW5uOmh1/);
  });
});

describe("retries", () => {
  test("outlast passing failures and a broken connection", async () => {
    const { url, requests } = await stub((request, _, count) => {
      if (count === 1) return void request.socket.destroy();
      return count < 4 ? [count === 2 ? 503 : 429, ""] : [200, { id: 7 }];
    });
    expect(await quick(url).register("s", '"int"')).toBe(7);
    expect(requests).toHaveLength(4);
  });

  test("wait longer each time, and as long as Retry-After says", async () => {
    const times: number[] = [];
    const { url } = await stub((_, __, count) => {
      times.push(performance.now());
      return [503, "", count === 3 ? { "retry-after": "1" } : {}];
    });
    await expect(quick(url, { retryDelayMillis: 20 }).subjects()).rejects.toMatchObject({ status: 503 });
    expect([18, 38, 990].map((least, index) => times[index + 1] - times[index] >= least)).toEqual([true, true, true]);
  });

  test("are not made of a refusal, nor of a delete that may have happened", async () => {
    const { url, requests } = await stub(({ method }) =>
      method === "DELETE" ? [500, ""] : [409, { error_code: 40901, message: "It breaks." }],
    );
    const error = await failure(quick(url).register("s", '"int"'));
    expect(error).toBeInstanceOf(RegistryError);
    expect(error).toMatchObject({ status: 409, code: 40901, message: expect.stringContaining("It breaks.") });
    await expect(quick(url).deleteSubject("s")).rejects.toMatchObject({ status: 500 });
    expect(requests).toHaveLength(2);
  });

  test("end with the cause: a time-out, within the body too, or a closed port", async () => {
    const { url, close } = await stub((_, response) => void response.writeHead(200).write("["));
    await expect(quick(url, { timeoutMillis: 30, retries: 1 }).subjects()).rejects.toThrow("no answer within 30 ms");
    await close();
    await expect(quick(url).subjects()).rejects.toThrow(
      /got no answer: .*ECONNREFUSED.*Is the registry running there\?/,
    );
  });
});

test.each([
  [200, "<html>"],
  [200, { hello: 1 }],
  [404, "Not found"],
])("a %d of %j is not taken for a registry's answer", async (status, body) => {
  const client = quick((await stub(() => [status, body])).url);
  for (const call of [client.versions("s"), client.lookUp("s", '"int"'), client.schema(1)].map(failure)) {
    expect((await call).message).toMatch(/Is this a schema registry's URL\?$/);
  }
});

test("a subject is one segment, below the URL's path", async () => {
  const { url, requests } = await stub(() => [200, []]);
  const client = quick(`${url}/registry/`);
  await client.versions("a/b c?#%é", { deleted: true });
  for (const subject of ["", ".", "..", "\ud800"]) await expect(client.versions(subject)).rejects.toThrow("cannot be");
  expect(requests.map(({ url }) => url)).toEqual(["/registry/subjects/a%2Fb%20c%3F%23%25%C3%A9/versions?deleted=true"]);
});

test("concurrent misses share a request, a failure is not kept, and what is in use stays", async () => {
  const { url, requests } = await stub((_, __, count) =>
    count === 1 ? [404, { error_code: 40403, message: "No." }] : [200, { schema: '"int"' }],
  );
  const client = quick(url, { cacheSize: 2 });
  const together = () => Promise.allSettled([1, 1, 1].map((id) => client.schema(id)));
  expect((await together()).map(({ status }) => status)).toEqual(["rejected", "rejected", "rejected"]);
  expect((await together())[2]).toMatchObject({
    value: { id: 1, schema: '"int"', schemaType: "AVRO", references: [] },
  });
  for (const id of [2, 1, 3, 1, 2]) await client.schema(id);
  expect(requests.map(({ url }) => url!.at(-1)).join("")).toBe("11232");
});

test("a mistaken option is refused", () => {
  expect(() => quick("http://127.0.0.1", { retrys: 1 })).toThrow(/no option "retrys".*retries/);
  expect(() => quick("http://127.0.0.1", { timeoutMillis: "5" })).toThrow("timeoutMillis is a whole number");
});
