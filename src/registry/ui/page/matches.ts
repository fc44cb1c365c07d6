// The lists of a search. Each is fetched a page at a time, however many matches there are.
import { type Address, linkTo } from "../../../report/page/address.js";
import { button, type Child, failure, h } from "../../../report/page/dom.js";
import { visible } from "../../../report/terminal.js";
import type { Matches, NameMatch, SearchQuery, SubjectMatch, VersionMatch } from "../../core/queries/search.js";
import type { Api } from "./api.js";
import { deletedBadge, subjectName } from "./names.js";

const MORE = 100;

export type Kind = keyof Matches;

function row(address: Address, ...parts: readonly Child[]): HTMLElement {
  return h("a", { href: linkTo(address) }, parts);
}

function subjectRow({ subject, deleted, alias }: SubjectMatch): HTMLElement {
  const target = alias !== undefined && h("span", { class: "muted" }, "alias of ", subjectName(alias));
  return row({ subject }, subjectName(subject), target, deletedBadge(deleted));
}

function versionRow({ subject, version, id, deleted }: VersionMatch): HTMLElement {
  const numbers = h("span", { class: "muted" }, `v${version} · id ${id}`);
  return row({ subject, version }, subjectName(subject), numbers, deletedBadge(deleted));
}

function nameRow({ name, subject, version, deleted }: NameMatch): HTMLElement {
  const place = h("span", { class: "muted" }, "in ", subjectName(subject), ` v${version}`);
  return row(
    { subject, version, find: name },
    h("code", { class: "name" }, visible(name)),
    place,
    deletedBadge(deleted),
  );
}

const ROWS: { readonly [Name in Kind]: (match: Matches[Name][number]) => HTMLElement } = {
  versions: versionRow,
  subjects: subjectRow,
  types: nameRow,
  fields: nameRow,
};

/** Asks for one match more than `size`, which tells whether there is a further page. */
export function firstPage(api: Api, query: SearchQuery, size: number): Promise<Matches> {
  return api.search({ ...query, limit: size + 1 });
}

/** `first` is what `firstPage` gave for this query and size. */
export function matchList<Name extends Kind>(
  api: Api,
  query: SearchQuery,
  kind: Name,
  first: Pick<Matches, Name>,
  size: number,
): Child[] {
  const list = h("ul", { class: `matches card ${kind}` });
  const problem = h("div");
  const more = button("Show more", () => {
    more.disabled = true;
    problem.replaceChildren();
    void firstPage(api, { ...query, only: kind, offset: list.childElementCount }, MORE)
      .then((next) => extend(next[kind], MORE)?.focus())
      .catch((error: unknown) => {
        problem.append(failure(visible((error as Error).message)));
      })
      .finally(() => (more.disabled = false));
  });
  function extend(matches: readonly Matches[Name][number][], shown: number): HTMLElement | undefined {
    const links = matches.slice(0, shown).map((match) => ROWS[kind](match));
    list.append(...links.map((link) => h("li", {}, link)));
    more.hidden = matches.length <= shown;
    return links[0];
  }
  extend(first[kind], size);
  return [list, more, problem];
}
