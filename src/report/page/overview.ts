import { count } from "../terminal.js";
import type { PageData, PageProtocol } from "./data.js";
import { badge, type Child, h, section } from "./dom.js";
import { heatOf, legend } from "./heat-map.js";
import { findingList } from "./lists.js";
import { linkTo, type Pair } from "./route.js";

export function facts({ versions, current, pinned, level }: PageProtocol): HTMLElement {
  const staged = versions.filter(({ state }) => state === "staged").length;
  return h(
    "p",
    { class: "facts" },
    badge("current", `${pinned ? "pinned at" : "current"} v${current}`),
    staged > 0 && badge("staged", `${staged} staged`),
    h("span", { class: "muted" }, `${count(versions.length, "version")} · ${level}`),
  );
}

export function status(ok: boolean, text: string): HTMLElement {
  return h("p", { class: ok ? "status passed" : "status failed" }, text);
}

/** The current version's row or column of the matrix, newest first. */
function strip({ matrix }: PageProtocol, title: string, pairWith: (version: number) => Pair): Child[] {
  const heats = matrix.versions.toReversed().map((version) => heatOf(matrix, pairWith(version)));
  const working = heats.filter((heat) => heat === "reads" || heat === "hazard").length;
  const cells = heats.map((heat) => h("span", { class: `cell ${heat}` }));
  return [
    h("p", { class: "muted" }, `${title} ${working} of ${count(heats.length - 1, "other version")}`),
    h("div", { class: "strip", "aria-hidden": "true" }, cells),
  ];
}

function card(protocol: PageProtocol): HTMLElement {
  const { name, ok, tally, current, matrix } = protocol;
  const isCompared = matrix.versions.length > 1 && matrix.versions.includes(current);
  return h(
    "a",
    { class: "card", href: linkTo(name) },
    h("h3", {}, name),
    facts(protocol),
    status(ok, tally),
    isCompared && strip(protocol, `v${current} reads`, (writer) => ({ reader: current, writer })),
    isCompared && strip(protocol, `v${current} is read by`, (reader) => ({ reader, writer: current })),
  );
}

export function overview({ ok, verdict, findings, protocols }: PageData): Child[] {
  return [
    h("h1", {}, "Schema evolution"),
    status(ok, verdict),
    findings.length > 0 && section("About the tree", findingList(findings)),
    section(
      "Protocols",
      h("div", { class: "cards" }, protocols.map(card)),
      legend(),
      h("p", { class: "muted more" }, "Each strip runs from the newest version to the oldest."),
    ),
  ];
}
