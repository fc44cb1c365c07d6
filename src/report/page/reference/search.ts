// The search by field. It looks through every version, so it also finds what was renamed or removed.
import { count, visible } from "../../terminal.js";
import { type Address, keepAddress, linkTo } from "../address.js";
import { badge, button, type Child, h } from "../dom.js";
import { linkWithArrowKeys, searchBox } from "../search-box.js";
import { type Appearance, type History, type Trail, versionsIn } from "./history.js";

/** A protocol or a subject whose fields can be searched. */
export interface Searchable {
  /** It is given where several are searched together. */
  readonly name?: string;
  readonly history: History;
  /** The address of its reference. A match leads to the version in it, or else to the last version that has the match. */
  readonly address: Address & { readonly version: number };
}

interface Match {
  readonly source: Searchable;
  readonly trail: Trail;
  readonly shown: Appearance;
  readonly names: readonly string[];
  /** Lower ranks come first. */
  readonly rank: number;
}

const FIRST_MATCHES = 100;

/** Makes `orderId`, `order_id` and `ORDER-ID` the same. */
const folded = (text: string): string => text.toLowerCase().replace(/[_-]/g, "");

/** Lists every name and alias that a type or member has had. */
function namesOf(trail: Trail): string[] {
  const entries = new Set(trail.map(({ type, member }) => member ?? type));
  return [...new Set([...entries].flatMap(({ name, aliases = [] }) => [name, ...aliases]))];
}

/** The last term must be part of the match's own name. The others may be part of its type's or its protocol's. */
function matchesIn(source: Searchable, terms: readonly string[]): Match[] {
  return source.history.trails.flatMap((trail) => {
    const names = namesOf(trail);
    const own = names.map(folded);
    if (!own.some((name) => name.includes(terms.at(-1)!))) return [];
    const present = trail.find(({ version }) => version === source.address.version);
    const shown = present ?? trail.at(-1)!;
    const typeNames = new Set(trail.flatMap(({ type }) => [type.fullName, ...(type.aliases ?? [])]));
    const context = [...own, ...[...typeNames, source.name ?? ""].map(folded)].join(" ");
    if (!terms.every((term) => context.includes(term))) return [];
    const isExact = own.includes(terms.at(-1)!) || own.includes(terms.join(""));
    return { source, trail, shown, names, rank: (isExact ? 0 : 2) + (present ? 0 : 1) };
  });
}

function matchRow({ source, trail, shown: { version, type, member }, names }: Match): HTMLElement {
  const { name, doc } = member ?? type;
  const others = names.filter((other) => other !== name);
  const anchor = h(
    "a",
    { href: linkTo({ ...source.address, version, type: type.fullName, field: member?.name }) },
    h("code", { class: "name" }, member && h("span", { class: "context" }, `${type.name}.`, h("wbr")), name),
    !member?.type && badge("note", member ? "symbol" : type.kind),
    others.length > 0 && h("span", { class: "muted" }, `also named ${others.join(", ")}`),
    version !== source.address.version && badge("removed", `not in v${source.address.version}`),
    h("span", { class: "muted since" }, source.name && `${source.name} `, versionsIn(source.history, trail)),
    doc && h("span", { class: "muted excerpt" }, doc.split("\n")[0]),
  );
  return h("li", {}, anchor);
}

function matchList(matches: readonly Match[]): Child[] {
  const list = h("ul", { class: "matches card" }, matches.slice(0, FIRST_MATCHES).map(matchRow));
  const more = button(`Show all ${matches.length}`, () => {
    for (const match of matches.slice(FIRST_MATCHES)) list.append(matchRow(match));
    list.children[FIRST_MATCHES]!.querySelector("a")!.focus();
    more.remove();
  });
  return matches.length > 0 ? [list, matches.length > FIRST_MATCHES && more] : [];
}

export interface FieldSearch {
  readonly element: HTMLElement;
  /** Searches again, for when the sources have changed. */
  refresh(): void;
}

/** `address` is that of the view that holds the box. `content` is hidden while there are matches in its place. */
export function fieldSearch(sources: () => readonly Searchable[], address: Address, content: HTMLElement): FieldSearch {
  const input = searchBox("Search by field", "Search fields, symbols and types");
  const status = h("p", { class: "muted", role: "status" });
  const results = h("div");

  function refresh(): void {
    const text = input.value.trim();
    const terms = folded(text).split(/[\s.]/).filter(Boolean);
    const matches = terms.length > 0 ? sources().flatMap((source) => matchesIn(source, terms)) : [];
    const outcome =
      matches.length > 0
        ? `Found ${count(matches.length, "name")} for “${visible(text)}”.`
        : `No field, symbol or type of any version matches “${visible(text)}”.`;
    content.hidden = text !== "";
    status.textContent = text && outcome;
    results.replaceChildren(h("div", {}, matchList(matches.sort((a, b) => a.rank - b.rank))));
  }
  input.addEventListener("input", () => {
    keepAddress({ ...address, search: input.value || undefined });
    refresh();
  });
  input.addEventListener("keydown", ({ key, isComposing }) => {
    if (key === "Enter" && !isComposing) results.querySelector("a")?.click();
  });
  linkWithArrowKeys(input, results);
  refresh();
  return { element: h("div", { class: "field-search" }, h("div", { class: "box" }, input), status, results), refresh };
}
