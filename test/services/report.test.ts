import { pathToFileURL } from "node:url";
import { afterAll, afterEach, beforeAll, describe, expect, test } from "@jest/globals";
import { longHistory, order, ORDERS, SHOP, versionFile } from "../report/orders.js";
import { project } from "../support/project.js";
import { record, withDefault } from "../support/schemas.js";
import { repository } from "../tree/gate/repository.js";
import { isOnScreen, launchChromium, PHONE, printed } from "./browser.js";

let browser;
let page;
/** Whatever a page did beyond showing itself: errors, violations of its policy, dialogs, further requests. */
let incidents;

beforeAll(async () => {
  browser = await launchChromium();
});
afterAll(() => browser?.close());
afterEach(async () => {
  await page?.close();
  expect(incidents).toEqual([]);
});

function reportOf(files, ...firstCommand) {
  const { run, path } = project(files);
  if (firstCommand.length > 0) expect(run(...firstCommand).status).toBe(0);
  expect(run("report")).toMatchObject({ status: 0, stderr: "" });
  return pathToFileURL(path("avrolve-report.html")).href;
}

async function open(url, hash = "", options = {}) {
  incidents = [];
  page = await browser.newPage({ offline: true, ...options });
  page.on("console", (message) => incidents.push(message.text()));
  page.on("pageerror", (error) => incidents.push(error.message));
  page.on("dialog", (dialog) => (incidents.push(dialog.message()), dialog.dismiss()));
  page.on("request", (request) => request.url().startsWith(url) || incidents.push(request.url()));
  await page.goto(`${url}#${hash}`);
}

const cell = (reader, writer) => page.locator(`[title^="v${reader} reading v${writer}:"]`);
const verdict = () => page.locator(".verdict").innerText();
const detail = () => page.getByRole("region", { name: "The chosen pair" }).innerText();
/** It asks the page, since Playwright learns of a new address only a little later. */
const address = () => page.evaluate(() => window.location.hash.slice(1));
const follow = (name) => page.getByRole("link", { name, exact: true }).first().click();
const entry = (version) => page.locator(".timeline > li", { has: page.locator(`.number:text-is("v${version}")`) });
const row = (name) => page.locator(".members > li", { has: page.locator(`.name:text-is("${name}")`) });
const marked = (text) => page.locator("[aria-current=location]", { hasText: text });
const overflow = () => page.evaluate(() => document.documentElement.scrollWidth - window.innerWidth);

