/**
 * Matches the characters that control a terminal, that reorder text, or that XML 1.0 forbids. It also matches the bracket
 * of `##[command]` and `##vso[command]`, which GitHub's and Azure's runners obey anywhere in a line of a log.
 */
const UNSAFE = /[\p{Cc}\p{Cs}\p{Bidi_Control}\u2028\u2029\ufffe\uffff]|(?<=##(?:vso)?)\[/gu;

const SHORT_ESCAPES: Readonly<Record<string, string>> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

function escape(character: string): string {
  return SHORT_ESCAPES[character] ?? `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

/**
 * Makes text safe to print on one line of a terminal or a CI log, by showing each unsafe character as its JSON escape.
 * Never start a line with it, where `::` would be a workflow command.
 */
export function visible(text: string): string {
  return text.replace(UNSAFE, escape);
}

/** Escapes text as `visible` does, but keeps its line breaks and tabs. */
export function visibleLines(text: string): string {
  return text.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, visible);
}

/** Prints indented JSON that is as safe to print as `visible` text, and parses to the same value. */
export function safeJson(value: unknown): string {
  return JSON.stringify(value, null, 2).replace(UNSAFE, (found) => (found === "\n" ? found : escape(found)));
}

export function wantsColour(stream: { readonly isTTY?: boolean }, env: NodeJS.ProcessEnv = process.env): boolean {
  if (env.NO_COLOR) return false;
  if (env.FORCE_COLOR !== undefined) return env.FORCE_COLOR !== "0" && env.FORCE_COLOR !== "false";
  return stream.isTTY === true && env.TERM !== "dumb";
}

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? "" : "s"}`;
}
