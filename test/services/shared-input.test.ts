import { expect, test } from "@jest/globals";
import { buildSync } from "esbuild";
import { ROOT } from "../support/project.js";
import { launchChromium } from "./browser.js";

const PAGE = `
  import { compileCodec } from "avrolve";
  const codec = compileCodec('"string"');
  const buffers = [
    new WebAssembly.Memory({ shared: true, initial: 1, maximum: 1 }).buffer,
    new ArrayBuffer(8000, { maxByteLength: 9000 }),
  ];
  globalThis.decodeInEach = (text, lastByte) => buffers.map((buffer) => {
    const message = codec.encode(text);
    const input = new Uint8Array(buffer, 3, message.length);
    input.set(message);
    if (lastByte) input[input.length - 1] = lastByte;
    try { return codec.decode(input); } catch (error) { return error.message; }
  });`;

test("Chromium decodes strings from a shared and a resizable buffer, which its TextDecoder refuses", async () => {
  const stdin = { contents: PAGE, resolveDir: ROOT };
  const { outputFiles } = buildSync({ stdin, bundle: true, write: false, tsconfigRaw: {} });
  const browser = await launchChromium();
  try {
    const page = await browser.newPage();
    await page.addScriptTag({ content: outputFiles[0].text });
    for (const text of ["plain", "né €", "a".repeat(5000)]) {
      expect(await page.evaluate((given) => globalThis.decodeInEach(given), text)).toEqual([text, text]);
    }
    const refusal = expect.stringContaining("not UTF-8");
    expect(await page.evaluate(() => globalThis.decodeInEach("plain", 255))).toEqual([refusal, refusal]);
  } finally {
    await browser.close();
  }
}, 60_000);