describe("a small tree", () => {
  let url;
  beforeAll(() => {
    url = reportOf(ORDERS, "init");
  });

  test("opens on an overview that leads to each protocol, and back", async () => {
    await open(url);
    expect(await page.locator(".cards h3").allInnerTexts()).toEqual(["Order", "Single"]);
    expect(await page.locator(".cards").innerText()).toContain("v3 reads 3 of 4 other versions");
    await page.locator(".cards a").first().click();
    await page.getByRole("heading", { level: 1, name: "Order" }).waitFor();
    await page.goBack();
    await page.getByRole("heading", { level: 1, name: "Schema evolution" }).waitFor();
  });

  test("has a timeline with each version's state, changes, advice and findings", async () => {
    await open(url, "protocol=Order");
    expect(await page.locator(".states").allTextContents()).toEqual([
      "staged",
      "staged",
      "currentlocked",
      "releasedlocked",
      "releasedlocked",
    ]);
    const entries = page.locator(".timeline > li");
    expect(await entries.nth(0).innerText()).toMatch(/Writers first[^]*total[^]*error/);
    expect(await entries.nth(1).innerText()).toMatch(/Invalid schema[^]*recrd/);
    expect(await entries.nth(2).innerText()).toMatch(/Readers first[^]*PAID[^]*inherited/);
    await entries.nth(3).locator("summary").click();
    expect(await entries.nth(3).innerText()).toMatch(/Any order[^]*note/);
  });

  test("shows the findings and the diff behind a cell, and keeps the cell in the address", async () => {
    await open(url, "protocol=Order");
    await cell(1, 3).click();
    expect(await detail()).toMatch(/v1 cannot read all that v3 writes[^]*1 break[^]*PAID[^]*2 changes from v1 to v3/);
    await page.reload();
    await page.getByRole("button", { name: "Swap" }).click();
    expect(await verdict()).toBe("v3 reads what v1 writes");
    await page.locator("select[name=writer]").selectOption("2");
    expect(await detail()).toContain("1 hazard");
    await cell(4, 1).click();
    expect(await verdict()).toContain("invalid schema");
  });

  test("can be used by keyboard", async () => {
    await open(url, "protocol=Order&reader=3&writer=3");
    await page.getByRole("link", { name: "v5 in the timeline" }).focus();
    for (const key of ["Tab", "ArrowDown", "End", "ArrowRight"]) await page.keyboard.press(key);
    expect(await verdict()).toBe("v2 reads what v1 writes");
    const active = await page.getByRole("grid").getAttribute("aria-activedescendant");
    expect(await page.locator(`#${active}`).getAttribute("title")).toBe("v2 reading v1: Reads");
  });

  test("has a timeline and no map for a protocol of one version", async () => {
    await open(url, "protocol=Single");
    expect(await page.locator(".timeline").innerText()).toMatch(/v-20[^]*First version/);
    expect(await page.getByRole("grid").count()).toBe(0);
  });

  test("gives a timeline entry an address, which survives a reload, back and forward", async () => {
    await open(url, "protocol=Order");
    await entry(2).locator("summary").press("Enter");
    expect(await address()).toBe("protocol=Order&version=2");
    const link = `${url}#${await address()}`;
    await page.goto("about:blank");
    await page.goto(link);
    expect(await isOnScreen(entry(2).locator(".advice").first())).toBe(true);
    await page.reload();
    await follow("Fields of v2");
    await row("note").waitFor();
    await page.goBack();
    await entry(2).locator(".advice").first().waitFor();
    await page.goForward();
    expect(await page.getByLabel("Version", { exact: true }).inputValue()).toBe("2");
  });

  test("says what a link names that it lacks, and shows nothing in its place", async () => {
    await open(url);
    for (const [hash, text] of [
      ["protocol=Order&reader=99&writer=1", "Order has no version 99 in this report"],
      ["protocol=Order&reader=1&writer=%", "Order has no version % in this report"],
      ["protocol=Order&reader=1", "needs both a reader and a writer"],
      ["protocol=Order&version=6", "Order has no version 6 in this report"],
      ["protocol=Order&view=fields&version=", "Order has no version  in this report"],
      ["protocol=Order&view=fields&version=4", "v4 is invalid"],
      ["protocol=Order&view=graph", "no view named graph"],
      ["protocol=Single&reader=-20&writer=-20", "Single has only one version"],
      ["protocol=Invoice&reader=2&writer=1", "no protocol named Invoice"],
      ["view=fields", "names no protocol"],
    ]) {
      await page.goto(`${url}#${hash}`);
      await page.getByRole("alert").filter({ hasText: text }).waitFor();
      expect(await page.locator(".verdict, .timeline, .members, .cards").count()).toBe(0);
      expect(await address()).toBe(hash);
    }
  });

  test("says which versions its advice counts as in use", async () => {
    await open(url, "protocol=Order");
    expect(await entry(5).innerText()).toContain(
      "In use: This advice counts code at v3, and data from v1 to v3. It leaves out code at v1 and v2, which already cannot read v3.",
    );
  });

  test.each(["light", "dark"])("tells its states apart without hue in the %s scheme", async (colorScheme) => {
    await open(url, "protocol=Order", { colorScheme });
    const style = (selector) =>
      page.locator(selector).evaluate((element) => {
        const { backgroundColor, backgroundImage } = getComputedStyle(element);
        const [red, green, blue] = backgroundColor.match(/\d+/g);
        return { grey: 0.299 * red + 0.587 * green + 0.114 * blue, backgroundImage };
      });
    const greys = [];
    for (const heat of ["reads", "break", "breaks", "broken"]) greys.push((await style(`.legend .${heat}`)).grey);
    const direction = colorScheme === "dark" ? 1 : -1;
    greys.slice(1).forEach((grey, index) => expect(direction * (grey - greys[index])).toBeGreaterThan(30));
    expect((await style(".legend .hazard")).backgroundImage).toContain("gradient");
    expect((await style("body")).grey > 128).toBe(colorScheme === "light");
  });

  test("runs no script but its own", async () => {
    await open(url);
    await expect(page.addScriptTag({ content: "window.injected = true" })).rejects.toThrow();
    expect(await page.evaluate(() => window.injected)).toBeUndefined();
    expect(incidents.splice(0).join()).toMatch(/TrustedScript|Content Security Policy/);
  });

  test("says so where scripts are blocked", async () => {
    await open(url, "", { javaScriptEnabled: false });
    expect(await page.locator("body").innerText()).toContain("needs its script");
  });
});

