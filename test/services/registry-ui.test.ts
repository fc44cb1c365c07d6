import { once } from "node:events";
import { createServer, request } from "node:http";
import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import { fastHash } from "../../src/registry/server/auth/credentials.js";
import { spawnRegistry } from "../registry/support.js";
import { order } from "../report/orders.js";
import { project } from "../support/project.js";
import { enumOf, record, withDefault } from "../support/schemas.js";
import { isOnScreen, launchChromium, printed } from "./browser.js";

const PREFIX = "/tools/schemas";
const MARKUP = "a/b?c#d&e <img src=x onerror=alert(1)>";
const SECRETS = { read: "secret-of-the-reader-0123456789", write: "secret-of-the-writer-0123456789" };
const MONEY = [{ name: "Money", subject: "money", version: 1 }];

const pricedOrder = (symbols, more = {}) => order({ price: "Money", state: enumOf("State", symbols), ...more });

let browser, page, proxy, base, direct, api, register;
/** Whatever the page did beyond reading and checking through the proxy: errors, violations of its policy, dialogs, other requests. */
const incidents = [];

async function startProxy(target) {
  const server = createServer((incoming, outgoing) => {
    const { method, headers, url } = incoming;
    if (!url.startsWith(method === "GET" ? `${PREFIX}/` : `${PREFIX}/avrolve/check/`))
      incidents.push(`${method} ${url}`);
    const forwarded = request(target, { method, headers, path: url.slice(PREFIX.length) }, (answer) =>
      answer.pipe(outgoing.writeHead(answer.statusCode, answer.headers)),
    );
    incoming.pipe(forwarded.on("error", () => outgoing.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

async function startFilledRegistry() {
  const credentials = Object.entries(SECRETS).map(([role, secret]) => ({ name: role, role, hash: fastHash(secret) }));
  const { folder } = project({ "users.json": { version: 1, credentials } });
  const registry = await spawnRegistry({ cwd: folder, args: ["--credentials", "users.json"] });
  api = (method, path, body) => registry.call(method, path, body, { authorization: `Bearer ${SECRETS.write}` });
  register = async (subject, schema, references = [], more = {}) => {
    const path = `/subjects/${encodeURIComponent(subject)}/versions`;
    const answer = await api("POST", path, { schema: JSON.stringify(schema), references, ...more });
    expect(answer).toHaveProperty("id");
    return answer;
  };
  await register("currency", { ...enumOf("Currency", ["EUR", "JPY"]), doc: "By ISO 4217." });
  await register("money", record("Money", { currency: "Currency" }), [
    { name: "Currency", subject: "currency", version: 1 },
  ]);
  await register("orders", pricedOrder(["NEW"]), MONEY);
  await register("orders", pricedOrder(["NEW"], { gone: withDefault("int", 0) }), MONEY);
  await register("orders", pricedOrder(["NEW", "PAID"]), MONEY);
  await api("DELETE", "/subjects/orders/versions/2");
  for (const doc of ["", `${MARKUP}\u202e`]) {
    await register(MARKUP, { ...record("Node", { next: ["null", "Node"], note: withDefault("string", doc) }), doc });
  }
  return registry;
}

beforeAll(async () => {
  const [registry] = await Promise.all([startFilledRegistry(), launchChromium().then((one) => (browser = one))]);
  direct = registry.url;
  proxy = await startProxy(direct);
  base = `http://127.0.0.1:${proxy.address().port}${PREFIX}`;
  page = await browser.newPage({ httpCredentials: { username: "read", password: SECRETS.read } });
  page.on("console", (message) => incidents.push(message.text()));
  page.on("pageerror", (error) => incidents.push(error.message));
  page.on("dialog", (dialog) => (incidents.push(dialog.message()), dialog.dismiss()));
  page.on("request", (one) => one.url().startsWith(`${base}/`) || incidents.push(one.url()));
});
afterAll(async () => {
  await browser?.close();
  proxy?.close();
});
afterEach(() => expect(incidents.splice(0)).toEqual([]));

const open = (address, path = "/ui") => page.goto(`${base}${path}#${new URLSearchParams(address)}`);
const appears = (text) => page.getByText(text).first().waitFor();
const textOf = (selector) => page.locator(selector).innerText();
const press = (name) => page.getByRole("button", { name }).click();
const tab = (name) => page.getByRole("link", { name, exact: true }).click();
const arrives = (address) => page.waitForURL(`${base}/ui#${new URLSearchParams(address)}`);
const editor = () => page.locator("[name=schema]");
const referencesShown = () => page.locator(".references input").evaluateAll((all) => all.map(({ value }) => value));

test("leads by keyboard from a search to the fields, with its references resolved", async () => {
  await open({}, "/ui/");
  await appears("4 subjects");
  await page.keyboard.type("ORD");
  await appears("Found 1 subject, 1 type");
  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  expect(await textOf(".types")).toMatch(/Order[^]*price[^]*Money[^]*By ISO 4217\.[^]*JPY[^]*PAID/);
  expect(await textOf(".facts")).toMatch(/latest v3\s+2 versions · BACKWARD/);
  await page.getByRole("link", { name: "money v1" }).click();
  await appears("currency v1");
  await page.evaluate(() => history.go(-2));
  // The browser goes back later, and the view that it leaves has a search box too.
  await appears("Found 1 subject, 1 type");
  expect(await page.getByRole("searchbox").inputValue()).toBe("ORD");
});

test("fetches the subjects a page at a time", async () => {
  for (let number = 100; number < 330; number++) await register(`:.many:topic-${number}`, "string");
  await open({ context: ".many" });
  await appears("Found over 100 subjects");
  await press("Show more");
  await appears("topic-299");
  expect(await page.locator(".matches a").count()).toBe(200);
  await page.getByRole("searchbox").fill("329");
  await page.keyboard.press("Enter");
  await arrives({ subject: ":.many:topic-329", version: 1 });
});

test("leads from a field to its place in the reference, and from an id or a guid to every holder", async () => {
  await open({ search: "curr" });
  await page.locator(".matches.fields a").click();
  expect(await textOf("[aria-current=location]")).toBe("currency");
  await arrives({ subject: "money", version: 1, find: "currency" });

  const { guid } = await register(":.held:first", "double");
  await register(":.held:second", "double");
  await api("DELETE", "/subjects/:.held:second");
  await open({ search: "1" });
  expect(await textOf(".matches.versions")).toMatch(
    /^currency[^]*:\.held:first[^]*:\.held:second\s+v1 · id 1\s+deleted/,
  );
  await open({ search: guid });
  await page.getByRole("link", { name: "second" }).click();
  expect(await textOf(".types")).toBe("double");
  expect(await textOf("main")).toMatch(/Schema id 1 in the context \.held · deleted[^]*this guid\s+:\.held:first/);
});

test("shows a context's own references, the metadata, the settings in force, and what an alias hides", async () => {
  await register(":.staging:money", record("Money", { pence: "int" }));
  const metadata = { properties: { owner: "billing", key: "hush" }, tags: { "**.price": ["PII"] }, sensitive: ["key"] };
  await register(":.staging:orders", order({ price: "Money" }), MONEY, { metadata });
  await api("PUT", "/config/:.staging:", { compatibility: "FULL" });
  await api("PUT", "/config/:.staging:money", { alias: "orders" });
  await api("PUT", "/mode/:.staging:", { mode: "READONLY" });
  await open({ subject: ":.staging:orders" });
  expect(await textOf(".types")).toContain("pence");
  expect(await textOf(".facts")).toContain("FULL · READONLY");
  expect(await textOf("dl")).toMatch(/^key\s+sensitive\s+owner\s+billing\s+\*\*\.price\s+tagged PII$/);
  const { text } = await printed(page);
  expect(text).toMatch(/pence[^]*billing/);
  expect(text).not.toContain("hush");
  await page.getByRole("link", { name: ":.staging:money v1" }).click();
  await appears("This name is an alias of :.staging:orders");
  expect(await textOf(".types")).not.toContain("price");
});

test("names the versions in every address, and keeps the chosen one from tab to tab", async () => {
  const subject = ":.tabs:orders";
  for (const doc of ["a", "b", "c"]) await register(subject, { ...order({}), doc });
  await open({ subject });
  await arrives({ subject, version: 3 });
  await page.getByLabel("Version").selectOption("2");
  for (const [name, address] of [
    ["Diff", { view: "diff", from: 1, to: 2 }],
    ["Matrix", { view: "matrix", reader: 2, writer: 1 }],
    ["Check", { view: "check", version: 2 }],
    ["Schema", { version: 2 }],
  ]) {
    await tab(name);
    await arrives({ subject, ...address });
    await page.locator(".tabs [aria-current=page]", { hasText: name }).waitFor();
  }
  await page.getByLabel("Version").selectOption("1");
  await tab("Diff");
  await appears("from v1 to v2");
  await tab("Schema");
  await arrives({ subject, version: 1 });

  await open({ subject, view: "diff" });
  await arrives({ subject, view: "diff", from: 2, to: 3 });
  await register(subject, { ...order({}), doc: "d" });
  await api("DELETE", `/subjects/${subject}/versions/2`);
  await page.reload();
  await appears("from v2 to v3");
  await tab("Matrix");
  await appears("v3 reads what v2 writes");
});

test("has the report's reference, with each field's arrival and a search through all versions", async () => {
  const subject = ":.fields:orders";
  const first = { state: enumOf("State", ["NEW"]) };
  const renamed = { status: { field: { type: first.state, aliases: ["state"] } } };
  await register(subject, order({ ...first, note: withDefault("string", "") }));
  await register(subject, order({ ...renamed, tax: withDefault("int", 0) }));
  await open({ subject, type: "Order", field: "tax" });
  await appears("new in v2");
  await arrives({ subject, version: 2, type: "Order", field: "tax" });
  expect(await isOnScreen(page.locator("[aria-current=location]"))).toBe(true);
  expect(await textOf(".types")).toMatch(/status[^]*Named state before v2\.\s+since v1/);
  await page.getByRole("searchbox").fill("note");
  await page.reload();
  await appears("not in v2");
  await page.locator(".matches a").click();
  await arrives({ subject, version: 1, type: "Order", field: "note" });
  await appears("Removed in v2");

  await api("DELETE", `/subjects/${subject}/versions/1`);
  await api("DELETE", `/subjects/${subject}/versions/1?permanent=true`);
  await open({ subject });
  await appears("since v2 or earlier");
});

test("shows attributes, and the spaces of a default", async () => {
  const subject = ":.spaces:orders";
  for (const [fallback, unit] of [
    ["a b", "g"],
    ["a  b ", "kg"],
  ]) {
    const weights = { field: { type: { type: "array", items: { type: "int", unit } }, doc: "Net  weights." } };
    await register(subject, order({ note: withDefault("string", fallback), weights }));
  }
  await open({ subject });
  expect(await textOf(".types")).toMatch(/default "a {2}b "[^]*int: unit "kg"\s+Net {2}weights/);
  await tab("Diff");
  expect(await textOf(".changes")).toMatch(/from "a b" to "a {2}b "[^]*"unit" of .* from "g" to "kg"/);
});

test("diffs two versions, and keeps them in the address", async () => {
  await open({ subject: "orders", view: "diff" });
  await appears("1 change from v1 to v3");
  expect(await page.locator(".verdict").allInnerTexts()).toEqual([
    "v3 reads what v1 writes",
    "v1 cannot read all that v3 writes",
  ]);
  await page.getByText("Findings").press("Enter");
  await appears("1 break");
  expect(await textOf("ins")).toContain("PAID");
  await page.getByRole("button", { name: "Swap" }).click();
  await page.reload();
  await appears("State loses the symbol PAID");
});

test("has the report's matrix, of the live versions", async () => {
  await open({ subject: "orders", view: "matrix", reader: 1, writer: 3 });
  await appears("BACKWARD does not demand");
  expect(await page.getByRole("gridcell").count()).toBe(4);
  await page.getByRole("grid").press("ArrowUp");
  await arrives({ subject: "orders", view: "matrix", reader: 3, writer: 3 });
});

test("starts a check from the subject's references, and points at the finding", async () => {
  await open({ subject: "orders", view: "check" });
  await editor().fill(JSON.stringify(pricedOrder(["NEW", "PAID"], { total: withDefault("int", 0) })));
  expect(await referencesShown()).toEqual(["Money", "money", "1"]);
  await appears("Would be registered as v4");
  await editor().fill(JSON.stringify(pricedOrder(["NEW", "PAID"], { total: "int" }), null, 2));
  expect(await textOf(".findings li.error")).toMatch(/field-without-default[^]*total[^]*fix:/);
  await page.locator(".findings li.error button").click();
  expect(await editor().evaluate((one) => one.value.slice(one.selectionStart))).toMatch(/^\{\s+"name": "total"/);
});

test("keeps a long draft through a reload and Start from, and out of the address unless it is shared", async () => {
  const address = { subject: "money", view: "check", version: 1 };
  const long = JSON.stringify({ ...record("Money", {}), doc: "x".repeat(300_000) });
  await open(address);
  await editor().fill(long);
  await page.reload();
  await appears("Would be registered as v2");
  await press("Start from v1");
  await appears("Already registered as v1");
  await press("Start from v1");
  await page.reload();
  await press("Restore my draft");
  expect((await editor().inputValue()) === long).toBe(true);
  await press("Share as a link");
  await appears("Send this one as a file");

  await editor().fill('"Currency"');
  await press("Share as a link");
  const link = await page.locator("[name=link]").inputValue();
  await arrives(address);
  await editor().fill('"mine"');
  await press("Remove");
  await page.goto(link);
  await page.getByRole("button", { name: "Restore my draft" }).waitFor();
  expect([await editor().inputValue(), await referencesShown()]).toEqual(['"Currency"', ["Currency", "currency", "1"]]);
  await arrives(address);
  await press("Restore my draft");
  expect(await editor().inputValue()).toBe('"mine"');
});

test("keeps sensitive metadata out of a shared link", async () => {
  const metadata = { properties: { password: "open-sesame" }, sensitive: ["password"] };
  await api("POST", "/subjects/:.guarded:keys/versions", { schema: '"int"', metadata });
  await open({ subject: ":.guarded:keys", view: "check", version: 1 });
  await press("Start from v1");
  await appears("Already registered as v1");
  await press("Share as a link");
  await appears("Its metadata is left out");
  expect(await page.locator("[name=link]").inputValue()).not.toContain("open-sesame");
});

const STATE = (version, name = "State") => ({ name, subject: "state", version });
const BAD = { count: withDefault("int", "none") };

// Each case prepares its context, and gives the draft. `opened` opens the page.
test.each([
  [
    "a subject that changed since the page was opened",
    /^Would be refused, with error 40901/,
    async (context, opened) => {
      await opened();
      await register(`${context}orders`, order({ note: withDefault("string", "") }));
      return [order({ note: withDefault("int", 0) })];
    },
  ],
  [
    "a deleted reference",
    /^Would be refused, with error 42201/,
    async (context) => {
      await api("DELETE", `/subjects/${context}state/versions/1`);
      return [order({ state: withDefault("State", "NEW") }), [STATE(1)]];
    },
  ],
  [
    "a shared type at two versions",
    /^Would be refused, with error 42201/,
    () => [order({ state: withDefault("State", "NEW") }), [STATE(1), STATE(2, "Newer")]],
  ],
  [
    "an older version that is already registered",
    /^Already registered as v1/,
    async (context) => {
      await api("PUT", `/config/${context}orders`, { compatibility: "NONE" });
      await register(`${context}orders`, record("Other", {}));
      await api("DELETE", `/config/${context}orders`);
      return [order({})];
    },
  ],
  [
    "a read-only subject",
    /^Would be refused, with error 42205/,
    async (context) => {
      await api("PUT", `/mode/${context}orders`, { mode: "READONLY" });
      return [order({ note: withDefault("string", "") })];
    },
  ],
  [
    "an imported bad default",
    /^Would be registered as v3/,
    async (context) => {
      await api("PUT", `/mode/${context}orders?force=true`, { mode: "IMPORT" });
      await register(`${context}orders`, order(BAD), [], { id: 50 });
      await api("DELETE", `/mode/${context}orders`);
      return [order({ ...BAD, note: withDefault("string", "") })];
    },
  ],
])("a check answers as registering does, for %s", async (name, expected, prepare) => {
  const context = `:.${name.replaceAll(" ", "-")}:`;
  const subject = `${context}orders`;
  for (const symbols of [["NEW"], ["NEW", "PAID"]]) await register(`${context}state`, enumOf("State", symbols));
  await register(subject, order({}));
  let opening;
  const opened = () =>
    (opening ??= open({ subject, view: "check" })
      .then(() => page.getByText(subject).waitFor())
      .then(() => editor().waitFor()));
  const [draft, references = []] = await prepare(context, opened);
  await opened();
  for (const reference of references) {
    await press("Add a reference");
    for (const [key, value] of Object.entries(reference))
      await page.locator(`.references [name=${key}]`).last().fill(`${value}`);
  }
  const schema = JSON.stringify(draft);
  await editor().fill(schema);
  const verdict = await textOf(".verdict");
  expect(verdict).toMatch(expected);

  const answer = await api("POST", `/subjects/${subject}/versions`, { schema, references });
  expect(verdict).toContain(answer.error_code ? `error ${answer.error_code}` : `as v${answer.version}`);
  if (answer.error_code) expect(await page.locator(".refusal").textContent()).toBe(answer.message);
});

test("says what is wrong with a schema or an address", async () => {
  await open({ view: "check", schema: '{"type": "recrd"}' });
  expect(await textOf(".findings")).toMatch(/invalid-schema[^]*recrd/);
  await register(":.elsewhere:only-here", "int");
  for (const [address, text] of [
    [{ subject: "only-here" }, "no such subject"],
    [{ subject: "orders", version: 9 }, "no version 9"],
    [{ subject: "orders", version: "x" }, "no version x"],
    [{ subject: "orders", view: "diff", from: 8, to: 3 }, "no version 8"],
    [{ subject: "orders", view: "matrix", reader: 3, writer: 7 }, "no version 7"],
    [{ subject: "orders", view: "graph" }, "no view named graph"],
    [{ view: "diff" }, "no view named diff"],
    [{ subject: "orders", find: "lost" }, "no field or type named lost"],
    [{ context: ".none" }, "no context named .none"],
    [{ search: "987654" }, "No subject, type, field, id or guid matches"],
    [{ subject: "orders", version: 2 }, "· deleted"],
  ]) {
    await open(address);
    await appears(text);
  }
});

test("the root leads to the page under a proxy's prefix, and a failed sign-in gets a sentence", async () => {
  await open({ subject: "orders", version: 1 }, "/");
  await arrives({ subject: "orders", version: 1 });
  const stranger = await browser.newPage({ httpCredentials: { username: "read", password: "not-the-password" } });
  await stranger.goto(direct);
  expect(await stranger.locator("body").innerText()).toMatch(/^The sign-in failed\. /);
  await stranger.close();
});

test("keeps names and docs as text in a narrow window, and links a recursive type to itself", async () => {
  await page.setViewportSize({ width: 320, height: 640 });
  await open({ search: "img" });
  await page.locator(".matches a").click();
  await page.locator(".type a", { hasText: "Node" }).click();
  await page.locator("h2 [aria-current=location]").waitFor();
  expect(await textOf("h1")).toBe(MARKUP);
  for (const name of ["Schema", "Diff", "Matrix"]) {
    await tab(name);
    await page
      .locator({ Schema: ".types", Diff: ".lines", Matrix: ".explorer" }[name])
      .getByText(`${MARKUP}\\u202e`)
      .first()
      .waitFor();
    expect(await page.locator("img").count()).toBe(0);
    expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBeLessThanOrEqual(320);
  }
  const refusal = page.waitForEvent("console");
  await expect(page.evaluate(() => (document.body.innerHTML = "<b>"))).rejects.toThrow("TrustedHTML");
  await refusal;
  expect(incidents.splice(0).join()).toContain("TrustedHTML");
});
