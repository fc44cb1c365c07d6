// The field reference. Each named type has one card and every use of it is a link, so recursion needs no special care.
import { countsOf, groupByEach } from "../../../schema/groups.js";
import { count, visible } from "../../terminal.js";
import { link, linkTo, parameter, revealTarget } from "../address.js";
import { badge, type Child, failure, h } from "../dom.js";
import { type Described, type Member, type NamedType, namesIn, type VersionTypes } from "./catalog.js";
import { arrivalOf, type History, historyOf } from "./history.js";
import { fieldSearch, type Searchable } from "./search.js";

/** A longer list of the fields that use a type is folded away. */
const USES_SHOWN = 8;
/** With more members than this, the browser lays out only the lists that are on screen, and a long list is split up. */
const MANY_MEMBERS = 1000;
const ROWS_IN_LIST = 100;

/** A type's heading or a member's row, which an address can point at. */
interface Place {
  readonly type: NamedType;
  readonly member: Member | undefined;
  readonly anchor: HTMLElement;
  /** These two are filled in once the history is known. */
  readonly since: HTMLElement;
  readonly notes: HTMLElement;
}

const keyOf = (type: NamedType, member: Member | undefined): string => JSON.stringify([type.fullName, member?.name]);

function attributeList({ aliases, attributes = [] }: Described): HTMLElement[] {
  const all = aliases ? [...attributes, ["aliases", aliases.join(", ")]] : attributes;
  return all.map(([label, value]) => h("span", { class: "muted" }, `${label} `, h("code", {}, value)));
}

function docs({ doc, deprecation }: Described): Child[] {
  return [
    doc && h("p", { class: "docs" }, doc),
    deprecation !== undefined && h("p", { class: "docs" }, badge("warning", "deprecated"), " ", deprecation),
  ];
}

/** Draws the cards of one version, and an index of them. */
function draw(shown: VersionTypes, address: Searchable["address"]): { content: HTMLElement; places: Place[] } {
  const { root, types } = shown;
  const places: Place[] = [];
  const namesakes = countsOf(types.map(({ name }) => name));
  const labels = new Map(types.map(({ name, fullName }) => [fullName, namesakes.get(name) === 1 ? name : fullName]));
  const fields = types.flatMap((type) => type.members.map((member) => ({ type, member })));
  const isLarge = fields.length > MANY_MEMBERS;
  const uses = groupByEach(fields, ({ member }) => [...new Set(namesIn(member))]);
  const typeLink = (fullName: string): HTMLElement => link({ ...address, type: fullName }, labels.get(fullName));

  function place(type: NamedType, member?: Member): Place {
    const href = linkTo({ ...address, type: type.fullName, field: member?.name });
    const anchor = h("a", { class: "name", href }, (member ?? type).name);
    const [since, notes] = [h("span", { class: "since muted" }), h("p", { class: "muted" })];
    places.push({ type, member, anchor, since, notes });
    return places.at(-1)!;
  }

  function signature(member: Member): Child {
    const parts = member.type?.map((part) => (typeof part === "string" ? part : typeLink(part.named)));
    return parts && h("div", { class: "signature" }, h("code", { class: "type" }, parts), attributeList(member));
  }

  function row(type: NamedType, member: Member): HTMLElement {
    const { anchor, since, notes } = place(type, member);
    return h(
      "li",
      {},
      h("code", {}, anchor),
      h("div", { class: "about" }, signature(member), docs(member), notes),
      since,
    );
  }

  function usedBy({ fullName }: NamedType): Child {
    const users = uses.get(fullName) ?? [];
    const links = users.flatMap(({ type, member }, index) => [
      index > 0 && ", ",
      link({ ...address, type: type.fullName, field: member.name }, `${labels.get(type.fullName)!}.${member.name}`),
    ]);
    if (users.length <= USES_SHOWN) return users.length > 0 && h("p", { class: "muted" }, "Used by ", links);
    return h("details", { class: "muted" }, h("summary", {}, `Used by ${count(users.length, "field")}`), links);
  }

  function card(type: NamedType): HTMLElement {
    const { anchor, since, notes } = place(type);
    const namespace = type.fullName.slice(0, -type.name.length - 1);
    const header = h(
      "header",
      {},
      h(
        "div",
        { class: "signature" },
        h("h2", {}, h("span", { class: "muted" }, type.kind), " ", anchor),
        namespace && h("code", { class: "context" }, namespace),
        attributeList(type),
      ),
      since,
      h("div", { class: "about" }, docs(type), notes, usedBy(type)),
    );
    const rows = type.members.map((member) => row(type, member));
    const size = isLarge ? ROWS_IN_LIST : MANY_MEMBERS;
    const lists = Array.from({ length: Math.ceil(rows.length / size) }, (_, index) =>
      h("ul", { class: `members of-${type.kind}` }, rows.slice(index * size, (index + 1) * size)),
    );
    return h("section", { class: "named card" }, header, lists);
  }

  const isRootNamed = root.type?.length === 1 && namesIn(root).length === 1;
  const cards = h("div", {}, !isRootNamed && h("div", { class: "named card" }, signature(root)), types.map(card));
  const entries = types.map(({ fullName }) => h("li", {}, typeLink(fullName)));
  const index =
    types.length > 1 &&
    h("aside", { "aria-label": "Index of types" }, h("h2", {}, count(types.length, "type")), h("ul", {}, entries));
  return { content: h("div", { class: isLarge ? "types large" : "types" }, cards, index), places };
}

