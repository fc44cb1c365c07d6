// The script of the registry's page. The build bundles it.
import { link, parameter, route, tabLink } from "../../../report/page/address.js";
import { type Child, failure, h } from "../../../report/page/dom.js";
import { visible } from "../../../report/terminal.js";
import { Api } from "./api.js";
import { checkView } from "./check/view.js";
import { readersView } from "./readers-view.js";
import { searchView } from "./search.js";
import { subjectView } from "./subject-view.js";

// The API lies where /ui does, whatever a proxy has put before it.
const api = new Api(window.location.origin + window.location.pathname.replace(/\/ui\/?$/, ""));

let shown: AbortController | undefined;

function viewOf(subject: string | undefined, view: string | undefined, leaving: AbortSignal): Child[] {
  if (subject) return subjectView(api, subject, leaving);
  if (view === undefined) return searchView(api, leaving);
  if (view === "check") return [h("h1", {}, "Check a schema"), ...checkView(api, undefined, leaving)];
  if (view === "readers") return [h("h1", {}, "Readers"), ...readersView(api, undefined, leaving)];
  const problem = failure(`Without a subject, there is no view named ${visible(view)}.`);
  return [h("h1", {}, "Not found"), problem, link({}, "Search the registry")];
}

function render(): void {
  shown?.abort();
  shown = new AbortController();
  const [subject, view] = [parameter("subject"), parameter("view")];
  const isCheck = !subject && view === "check";
  const isReaders = !subject && view === "readers";
  const main = h("main", { tabindex: "-1" }, viewOf(subject, view, shown.signal));
  const navigation = h(
    "nav",
    { "aria-label": "Registry" },
    h("b", { class: "brand" }, "avrolve"),
    tabLink({}, !isCheck && !isReaders, "Subjects"),
    tabLink({ view: "readers" }, isReaders, "Readers"),
    tabLink({ view: "check" }, isCheck, "Check a schema"),
  );
  document.title = `${main.querySelector("h1")!.textContent} · avrolve`;
  document.body.replaceChildren(navigation, main);
  (main.querySelector<HTMLElement>("[type=search]") ?? main).focus({ preventScroll: true });
  window.scrollTo(0, 0);
}

route(render);