describe("103 versions", () => {
  let url;
  beforeAll(() => {
    url = reportOf(longHistory(103));
  });

  test("have a cell for each pair, and a closer view of the latest", async () => {
    await open(url, "protocol=Order");
    expect(await page.locator("[role=gridcell]").count()).toBe(10_609);
    await cell(103, 1).click();
    expect(await detail()).toMatch(/10 breaks[^]*102 changes from v1 to v103/);
    await page.locator("[type=checkbox]").check();
    expect(await page.locator("[role=gridcell]").count()).toBe(400);
  });

  test("are printed with the whole map, and every finding of the pair and of the timeline", async () => {
    await open(url, "protocol=Order&reader=103&writer=1", { colorScheme: "dark" });
    const { text, shareOf } = await printed(page);
    const [pair, timeline] = text.slice(text.indexOf("Who reads whom")).split(/^Timeline$/m);
    expect(pair.match(/field-without-default/g)).toHaveLength(10);
    expect(pair.match(/is added/g)).toHaveLength(102);
    expect(timeline.match(/is added/g)).toHaveLength(102);
    // These are the colours of "reads" and of "2 to 9 breaks", which fill most of the map.
    expect(shareOf("#cfe4f7")).toBeGreaterThan(0.05);
    expect(shareOf("#b52f4c")).toBeGreaterThan(0.03);
  });

  test("keep the chosen pair's verdict on a phone's screen", async () => {
    await open(url, "protocol=Order&reader=103&writer=1", PHONE);
    expect(await isOnScreen(page.locator(".verdict"))).toBe(true);
    await page.waitForFunction(() => document.querySelector(".map").scrollLeft > 0);
    expect(await isOnScreen(cell(103, 1))).toBe(true);
    await cell(1, 103).evaluate((element) => element.scrollIntoView({ block: "center" }));
    await cell(1, 103).click();
    expect(await verdict()).toBe("v1 reads what v103 writes");
    expect(await isOnScreen(page.locator(".verdict"))).toBe(true);
  });

  test.each(["", "search=field", "protocol=Order", "protocol=Order&view=fields"])(
    "fit a narrow window at #%s",
    async (hash) => {
      await open(url, hash, { viewport: { width: 320, height: 640 } });
      expect(await overflow()).toBeLessThanOrEqual(0);
    },
  );
});

