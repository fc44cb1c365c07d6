import { parameter } from "./address.js";
import { h } from "./dom.js";

/** Makes a search box that starts with the text in the address. */
export function searchBox(label: string, placeholder: string): HTMLInputElement {
  const attributes = { type: "search", "aria-label": label, placeholder, spellcheck: "false", maxlength: "1024" };
  const input = h("input", attributes);
  input.value = parameter("search") ?? "";
  return input;
}

/** Lets the up and down arrows move the focus from the box through the links in `matches`. */
export function linkWithArrowKeys(input: HTMLElement, matches: HTMLElement): void {
  const move = (event: KeyboardEvent): void => {
    const stops = [input, ...matches.querySelectorAll("a")];
    const at = stops.indexOf(event.target as HTMLElement);
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (at < 0 || step === undefined || event.isComposing) return;
    stops[at + step]?.focus();
    event.preventDefault();
  };
  input.addEventListener("keydown", move);
  matches.addEventListener("keydown", move);
}