/** Finds the places that the address names. If it names one that this version lacks, `missing` describes that. */
function placesAsked(places: readonly Place[]): { found: Place[]; missing?: { what: string; name: string } } {
  // The registry's search links with `find`, which is either a field's name or a type's full name.
  const [type, field, find] = ["type", "field", "find"].map((key) => {
    const text = parameter(key);
    return text && visible(text);
  });
  const name = field ?? type ?? find;
  if (name === undefined) return { found: [] };
  const found = places.filter(({ type: { fullName }, member }) =>
    (field ?? type) === undefined
      ? (member?.name ?? fullName) === find
      : member?.name === field && fullName === (type ?? fullName),
  );
  if (found.length > 0) return { found };
  if (type !== undefined && !places.some((place) => place.type.fullName === type))
    return { found, missing: { what: `type named ${type}`, name: name.split(".").at(-1)! } };
  const noun = field !== undefined ? "field" : "field or type";
  const owner = field !== undefined && type !== undefined ? ` in ${type}` : "";
  return { found, missing: { what: `${noun} named ${name}${owner}`, name: name.split(".").at(-1)! } };
}

export interface Reference {
  readonly element: HTMLElement;
  /** Adds the version in which each field arrived, and extends the search to all versions. */
  showHistory(history: History): void;
}

/** `address` is that of this view, without a place or a search. */
export function referenceView(shown: VersionTypes, address: Searchable["address"]): Reference {
  const { content, places } = draw(shown, address);
  const notice = h("div");
  let history: History | undefined;
  const search = fieldSearch(() => [{ history: history ?? historyOf([shown]), address }], address, content);
  const element = h("div", { class: "reference" }, notice, search.element, content);

  function markPlaces(): void {
    const { found, missing } = placesAsked(places);
    const marked = new Set(found);
    for (const place of places) {
      place.anchor.ariaCurrent = marked.has(place) ? "location" : null;
      place.anchor.toggleAttribute("data-target", place === found[0]);
    }
    notice.replaceChildren();
    if (missing) {
      const elsewhere = link({ ...address, search: missing.name }, "Search all versions");
      const problem = failure(`v${shown.version} has no ${missing.what}. `, elsewhere);
      problem.toggleAttribute("data-target");
      notice.append(problem);
    }
    // The state tells a step of the browser's history that has been here from a new one.
    window.history.replaceState("visited", "");
  }
  function onHashChange(): void {
    if (!element.isConnected) {
      window.removeEventListener("hashchange", onHashChange);
      return;
    }
    const isNewStep = window.history.state === null;
    markPlaces();
    // On Back and Forward, the browser restores the scroll position itself.
    if (isNewStep) revealTarget(element);
  }
  window.addEventListener("hashchange", onHashChange);
  // A link to the place that the address already names causes no hashchange.
  content.addEventListener("click", ({ target }) => {
    if ((target as Element).closest("a")?.href === window.location.href) revealTarget(element);
  });
  markPlaces();

  return {
    element,
    showHistory(known) {
      history = known;
      const byKey = new Map(places.map((place) => [keyOf(place.type, place.member), place]));
      for (const trail of history.trails) {
        const here = trail.find(({ version }) => version === shown.version);
        if (!here) continue;
        const { since, notes } = byKey.get(keyOf(here.type, here.member))!;
        const arrival = arrivalOf(history, trail, shown.version);
        since.replaceChildren(arrival.isNew ? badge("added", arrival.label) : arrival.label);
        notes.textContent = arrival.notes.join(" ");
      }
      search.refresh();
    },
  };
}