describe("the reference", () => {
  const FIELDS = "protocol=Order&view=fields";
  let url;
  beforeAll(() => {
    url = reportOf(SHOP);
  });

  test("has each field's type, default and doc, and the version in which it arrived", async () => {
    await open(url, "protocol=Order");
    await follow("Fields");
    await row("id").waitFor();
    expect(await address()).toBe(`${FIELDS}&version=4`);
    expect(await page.locator(".named h2").allInnerTexts()).toEqual(["record Order", "record Money", "enum State"]);
    expect(await row("id").innerText()).toMatch(/string \(uuid\)\s+The order's key\.\s+since v1/);
    expect(await row("total").innerText()).toMatch(/Money[^]*aliases price[^]*Named price before v3[^]*since v1/);
    expect(await row("note").innerText()).toMatch(/default ""[^]*Also in v1 and v2[^]*back in v4/);
    expect(await row("parts").innerText()).toMatch(/null \| array<Order>[^]*since v2/);
    expect(await row("PAID").innerText()).toContain("since v2");
    expect(await page.locator(".named").nth(1).innerText()).toMatch(/Used by Order\.total, Order\.tax/);

    await page.getByLabel("Version", { exact: true }).selectOption("2");
    await page.reload();
    expect(await row("note").innerText()).toMatch(/Removed in v3[^]*since v1/);
    expect(await row("parts").innerText()).toContain("new in v2");
  });

  test("gives each type and field an address, and goes back to where the reader was", async () => {
    await open(url, `${FIELDS}&version=4&type=shop.Order&field=tax`, PHONE);
    expect(await isOnScreen(marked("tax"))).toBe(true);
    await row("tax").getByRole("link", { name: "Money" }).press("Enter");
    await marked("Money").waitFor();
    expect(await address()).toBe(`${FIELDS}&version=4&type=shop.Money`);
    expect(await isOnScreen(page.locator(":focus", { hasText: "Money" }))).toBe(true);
    await page.goBack();
    expect(await isOnScreen(marked("tax"))).toBe(true);
    expect(await overflow()).toBeLessThanOrEqual(0);
  });

  test("says that a version lacks the type of a link's field", async () => {
    await open(url, "protocol=Order&version=3&type=shop.Nothing&field=note");
    expect(await page.getByRole("alert").innerText()).toContain("v3 has no type named shop.Nothing");
  });

  test("says that a version lacks the field of a link, and leads to those that have it", async () => {
    await open(url, "protocol=Order&version=3&type=shop.Order&field=note");
    expect(await page.getByRole("alert").innerText()).toContain("v3 has no field named note in shop.Order");
    await follow("Search all versions");
    expect(await page.locator(".matches").innerText()).toMatch(/Order\.note[^]*v1, v2 and v4/);
  });

  test("is searched from the overview by keyboard, under present and former names", async () => {
    await open(url);
    await page.getByRole("searchbox").fill("PRICE");
    expect(await address()).toBe("search=PRICE");
    await page.reload();
    expect(await page.locator(".matches a").allInnerTexts()).toEqual([
      expect.stringMatching(/^Order\.total[^]*also named price[^]*Order v1 to v4/),
    ]);
    await page.getByRole("searchbox").press("ArrowDown");
    await page.keyboard.press("Enter");
    await marked("total").waitFor();
    await page.goBack();
    await page.locator(".matches").waitFor();
    await page.getByRole("searchbox").fill("money.minor_units");
    expect(await page.locator(".matches .name").allInnerTexts()).toEqual(["Money.minorUnits", "Money.minorUnits"]);
    await page.getByRole("searchbox").fill("lost");
    expect(await page.getByRole("status").innerText()).toContain("No field, symbol or type");
  });

  test("is printed whole", async () => {
    await open(url, FIELDS);
    expect((await printed(page)).text).toMatch(/v4[^]*The order's key[^]*minorUnits[^]*PAID[^]*Written by avrolve/);
  });
});

test("says that a pair is too old for the map", async () => {
  const versions = Array.from({ length: 151 }, (_, at) => [versionFile("Order", at + 1), order({})]);
  await open(reportOf(Object.fromEntries(versions)), "protocol=Order&reader=151&writer=1");
  expect(await page.getByRole("alert").innerText()).toContain("only the latest 150 versions, and v1 is older");
});

test("schemas that are edited in place have their versions from git, and the page names the commit", async () => {
  const repo = repository({ "avrolve.json": { sources: ["schemas"] }, "schemas/order.avsc": order({}) });
  repo.commit({ "schemas/order.avsc": order({ note: withDefault("string", "") }) });
  repo.write({ "schemas/order.avsc": order({ note: withDefault("string", ""), tax: withDefault("int", 0) }) });
  repo.avrolve("report");
  await open(pathToFileURL(repo.path("avrolve-report.html")).href, "protocol=Order&view=fields&version=3");
  expect(await page.locator(".members .since").allInnerTexts()).toEqual(["since v1", "since v2", "new in v3"]);
  expect(await page.locator("footer").innerText()).toContain(
    `from commit ${repo.git("rev-parse", "HEAD")}, with uncommitted changes`,
  );
});

test("every space of a user's text is shown", async () => {
  const spaced = (text) => ({
    ...order({ note: { field: { type: "string", default: text, doc: `One  two\n  three` } } }),
    owner: text,
  });
  const url = reportOf({ [versionFile("Order", 1)]: spaced("a b"), [versionFile("Order", 2)]: spaced("a   b ") });
  await open(url, "protocol=Order");
  for (const text of [await detail(), await entry(2).innerText()]) expect(text).toContain('"a   b "');
  await page.goto(`${url}#protocol=Order&view=fields`);
  expect(await row("note").innerText()).toMatch(/default "a {3}b "\s+One {2}two\n {2}three/);
  await page.goto(`${url}#protocol=A++B`);
  expect(await page.getByRole("alert").innerText()).toContain("A  B");
});

test("schema text stays text", async () => {
  const hostile = "</script><img src=x onerror=alert(1)><!--<script>";
  const waiver = { protocol: "Order", version: 2, rule: "field-without-default", path: "total", reason: hostile };
  const url = reportOf({
    "avrolve.json": { waivers: [waiver] },
    [versionFile("Order", 1)]: order({ note: withDefault("string", "") }),
    [versionFile("Order", 2)]: order({ note: withDefault("string", `${hostile}\u202e`), total: "int" }),
    [versionFile("Order", 3)]: { type: hostile },
  });
  await open(url, "protocol=Order&reader=2&writer=1");
  expect(await detail()).toContain(`${hostile}\\u202e`);
  expect(await page.locator(".timeline").textContent()).toContain(`waived: ${hostile}`);
  expect(await page.locator("img").count()).toBe(0);
  expect(await overflow()).toBeLessThanOrEqual(0);
  await page.goto(`${url}#${new URLSearchParams({ protocol: "Order", view: "fields", version: 2, field: hostile })}`);
  expect(await row("note").innerText()).toContain(`${hostile}\\u202e`);
  expect(await page.getByRole("alert").innerText()).toContain(hostile);
  expect(await page.locator("img").count()).toBe(0);
});

test("a field is found under its type's former name", async () => {
  const url = reportOf({
    [versionFile("Order", 1)]: order({ total: record("Money", { cents: "long" }) }),
    [versionFile("Order", 2)]: order({ total: record("Amount", { cents: "long" }, { aliases: ["Money"] }) }),
  });
  await open(url, "search=Money.cents");
  expect(await page.locator(".matches .name").allInnerTexts()).toEqual(["Amount.cents"]);
});

test("a link reaches a field of a record that has thousands", async () => {
  const fields = Object.fromEntries(Array.from({ length: 3000 }, (_, index) => [`f${index}`, "int"]));
  await open(reportOf({ [versionFile("Order", 1)]: order(fields) }), "protocol=Order&view=fields&field=f2500");
  await marked("f2500").waitFor();
  expect(await isOnScreen(marked("f2500"))).toBe(true);
  expect(await page.locator(".members > li .name", { hasText: /^f\d+$/ }).count()).toBe(3000);
});
