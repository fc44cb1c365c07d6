// A page keeps its view in the address, so that it can be shared: #protocol=Order&reader=3&writer=1.
import { type Child, h } from "./dom.js";

export type Address = Readonly<Record<string, string | number | undefined>>;

/** These name a place within the field reference. A change in them alone needs no new view. */
const PLACE_KEYS = ["type", "field", "find"];

export function linkTo(address: Address): string {
  const entries = Object.entries(address).flatMap(([key, value]) => (value === undefined ? [] : [[key, `${value}`]]));
  return `#${new URLSearchParams(entries).toString()}`;
}

export function link(address: Address, ...text: readonly Child[]): HTMLElement {
  return h("a", { class: "link", href: linkTo(address) }, text);
}

export function tabLink(address: Address, isCurrent: boolean, ...text: readonly Child[]): HTMLElement {
  return h("a", { href: linkTo(address), "aria-current": isCurrent ? "page" : "false" }, text);
}

const parametersOf = (url: string): URLSearchParams => new URLSearchParams(new URL(url).hash.slice(1));

export function parameter(key: string): string | undefined {
  return parametersOf(window.location.href).get(key) ?? undefined;
}

export function currentAddress(): Address {
  return Object.fromEntries(parametersOf(window.location.href));
}

/** Records a choice within a view, without adding a step to the browser's history. */
export function keepAddress(address: Address): void {
  window.history.replaceState(window.history.state, "", linkTo(address));
}

function viewOf(url: string): string {
  const parameters = parametersOf(url);
  for (const key of PLACE_KEYS) parameters.delete(key);
  parameters.sort();
  return parameters.toString();
}

/** Calls `render` now, and again whenever the address names another view. */
export function route(render: () => void): void {
  render();
  window.addEventListener("hashchange", ({ oldURL, newURL }) => {
    // The field reference is the only view with places, and it moves to them by itself.
    const staysInReference = viewOf(oldURL) === viewOf(newURL) && document.querySelector(".reference");
    if (!staysInReference) render();
  });
}

/** Scrolls to the element that a view has marked with `data-target`, and gives it the focus. */
export function revealTarget(view: Element): void {
  const target = view.querySelector<HTMLElement>("[data-target]");
  target?.scrollIntoView();
  target?.focus({ preventScroll: true });
}
