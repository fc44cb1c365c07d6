import { versionTypes } from "../../../report/html/reference.js";
import { link, revealTarget } from "../../../report/page/address.js";
import { MAX_COMPARED } from "../../../report/page/data.js";
import { type Child, failure, h, section, versionPicker } from "../../../report/page/dom.js";
import { type History, historyOf } from "../../../report/page/reference/history.js";
import { referenceView } from "../../../report/page/reference/view.js";
import { visible, visibleLines } from "../../../report/terminal.js";
import { SchemaError } from "../../../schema/error.js";
import type { SchemaMetadata, SchemaReference } from "../../client/answers.js";
import { contextOf, DEFAULT_CONTEXT, subjectWithin } from "../../client/context.js";
import { indented, parseSource, type VersionSource } from "../source.js";
import { compute } from "./compute.js";
import { firstPage, matchList } from "./matches.js";
import { contextName, subjectName } from "./names.js";
import { panel, type Task } from "./panel.js";
import type { Subject, Tab } from "./subject.js";

const HOLDERS_SHOWN = 10;

/** Fetches the versions around the shown one, soft-deleted ones too, and follows its fields through them. */
async function fetchHistory(subject: Subject, version: number, task: Task): Promise<History> {
  const all = subject.overview.versions.map((one) => one.version);
  const start = Math.max(0, all.indexOf(version) + 1 - MAX_COMPARED);
  const sources = await subject.sources(all.slice(start, start + MAX_COMPARED), task);
  const types = await compute("types", sources, task);
  return historyOf(types, types[0]!.version > 1);
}

/** Shows the version's fields at once, and adds their history when the other versions have arrived. */
function fieldsView(subject: Subject, source: VersionSource, { signal }: Task): Child[] {
  const { version } = source;
  let schema;
  try {
    schema = parseSource(source);
  } catch (error) {
    if (!(error instanceof SchemaError)) throw error;
    return [failure(`The schema is invalid: ${visible(error.message)}`)];
  }
  const reference = referenceView(versionTypes({ version, schema }), { subject: subject.name, version });
  const history = panel(signal);
  history.element.classList.add("history");
  history.show(async (task) => {
    reference.showHistory(await fetchHistory(subject, version, task));
    return [];
  });
  return [history.element, reference.element];
}

function referenceLine(context: string, { name, subject: written, version }: SchemaReference): HTMLElement {
  const subject = subjectWithin(context, written);
  const target = link({ subject, version }, subjectName(subject), ` v${version}`);
  return h("p", { class: "muted" }, "Takes ", h("code", {}, visible(name)), " from ", target);
}

/** The value of a sensitive property stays folded, so that it is not on a shared screen by accident. */
function metadataView({ properties = {}, tags = {}, sensitive = [] }: SchemaMetadata): Child {
  const entry = (name: string, value: Child): HTMLElement[] => [h("dt", {}, visible(name)), h("dd", {}, value)];
  const property = ([name, value]: [string, string]): HTMLElement[] => {
    const text = h("code", {}, visible(value));
    return entry(
      name,
      sensitive.includes(name) ? h("details", { class: "on-request" }, h("summary", {}, "sensitive"), text) : text,
    );
  };
  const entries = [
    ...Object.entries(properties).flatMap(property),
    ...Object.entries(tags).flatMap(([path, names]) => entry(path, `tagged ${visible(names.join(", "))}`)),
  ];
  return entries.length > 0 && section("Metadata", h("dl", { class: "card" }, entries));
}

export function schemaView({ subject, choice, choose, leaving }: Tab): Child[] {
  const picker = versionPicker("version", subject.overview.versions, choice.version);
  const content = panel(leaving);
  const context = contextOf(subject.name);

  async function load(task: Task): Promise<Child[]> {
    const source = await subject.source(Number(picker.value));
    const { id, deleted } = subject.summary(source.version)!;
    const sameGuid = { text: source.guid!, only: "versions" };
    const holders = await firstPage(subject.api, sameGuid, HOLDERS_SHOWN);
    task.signal.throwIfAborted();
    const text = h("pre", { tabindex: "0" }, h("code", {}, visibleLines(indented(source.schema))));
    return [
      h(
        "p",
        { class: "muted" },
        `Schema id ${id}`,
        context !== DEFAULT_CONTEXT && ` in ${contextName(context)}`,
        deleted && " · deleted",
        " · guid ",
        h("code", {}, source.guid),
      ),
      ...source.references.map((reference) => referenceLine(context, reference)),
      ...fieldsView(subject, source, task),
      h("details", { class: "card on-request" }, h("summary", {}, h("b", {}, "JSON")), text),
      source.metadata && metadataView(source.metadata),
      holders.versions.length > 1 &&
        section("Versions with this guid", ...matchList(subject.api, sameGuid, "versions", holders, HOLDERS_SHOWN)),
    ];
  }
  picker.addEventListener("change", () => {
    choose({ version: Number(picker.value) });
    content.show(load);
  });
  content.show(load, () => {
    revealTarget(content.element);
  });
  return [h("div", { class: "controls" }, h("label", {}, "Version ", picker)), content.element];
}
