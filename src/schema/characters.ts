export const LONE_SURROGATE = /\p{Surrogate}/u;

export const RETYPE = "Retype it: word processors and web pages put in curly quotes and no-break spaces.";

/** Of the first character, as in "U+00A0". */
export function codePointName(text: string): string {
  return `U+${text.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}`;
}
