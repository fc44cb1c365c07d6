// The report's script. scripts/build/pages.ts bundles it, and the command puts it into each report.
import { count } from "../terminal.js";
import type { PageData, PageProtocol } from "./data.js";
import { type Child, h } from "./dom.js";
import { explorer } from "./explorer.js";
import { findingList } from "./lists.js";
import { facts, overview, status } from "./overview.js";
import { currentRoute, linkTo, type Pair } from "./route.js";
import { timeline } from "./timeline.js";

const ERRORS_ON_TOP = 2;

const data = JSON.parse(document.getElementById("data")!.textContent) as PageData;

/** The newest errors, which would otherwise lie unseen below the map. */
function firstErrors({ versions }: PageProtocol): Child[] {
  const errors = versions.toReversed().flatMap(({ findings }) => findings.filter(({ label }) => label === "error"));
  const rest = errors.length - ERRORS_ON_TOP;
  return [
    findingList(errors.slice(0, ERRORS_ON_TOP)),
    rest > 0 && h("p", { class: "muted more" }, `The timeline has ${count(rest, "more error")}.`),
  ];
}

function protocolView(protocol: PageProtocol, pair: Pair): Child[] {
  return [
    h("h1", {}, protocol.name),
    facts(protocol),
    status(protocol.ok, protocol.tally),
    findingList(protocol.findings),
    ...firstErrors(protocol),
    protocol.versions.length > 1 &&
      explorer(protocol, pair, (chosen) => {
        window.history.replaceState(null, "", linkTo(protocol.name, chosen));
      }),
    timeline(protocol),
  ];
}

function navigation(shown: PageProtocol | undefined): HTMLElement {
  const link = (href: string, isCurrent: boolean, ...children: Child[]): HTMLElement =>
    h("a", { href, "aria-current": isCurrent ? "page" : "false" }, children);
  const failed = (): HTMLElement => h("span", { class: "failed", role: "img", "aria-label": "has errors" }, " ✕");
  return h(
    "nav",
    {},
    link("#", !shown, h("b", {}, "avrolve")),
    data.protocols.map((one) => link(linkTo(one.name), one === shown, one.name, !one.ok && failed())),
  );
}

function render(): HTMLElement {
  const route = currentRoute();
  const protocol = data.protocols.find(({ name }) => name === route.protocol);
  const main = h("main", { tabindex: "-1" }, protocol ? protocolView(protocol, route.pair) : overview(data));
  const footer = h("footer", { class: "muted" }, `Written by avrolve ${data.toolVersion}`);
  document.title = `${protocol?.name ?? "Schema evolution"} · avrolve`;
  document.body.replaceChildren(navigation(protocol), main, footer);
  return main;
}

render();
window.addEventListener("hashchange", () => {
  render().focus({ preventScroll: true });
  window.scrollTo(0, 0);
});
