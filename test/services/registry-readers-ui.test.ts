import { afterAll, afterEach, beforeAll, expect, test } from "@jest/globals";
import { fastHash } from "../../src/registry/server/auth/credentials.js";
import { bearer, bodyOf } from "../registry/server/fixtures.js";
import { spawnRegistry } from "../registry/support.js";
import { project } from "../support/project.js";
import { enumOf, record, withDefault } from "../support/schemas.js";
import { launchChromium } from "./browser.js";

const MARKUP = "a/b?c#d&e <img src=x onerror=alert(1)>";
const order = (...symbols) =>
  record("Order", { id: "int", state: enumOf("State", symbols), note: withDefault("string", "") });
const secretOf = (role) => `secret-of-${role}-0123456789`;

let browser, registry;
const incidents = [];

beforeAll(async () => {
  const credentials = ["read", "write"].map((role) => ({ name: role, role, hash: fastHash(secretOf(role)) }));
  const { folder } = project({ "users.json": { version: 1, credentials } });
  const args = ["--credentials", "users.json", "--protect-readers", "--reader-timeout", "3600"];
  [registry, browser] = await Promise.all([spawnRegistry({ cwd: folder, args }), launchChromium()]);
  const call = (role, ...request) => registry.call(request[0], request[1], request[2], bearer(secretOf(role)));
  for (const schema of [order("NEW"), order("NEW", "PAID")])
    await call("write", "POST", "/subjects/orders-value/versions", bodyOf(schema));
  for (const [path, service, ...schemas] of [
    ["orders-value/a", "billing", order("NEW")],
    ["orders-value/b", "billing", order("NEW", "PAID")],
    ["orders-value/c", MARKUP, record("Order", { id: "long" })],
    [":.east:clicks-value/d", "tail"],
  ]) {
    await call("read", "PUT", `/avrolve/readers/${path}`, { service, schemas: schemas.map((one) => bodyOf(one)) });
  }
  await call("read", "DELETE", "/avrolve/readers/orders-value/c");
});
afterAll(() => browser?.close());
afterEach(() => expect(incidents.splice(0)).toEqual([]));

async function open(role, address) {
  const page = await browser.newPage({ httpCredentials: { username: role, password: secretOf(role) } });
  page.on("pageerror", (error) => incidents.push(error.message));
  page.on("dialog", (dialog) => (incidents.push(dialog.message()), dialog.dismiss()));
  await page.goto(`${registry.url}/ui#${new URLSearchParams(address)}`);
  return page;
}

const cardOf = (page, service) => page.locator(".reader", { has: page.getByRole("heading", { name: service }) });
const press = (within, name) => within.getByRole("button", { name, exact: true }).click();

test("lists each reader's builds, with the versions that each can read and its fields", async () => {
  const page = await open("read", {});
  await page.getByRole("link", { name: "Readers" }).click();
  expect(await cardOf(page, "billing").innerText()).toMatch(
    /running\s+announced by read[^]*Reads\s+v1\s+Cannot read\s+v2\s+Fields\s+Order\.id\s+Order\.state[^]*Reads\s+v1 and v2\s+Fields/,
  );
  expect(await cardOf(page, MARKUP).innerText()).toMatch(/stopped[^]*None, since[^]*Fields\s+Order\.id$/);
  expect(await cardOf(page, "tail").innerText()).toMatch(/no version yet[^]*no schema of its own/);
  await page.getByRole("link", { name: "orders-value" }).click();
  expect(await page.locator(".facts").innerText()).toContain("readers protected");
  await cardOf(page, "billing").waitFor();
  expect(await page.locator(".reader").count()).toBe(2);
  await page.setViewportSize({ width: 360, height: 700 });
  expect(await page.evaluate(() => document.documentElement.scrollWidth)).toBe(360);
});

test("Check refuses what a reader cannot read, as registering would", async () => {
  const schema = JSON.stringify(order("NEW", "PAID", "LOST"));
  const page = await open("read", { subject: "orders-value", view: "check", schema });
  expect(await page.locator(".findings").innerText()).toMatch(
    /error\s+registry-reader-breaks[^]*"billing" \(user read; 1 running/,
  );
  const { message } = await registry.call(
    "POST",
    "/subjects/orders-value/versions",
    { schema },
    bearer(secretOf("write")),
  );
  expect(await page.locator(".refusal").textContent()).toBe(message);
});

test("forgets a service after asking, and only for the write role", async () => {
  const address = { subject: "orders-value", view: "readers" };
  const reading = cardOf(await open("read", address), MARKUP);
  for (const name of ["Forget", "Keep it", "Forget", "Forget it"]) await press(reading, name);
  expect(await reading.getByRole("alert").innerText()).toContain("needs the write role");

  const page = await open("write", address);
  for (const name of ["Forget", "Forget it"]) await press(cardOf(page, MARKUP), name);
  await cardOf(page, MARKUP).waitFor({ state: "detached" });
  expect(await page.getByRole("status").filter({ hasText: "Forgot" }).innerText()).toBe(`Forgot ${MARKUP}.`);
  const { readers } = await registry.call("GET", "/avrolve/readers", undefined, bearer(secretOf("read")));
  expect(readers.map(({ service }) => service)).toEqual(["tail", "billing"]);
});
