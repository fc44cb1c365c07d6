import { type Address, keepAddress, link, parameter, tabLink } from "../../../report/page/address.js";
import { badge, type Child, failure, h } from "../../../report/page/dom.js";
import { count, visible } from "../../../report/terminal.js";
import { splitSubject } from "../../client/context.js";
import type { Api } from "./api.js";
import { checkView } from "./check/view.js";
import { diffView } from "./diff-view.js";
import { matrixView } from "./matrix-view.js";
import { deletedBadge, subjectName } from "./names.js";
import { panel } from "./panel.js";
import { readersView } from "./readers-view.js";
import { schemaView } from "./schema-view.js";
import { type Choice, Subject, type Tab } from "./subject.js";

interface View {
  readonly view: string | undefined;
  readonly title: string;
  /** How its address names the versions. */
  readonly versions: (choice: Choice) => Address;
  readonly show: (tab: Tab) => Child[];
}

/** A pair implies that its `to` is the chosen version, so the address names that version only if it is another. */
const besidePair = ({ version, to }: Choice): Address => (version === to ? {} : { version });

const VIEWS: readonly View[] = [
  { view: undefined, title: "Schema", versions: ({ version }) => ({ version }), show: schemaView },
  {
    view: "diff",
    title: "Diff",
    versions: (choice) => ({ from: choice.from, to: choice.to, ...besidePair(choice) }),
    show: diffView,
  },
  {
    view: "matrix",
    title: "Matrix",
    versions: (choice) => ({ reader: choice.to, writer: choice.from, ...besidePair(choice) }),
    show: matrixView,
  },
  {
    view: "readers",
    title: "Readers",
    versions: ({ version }) => ({ version }),
    show: ({ subject, leaving }) => readersView(subject.api, subject.name, leaving),
  },
  {
    view: "check",
    title: "Check",
    versions: ({ version }) => ({ version }),
    show: ({ subject, choice, leaving }) => checkView(subject.api, subject.name, leaving, { subject, ...choice }),
  },
];

/** Fills in the versions that an address leaves out. A version is paired with the one before it. */
function completeChoice(
  asked: { readonly [Key in keyof Choice]?: number | undefined },
  versions: readonly number[],
): Choice {
  const version = asked.version ?? asked.to ?? versions.at(-1)!;
  const to = asked.to ?? version;
  const from = asked.from ?? versions.findLast((one) => one < to);
  if (from !== undefined) return { version, from, to };
  return { version, from: to, to: versions.find((one) => one > to) ?? to };
}

function facts({ overview, versions }: Subject): Child[] {
  const { level, mode, alias, compatibilityGroup: group, protectReaders } = overview;
  const live = overview.versions.filter(({ deleted }) => !deleted).length;
  const parts = [
    count(live, "version"),
    level,
    group && `within each ${visible(group)}`,
    mode,
    protectReaders && "readers protected",
  ];
  return [
    versions.length > 0 &&
      h(
        "p",
        { class: "facts" },
        live > 0 ? badge("current", `latest v${versions.at(-1)!}`) : deletedBadge(true),
        h("span", { class: "muted" }, parts.filter(Boolean).join(" · ")),
      ),
    alias !== undefined &&
      h(
        "p",
        { class: "status" },
        "This name is an alias of ",
        link({ subject: alias }, subjectName(alias)),
        versions.length > 0 ? ". Clients get that subject's versions, and not the ones below." : ".",
      ),
  ];
}

/** A subject that has no versions can still have readers, and its first version can be checked. */
function withoutVersions({ api, name, overview }: Subject, leaving: AbortSignal): Child[] {
  const isAlias = overview.alias !== undefined;
  if (parameter("view") === "check") {
    return [
      !isAlias && h("p", { class: "muted" }, "The registry has no such subject yet."),
      ...checkView(api, name, leaving),
    ];
  }
  if (parameter("view") === "readers") return readersView(api, name, leaving);
  if (isAlias) return [];
  const check = link({ subject: name, view: "check" }, "Check a first version");
  return [
    failure("The registry has no such subject. It never existed, or it was deleted for good."),
    h("p", { class: "controls" }, link({ search: splitSubject(name).name }, "Search for its name"), check),
  ];
}

/** Reads the first of these keys that the address has. "latest" counts as if the key were left out. */
function askedVersion(...keys: readonly string[]): string | undefined {
  return keys.map(parameter).find((text) => text !== undefined && text !== "latest");
}

function withVersions(subject: Subject, leaving: AbortSignal): Child[] {
  const current = VIEWS.find(({ view }) => view === parameter("view"));
  const asked = [askedVersion("version"), askedVersion("from", "writer"), askedVersion("to", "reader")];
  const absent = asked.find((text) => text !== undefined && !(/^\d+$/.test(text) && subject.summary(Number(text))));
  if (!current || absent !== undefined) {
    const problem = current
      ? `The subject has no version ${visible(absent!)}. It never existed, or it was deleted for good.`
      : `A subject has no view named ${visible(parameter("view")!)}.`;
    return [failure(problem), link({ subject: subject.name, view: current?.view }, "Show the latest version")];
  }

  const tabs = h("nav", { class: "tabs", "aria-label": "Views of the subject" });
  const record = (choice: Choice): void => {
    const addressOf = ({ view, versions }: View): Address => ({ subject: subject.name, view, ...versions(choice) });
    const [type, field, find, search] = ["type", "field", "find", "search"].map(parameter);
    keepAddress({ ...addressOf(current), ...(current.view === undefined && { type, field, find, search }) });
    tabs.replaceChildren(...VIEWS.map((one) => tabLink(addressOf(one), one === current, one.title)));
  };
  const [version, from, to] = asked.map((text) => (text === undefined ? undefined : Number(text)));
  const choice = completeChoice({ version, from, to }, subject.versions);
  const choose = (versions: Partial<Choice>): void => {
    record(completeChoice(versions, subject.versions));
  };
  // The view reads the rest of the address before it is rewritten.
  const view = current.show({ subject, choice, choose, leaving });
  record(choice);
  return [tabs, ...view];
}

export function subjectView(api: Api, name: string, leaving: AbortSignal): Child[] {
  const content = panel(leaving);
  content.show(async () => {
    const subject = new Subject(api, await api.overview(name));
    leaving.throwIfAborted();
    return [...facts(subject), ...(subject.versions.length > 0 ? withVersions : withoutVersions)(subject, leaving)];
  });
  return [h("h1", {}, subjectName(name)), content.element];
}
