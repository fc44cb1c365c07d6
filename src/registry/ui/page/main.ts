// The script of the registry's page. scripts/build/pages.ts bundles it.
import { count } from "../../../report/count.js";
import { badge, type Child, h } from "../../../report/page/dom.js";
import { visible } from "../../../report/terminal.js";
import { type Address, linkTo, parameter } from "./address.js";
import { Subject } from "./api.js";
import { checkView } from "./check-view.js";
import { diffView } from "./diff-view.js";
import { matrixView } from "./matrix-view.js";
import { panel } from "./panel.js";
import { schemaView } from "./schema-view.js";
import { searchView } from "./search.js";

const VIEWS = [
  { view: undefined, title: "Schema", show: schemaView },
  { view: "diff", title: "Diff", show: diffView },
  { view: "matrix", title: "Matrix", show: matrixView },
  { view: "check", title: "Check", show: checkView },
];

let shown: AbortController | undefined;
/** Kept from one of its views to the next, and no longer, since versions come and go. */
let subject: Subject | undefined;

function tab(address: Address, isCurrent: boolean, text: Child): HTMLElement {
  return h("a", { href: linkTo(address), "aria-current": isCurrent ? "page" : "false" }, text);
}

function subjectView(name: string, leaving: AbortSignal): Child[] {
  const current = VIEWS.find(({ view }) => view === parameter("view")) ?? VIEWS[0]!;
  const content = panel(leaving);
  content.show(async () => {
    const loaded = subject ?? (await Subject.load(name));
    leaving.throwIfAborted();
    subject = loaded;
    const tabs = VIEWS.map((one) => tab({ subject: name, view: one.view }, one === current, one.title));
    return [
      h(
        "p",
        { class: "facts" },
        badge("current", `latest v${loaded.latest}`),
        h("span", { class: "muted" }, `${count(loaded.versions.length, "version")} · ${loaded.level}`),
      ),
      h("nav", { class: "tabs", "aria-label": "Views of the subject" }, tabs),
      ...current.show(loaded, leaving),
    ];
  });
  return [h("h1", {}, visible(name)), content.element];
}

function render(): void {
  shown?.abort();
  const { signal } = (shown = new AbortController());
  const name = parameter("subject") || undefined;
  if (subject?.name !== name) subject = undefined;
  const isCheck = name === undefined && parameter("view") === "check";
  const otherView = (): Child[] =>
    isCheck ? [h("h1", {}, "Check a schema"), ...checkView(undefined, signal)] : searchView(signal);

  const main = h("main", { tabindex: "-1" }, name === undefined ? otherView() : subjectView(name, signal));
  const navigation = h(
    "nav",
    { "aria-label": "Registry" },
    h("b", { class: "brand" }, "avrolve"),
    tab({}, !isCheck, "Subjects"),
    tab({ view: "check" }, isCheck, "Check a schema"),
  );
  document.title = `${main.querySelector("h1")!.textContent} · avrolve`;
  document.body.replaceChildren(navigation, main);
  (main.querySelector<HTMLElement>("[type=search]") ?? main).focus({ preventScroll: true });
  window.scrollTo(0, 0);
}

render();
window.addEventListener("hashchange", render);
