import { execFileSync } from "node:child_process";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

/** Launches the Chromium that CHROMIUM names, or the one on the PATH. */
export function launchChromium() {
  const folders = process.env.PATH.split(delimiter);
  const candidates = folders.flatMap((folder) => ["chromium", "chromium-browser"].map((name) => join(folder, name)));
  const executablePath = process.env.CHROMIUM ?? candidates.find(existsSync);
  if (!executablePath) throw new Error("These tests need Chromium: `apt-get install chromium`, or set CHROMIUM to it.");
  return chromium.launch({ executablePath, args: ["--disable-quic"] });
}

export const PHONE = { viewport: { width: 360, height: 640 }, isMobile: true, hasTouch: true };

/** Whether all of the element is within the window, with nothing on top of it. */
export function isOnScreen(locator) {
  return locator.evaluate((element) => {
    const { top, bottom, left, right } = element.getBoundingClientRect();
    const isWithin = top >= 0 && left >= 0 && bottom <= window.innerHeight && right <= window.innerWidth;
    return isWithin && element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
  });
}

/** Prints the page with a browser's defaults, which leave out backgrounds, and reads the PDF with Poppler's programs. */
export async function printed(page) {
  const input = await page.pdf({ format: "A4" });
  const poppler = (program, ...args) => execFileSync(program, args, { input, maxBuffer: 2 ** 28 });
  return {
    text: poppler("pdftotext", "-raw", "-", "-").toString().replaceAll("\f", "\n"),
    /** The share of the first two sheets that has a colour, which is given as `#rrggbb`. */
    shareOf(colour) {
      const pixels = poppler("pdftoppm", "-r", "96", "-l", "2", "-").toString("hex");
      return (pixels.split(colour.slice(1)).length - 1) / (pixels.length / 6);
    },
  };
}
