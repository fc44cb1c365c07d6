import { count } from "../terminal.js";
import { linkTo } from "./address.js";
import type { PageData, PageProtocol, Pair } from "./data.js";
import { badge, type Child, h, section } from "./dom.js";
import { heatOf, legend } from "./heat-map.js";
import { findingList } from "./lists.js";
import type { VersionTypes } from "./reference/catalog.js";
import { historyOf } from "./reference/history.js";
import { fieldSearch, type Searchable } from "./reference/search.js";

export function facts({ versions, current, pinned, inPlace, level }: PageProtocol): HTMLElement {
  const staged = versions.filter(({ state }) => state === "staged").length;
  return h(
    "p",
    { class: "facts" },
    badge("current", `${pinned ? "pinned at" : "current"} v${current}`),
    staged > 0 && badge("staged", `${staged} staged`),
    h(
      "span",
      { class: "muted" },
      `${count(versions.length, "version")}${inPlace ? ", edited in place" : ""} · ${level}`,
    ),
  );
}

export function status(ok: boolean, text: string): HTMLElement {
  return h("p", { class: ok ? "status passed" : "status failed" }, text);
}

/** Draws the current version's row or column of the matrix, newest first. */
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
    { class: "card", href: linkTo({ protocol: name }) },
    h("h3", {}, name),
    facts(protocol),
    status(ok, tally),
    isCompared && strip(protocol, `v${current} reads`, (writer) => ({ reader: current, writer })),
    isCompared && strip(protocol, `v${current} is read by`, (reader) => ({ reader, writer: current })),
  );
}

/** Says which program and which commit the report comes from. */
export function origin({ toolVersion, commit }: PageData): Child[] {
  const source = commit && [
    " from commit ",
    h("code", {}, commit.id),
    commit.hasChanges && ", with uncommitted changes",
  ];
  return [`Written by avrolve ${toolVersion}`, ...(source ?? []), "."];
}

export function overview(data: PageData, typesOf: (protocol: PageProtocol) => readonly VersionTypes[]): Child[] {
  const { ok, verdict, findings, protocols } = data;
  const content = h(
    "div",
    {},
    findings.length > 0 && section("About the tree", findingList(findings)),
    section(
      "Protocols",
      h("div", { class: "cards" }, protocols.map(card)),
      legend(),
      h("p", { class: "muted more" }, "Each strip runs from the newest version to the oldest."),
    ),
  );
  const searchable = (protocol: PageProtocol): Searchable => ({
    name: protocol.name,
    history: historyOf(typesOf(protocol)),
    address: { protocol: protocol.name, view: "fields", version: protocol.current },
  });
  // The histories are worked out at the first search, so that the overview opens at once.
  let sources: Searchable[] | undefined;
  const search = fieldSearch(() => (sources ??= protocols.map(searchable)), {}, content);
  return [h("h1", {}, "Schema evolution"), status(ok, verdict), search.element, content];
}
