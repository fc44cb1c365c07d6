import { keepAddress, parameter } from "../../../report/page/address.js";
import { type Child, failure, h, section } from "../../../report/page/dom.js";
import { linkWithArrowKeys, searchBox } from "../../../report/page/search-box.js";
import { count, visible } from "../../../report/terminal.js";
import { DEFAULT_CONTEXT } from "../../client/context.js";
import type { SearchQuery } from "../../core/queries/search.js";
import type { Api } from "./api.js";
import { firstPage, type Kind, matchList } from "./matches.js";
import { contextName } from "./names.js";
import { panel } from "./panel.js";

const TYPING_PAUSE_MS = 120;
/** With a text there are several lists, and the first must not push the others out of sight. */
const PAGE_SIZES = { browsing: 100, searching: 10 };

const LISTS: readonly (readonly [kind: Kind, title: string, noun: string])[] = [
  ["versions", "Versions with this id or guid", "version"],
  ["subjects", "Subjects", "subject"],
  ["types", "Types", "type"],
  ["fields", "Fields", "field"],
];

function nothingFound({ text, context }: SearchQuery): string {
  const where = context === undefined ? "" : ` in ${contextName(context)}`;
  if (!text) return `No subjects yet${where}. \`avrolve publish\` sends a tree's versions here.`;
  return `No subject, type, field, id or guid${where} matches “${visible(text)}”.`;
}

async function results(api: Api, query: SearchQuery): Promise<Child[]> {
  const size = query.text ? PAGE_SIZES.searching : PAGE_SIZES.browsing;
  const matches = await firstPage(api, query, size);
  const filled = LISTS.filter(([kind]) => matches[kind].length > 0);
  const tallies = filled.map(([kind, , noun]) =>
    matches[kind].length > size ? `over ${count(size, noun)}` : count(matches[kind].length, noun),
  );
  const status = filled.length > 0 ? `Found ${tallies.join(", ")}` : nothingFound(query);
  const lists = filled.flatMap(([kind, title]) => {
    const list = matchList(api, query, kind, matches, size);
    return query.text ? section(title, ...list) : list;
  });
  return [h("p", { class: "muted", role: "status" }, status), ...lists];
}

export function searchView(api: Api, leaving: AbortSignal): Child[] {
  const input = searchBox("Search the registry", "A subject, type, field, id or guid");
  let context = parameter("context") || undefined;
  const picker = h("select", { "aria-label": "Context", hidden: "" });
  const found = panel(leaving);
  let contexts: readonly string[] | undefined;
  let timer: number | undefined;

  async function load(): Promise<Child[]> {
    if (!contexts) {
      contexts = await api.contexts();
      const option = (value: string): HTMLElement =>
        h("option", { value }, value === DEFAULT_CONTEXT ? "Default context" : visible(value));
      picker.replaceChildren(h("option", { value: "" }, "All contexts"), ...contexts.map(option));
      picker.value = context ?? "";
      picker.hidden = contexts.length === 1 && context === undefined;
    }
    if (context === undefined || contexts.includes(context)) return results(api, { text: input.value.trim(), context });
    return [failure(`The registry has no context named ${visible(context)}.`)];
  }
  function edited(): void {
    keepAddress({ search: input.value || undefined, context });
    window.clearTimeout(timer);
    timer = window.setTimeout(() => {
      found.show(load);
    }, TYPING_PAUSE_MS);
  }
  input.addEventListener("input", edited);
  picker.addEventListener("change", () => {
    context = picker.value || undefined;
    edited();
  });
  // Enter opens the first match of what is typed, which may not be on the screen yet.
  input.addEventListener("keydown", ({ key, isComposing }) => {
    if (key !== "Enter" || isComposing) return;
    window.clearTimeout(timer);
    found.show(load, () => found.element.querySelector("a")?.click());
  });
  found.show(load);
  linkWithArrowKeys(input, found.element);

  return [
    h("div", { class: "search" }, h("h1", {}, "Subjects"), h("div", { class: "box" }, input, picker), found.element),
  ];
}
