import { once } from "node:events";
import { createServer, request } from "node:http";
import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import { fastHash } from "../../src/registry/server/secrets.js";
import { spawnRegistry } from "../registry/support.js";
import { order } from "../report/orders.js";
import { project } from "../support/project.js";
import { enumOf, record, withDefault } from "../support/schemas.js";
import { launchChromium } from "./browser.js";

const PREFIX = "/tools/schemas";
const MARKUP = "a/b?c#d&e <img src=x onerror=alert(1)>";
const SECRETS = { read: "secret-of-the-reader-0123456789", write: "secret-of-the-writer-0123456789" };
const MONEY = [{ name: "Money", subject: "money", version: 1 }];

const pricedOrder = (symbols, more = {}) => order({ price: "Money", state: enumOf("State", symbols), ...more });

let browser, page, proxy, base, api;
/** Whatever the page did beyond reading through the proxy: errors, violations of its policy, dialogs, other requests. */
const incidents = [];

async function startProxy(target) {
  const server = createServer((incoming, outgoing) => {
    const { method, headers, url } = incoming;
    if (method !== "GET" || !url.startsWith(`${PREFIX}/`)) incidents.push(`${method} ${url}`);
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
  const register = async (subject, schema, references = []) => {
    const path = `/subjects/${encodeURIComponent(subject)}/versions`;
    expect(await api("POST", path, { schema: JSON.stringify(schema), references })).toHaveProperty("id");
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
  proxy = await startProxy(registry.url);
  base = `http://127.0.0.1:${proxy.address().port}${PREFIX}`;
  page = await browser.newPage({ httpCredentials: { username: "read", password: SECRETS.read } });
  // The API answers 404 for a subject without a level of its own, and the browser logs that.
  page.on("console", (message) => message.text().includes("status of 404") || incidents.push(message.text()));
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

test("leads by keyboard from a search to a tree, with its references resolved", async () => {
  await open({}, "/ui/");
  await appears("4 subjects");
  await page.keyboard.type("ORD");
  await appears("1 of 4 subjects");
  for (const key of ["ArrowDown", "Enter"]) await page.keyboard.press(key);
  expect(await textOf(".tree")).toMatch(/Order[^]*price[^]*Money[^]*By ISO 4217\.[^]*JPY[^]*PAID/);
  expect(await textOf(".facts")).toMatch(/latest v3\s+2 versions · BACKWARD/);
  await page.getByRole("link", { name: "money v1" }).click();
  await appears("currency v1");
  await page.evaluate(() => history.go(-2));
  expect(await page.getByRole("searchbox").inputValue()).toBe("ORD");
});

test("searches 100,000 subjects, and makes only a page of them at a time", async () => {
  // Registering so many would take minutes.
  const json = Array.from({ length: 100_000 }, (_, index) => `topic-${index}`);
  await page.route(`${base}/subjects`, (route) => route.fulfill({ json }), { times: 1 });
  await open({ search: "topic" });
  await page.getByRole("button", { name: "Show more" }).click();
  expect(await page.locator(".subjects a").count()).toBe(200);
  await page.getByRole("searchbox").fill("99999");
  await appears("1 of 100,000 subjects");
  expect(await textOf(".subjects")).toBe("topic-99999");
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
  expect(page.url()).toBe(`${base}/ui#subject=orders&view=matrix&reader=3&writer=3`);
});

test("gives the registry's verdict on a pasted schema, and points at the finding", async () => {
  await open({ subject: "orders", view: "check" });
  await page.getByRole("button", { name: "Start from v3" }).click();
  await appears("Already registered as v3");
  const editor = page.locator("[name=schema]");
  for (const [total, verdict, is_compatible] of [
    [withDefault("int", 0), /^Compatible with v3/, true],
    ["int", /^Not compatible with v3/, false],
  ]) {
    const schema = JSON.stringify(pricedOrder(["NEW", "PAID"], { total }), null, 2);
    await editor.fill(schema);
    await appears(verdict);
    const answer = await api("POST", "/compatibility/subjects/orders/versions", { schema, references: MONEY });
    expect(answer).toEqual({ is_compatible });
  }
  await page.reload();
  expect(await textOf(".findings li.error")).toMatch(/field-without-default[^]*total[^]*fix:/);
  await page.locator(".findings li.error button").click();
  expect(await editor.evaluate((one) => one.value.slice(one.selectionStart))).toMatch(/^\{\s+"name": "total"/);
});

test("says what is wrong with a schema or an address", async () => {
  await open({ view: "check", schema: '{"type": "recrd"}' });
  expect(await textOf(".findings")).toMatch(/invalid-schema[^]*recrd/);
  await open({ subject: "none" });
  await appears("no such subject");
  await open({ subject: "orders", version: 9 });
  await appears("40402");
  await open({ subject: "orders", version: 2 });
  await appears("· deleted");
});

test("keeps names and docs as text in a narrow window, and unfolds a recursive type on demand", async () => {
  await page.setViewportSize({ width: 320, height: 640 });
  await open({ search: "img" });
  await page.locator(".subjects a").click();
  await page.locator(".tree details details summary").click();
  await page.locator(".tree details details details").waitFor();
  expect(await textOf("h1")).toBe(MARKUP);
  for (const tab of ["Schema", "Diff", "Matrix"]) {
    await page.getByRole("link", { name: tab, exact: true }).click();
    await page
      .locator({ Schema: ".tree", Diff: ".lines", Matrix: ".explorer" }[tab])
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
