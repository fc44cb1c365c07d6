// Makes docs/report.png from a small example. It needs a build, Chromium and pngquant: npx tsx scripts/report-picture.ts
import { execFileSync } from "node:child_process";
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const FOLDER = resolve(".scratch/report-picture");

const status = (...symbols: string[]): object => ({ type: { type: "enum", name: "Status", symbols } });
const optional = (type: string): object => ({ type: ["null", type], default: null });

/** The fields that each version adds or changes. */
const PROTOCOLS = {
  Customer: [{ id: { type: "string" } }, { email: optional("string") }],
  Order: [
    { id: { type: "string" }, quantity: { type: "int" }, status: status("PLACED", "PAID") },
    { currency: { type: "string", default: "USD" } },
    { currency: { type: "string", default: "EUR" } },
    { status: status("PLACED", "PAID", "REFUNDED") },
    { coupon: optional("string") },
    { quantity: { type: "long" } },
    { giftNote: optional("string") },
  ],
  Payment: [{ orderId: { type: "string" } }],
};

rmSync(FOLDER, { recursive: true, force: true });
for (const [name, steps] of Object.entries(PROTOCOLS)) {
  const current: Record<string, object> = {};
  for (const [index, step] of steps.entries()) {
    Object.assign(current, step);
    const fields = Object.entries(current).map(([field, rest]) => ({ name: field, ...rest }));
    const folder = `${FOLDER}/protocols/${name}/v${index + 1}`;
    mkdirSync(folder, { recursive: true });
    writeFileSync(`${folder}/${name}.avsc`, JSON.stringify({ type: "record", name, fields }));
  }
}
writeFileSync(`${FOLDER}/avrolve.json`, JSON.stringify({ compatibility: "BACKWARD_TRANSITIVE" }));
execFileSync(process.execPath, [resolve("dist/cli.cjs"), "report", "report.html"], { cwd: FOLDER });

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
const page = await browser.newPage({ viewport: { width: 1200, height: 1052 } });
await page.goto(`${pathToFileURL(`${FOLDER}/report.html`).href}#protocol=Order`);
await page.getByTitle("v3 reading v5").click();
const picture = await page.screenshot();
await browser.close();
writeFileSync("docs/report.png", execFileSync("pngquant", ["--strip", "--nofs", "-"], { input: picture }));
