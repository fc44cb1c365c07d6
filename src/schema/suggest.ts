import { distance } from "fastest-levenshtein";
import { MAX_NAME_LENGTH } from "./limits.js";

const sortedLetters = (word: string): string => word.split("").sort().join("");

/** Finds the candidate of which `word` is most likely a misspelling, if any is close. */
export function closest(word: string, candidates: Iterable<string>): string | undefined {
  if (word.length > MAX_NAME_LENGTH) return undefined;
  const typed = word.toLowerCase();
  let best: string | undefined;
  let limit = typed.length < 3 ? 0 : typed.length < 7 ? 1 : 2;
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - typed.length) > limit) continue;
    const meant = candidate.toLowerCase();
    let edits = distance(typed, meant);
    // Two swapped letters count as one mistake.
    if (edits === 2 && sortedLetters(typed) === sortedLetters(meant)) edits = 1;
    if (edits > limit) continue;
    best = candidate;
    limit = edits - 1;
  }
  return best;
}

export function didYouMean(word: string, candidates: Iterable<string>): string | undefined {
  const meant = closest(word, candidates);
  return meant === undefined ? undefined : `Did you mean ${JSON.stringify(meant)}?`;
}

export function suggestOrList(word: string, candidates: readonly string[]): string {
  const quoted = candidates.slice(0, 20).map((candidate) => JSON.stringify(candidate));
  return didYouMean(word, candidates) ?? `Choose from ${quoted.join(", ")}${candidates.length > 20 ? ", …" : "."}`;
}

/** Lists the first twenty names, for a message. */
export function listed(names: readonly string[]): string {
  return names.slice(0, 20).join(", ") + (names.length > 20 ? ", …" : "");
}
