import type { Docs } from "../src/schema/docs.js";

/** Matches the tags that tools obey, which are escaped. With `stripInternal`, one would drop the declaration. */
const DIRECTIVE =
  /[@#](?=internal|ts-|jsx|jest-|license|preserve|__|\s*source(?:Mapping)?URL)|(?<=^|\s)@(?=deprecated)/g;

function escaped(text: string): string {
  return text
    .trim()
    .replace(/\r\n?|[\p{Zl}\p{Zp}]/gu, "\n")
    .replace(/(?![\n\t])[\p{Cc}\p{Surrogate}\p{Bidi_Control}]/gu, "\ufffd")
    .replaceAll("*/", "*\\/")
    .replace(DIRECTIVE, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** Prints a doc comment and a line break, or nothing if the text is empty. */
export function jsdoc({ text = "", deprecation }: Docs, ...notes: readonly string[]): string {
  // The tag comes last, since all that follows it is its text.
  const tag = deprecation === undefined ? "" : `@deprecated ${escaped(deprecation)}`.trimEnd();
  const whole = [...[text, ...notes].map(escaped), tag].filter(Boolean).join("\n\n");
  if (whole === "") return "";
  if (!whole.includes("\n")) return `/** ${whole} */\n`;
  const rows = whole.split("\n").map((row) => ` * ${row}`.trimEnd());
  return `/**\n${rows.join("\n")}\n */\n`;
}
