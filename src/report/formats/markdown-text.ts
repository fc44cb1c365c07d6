// Puts users' text into Markdown, so that it is never read as markup and takes a bounded amount of room.
import { visible } from "../terminal.js";

const MAX_TEXT = 600;

function clip(text: string): string {
  return visible(text.length > MAX_TEXT ? `${text.slice(0, MAX_TEXT).replace(/\p{Cs}$/u, "")}…` : text);
}

function fenceFor(text: string, least: number): string {
  return "`".repeat(Math.max(least, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
}

function span(text: string): string {
  const fence = fenceFor(text, 1);
  return fence.length > 1 ? `${fence} ${text} ${fence}` : fence + text + fence;
}

/**
 * Escaping does not stop a mention, an issue reference or a link, which GitHub finds in the rendered text.
 * A code span does, so every word that is not plainly a word goes into one. So does a run of spaces, which Markdown
 * would show as a single space.
 */
export function prose(text: string): string {
  const token = /`([^`]+)`([.,;:]?)(?=\s|$)|((?:\S+ {2,})*\S+?)([.,;:]?)(?=\s|$)/g;
  return clip(text).replace(token, (whole, quoted?: string, afterQuoted?: string, word?: string, after?: string) => {
    if (quoted !== undefined) return span(quoted) + afterQuoted!;
    return /^[\p{L}\p{N}"'(),.;?…-]+$/u.test(word!) && !/www\.|gh-\d/i.test(whole) ? whole : span(word!) + after!;
  });
}

export function code(text: string): string {
  return span(clip(text));
}

export function codeBlock(text: string): string {
  const fence = fenceFor(text, 3);
  return `${fence}text\n${text}\n${fence}`;
}

/** Measures a block in bytes, with the blank line that follows it. */
export function sizeOf(block: string): number {
  return Buffer.byteLength(block) + 2;
}

/** Prints the first items, as many as fit. */
export function printWithin<Item>(budget: number, items: readonly Item[], print: (item: Item) => string): string[] {
  const printed: string[] = [];
  let size = 0;
  for (const item of items) {
    const text = print(item);
    size += sizeOf(text);
    if (size > budget) break;
    printed.push(text);
  }
  return printed;
}
