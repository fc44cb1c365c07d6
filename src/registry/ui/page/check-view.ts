import { type Level, LEVELS } from "../../../compat/level.js";
import { versionRanges } from "../../../compat/version-ranges.js";
import { type Child, h } from "../../../report/page/dom.js";
import { findingList } from "../../../report/page/lists.js";
import { verdict } from "../../../report/page/pair.js";
import type { Target } from "../../client/resolve.js";
import { indented } from "../source.js";
import type { Checked } from "../worker/check.js";
import { keepAddress, parameter } from "./address.js";
import { type Subject, Versions } from "./api.js";
import { compute } from "./compute.js";
import { button, panel, type Task } from "./panel.js";

const TYPING_PAUSE_MS = 300;
/** A longer schema is left out of the address, which chat and mail programs would cut. */
const MAX_SHARED_LENGTH = 4000;

/** The text that was last typed for each subject, which outlives a look at another view. */
const drafts = new Map<string | undefined, { schema: string; references: string }>();

/** A line is a subject, and a version unless it is the latest. */
function referencesIn(text: string): Target[] {
  const lines = text.split("\n").map((line) => line.trim());
  return lines.filter(Boolean).map((line) => {
    const [, subject = line, version] = /^(.*\S) v?(\d+)$/.exec(line) ?? [];
    return { subject, version: version ? Number(version) : "latest" };
  });
}

function selectFrom(editor: HTMLTextAreaElement, line: number, column: number): void {
  const lines = editor.value.split("\n");
  const start = lines.slice(0, line - 1).reduce((sum, { length }) => sum + length + 1, 0);
  // A browser scrolls to the caret when the focus comes, but not to a selection.
  editor.setSelectionRange(start + column - 1, start + column - 1);
  editor.focus();
  editor.setSelectionRange(start + column - 1, start + (lines[line - 1]?.length ?? 0));
}

/** `against` is such as "v3 under BACKWARD", and empty where nothing was compared. */
function resultView(
  { outcome, sameAs, tally, findings }: Checked,
  against: string,
  editor: HTMLTextAreaElement,
): Child[] {
  const list = findingList(findings);
  findings.forEach(({ position }, index) => {
    if (!list || !position) return;
    const jump = button(`Line ${position[0]}`, () => {
      selectFrom(editor, ...position);
    });
    list.children[index]!.firstElementChild!.append(jump);
  });
  const text = {
    invalid: "Not a valid schema",
    incompatible: `Not compatible with ${against}`,
    passed: against ? `Compatible with ${against}` : "A valid schema",
  }[outcome];
  const heat = outcome !== "passed" ? "breaks" : findings.some(({ label }) => label !== "note") ? "hazard" : "reads";
  return [
    h(
      "div",
      { role: "status" },
      verdict(heat, sameAs === undefined ? text : `Already registered as v${sameAs}`),
      h("p", { class: "muted" }, tally || "No findings"),
    ),
    list,
  ];
}

/** Without a subject, the schema is checked by itself. */
export function checkView(subject: Subject | undefined, leaving: AbortSignal): Child[] {
  const editor = h("textarea", { name: "schema", wrap: "off", spellcheck: "false" });
  const references = h("textarea", {
    name: "references",
    rows: "2",
    spellcheck: "false",
    placeholder: "common.Money 2",
  });
  const levels = h(
    "select",
    { name: "level" },
    Object.keys(LEVELS).map((level) => h("option", {}, level)),
  );
  const draft = drafts.get(subject?.name);
  editor.value = parameter("schema") ?? draft?.schema ?? "";
  references.value = parameter("references") ?? draft?.references ?? "";
  levels.value = Object.keys(LEVELS).find((level) => level === parameter("level")) ?? subject?.level ?? "NONE";
  const fetched = subject?.fetched ?? new Versions();
  const result = panel(leaving);

  async function load(task: Task): Promise<Child[]> {
    const [text, level, versions] = [editor.value, levels.value as Level, subject?.versions ?? []];
    if (text.trim() === "") return [h("p", { class: "muted" }, "Paste a schema. It does not leave this browser.")];
    const reach = Math.max(LEVELS[level].backward, LEVELS[level].forward);
    const compared = reach > 0 ? versions.slice(-reach) : [];
    const source = { text, references: await fetched.resolve(referencesIn(references.value)) };
    const earlier = (await subject?.sources(compared, task)) ?? [];
    task.report("Checking…");
    const against = compared.length > 0 ? `${versionRanges(new Set(compared), versions)} under ${level}` : "";
    return resultView(await compute("check", { source, level, earlier }, task), against, editor);
  }

  function check(): void {
    if (leaving.aborted) return;
    const isShared = editor.value !== "" && editor.value.length <= MAX_SHARED_LENGTH;
    keepAddress({
      subject: subject?.name,
      view: "check",
      level: subject && levels.value !== subject.level ? levels.value : undefined,
      references: references.value || undefined,
      schema: isShared ? editor.value : undefined,
    });
    result.show(load);
  }

  let timer: number | undefined;
  function edited(): void {
    drafts.set(subject?.name, { schema: editor.value, references: references.value });
    window.clearTimeout(timer);
    timer = window.setTimeout(check, TYPING_PAUSE_MS);
  }

  const starter = (from: Subject): HTMLElement =>
    button(`Start from v${from.latest}`, () => {
      result.show(async () => {
        const stored = await from.stored(from.latest);
        editor.value = indented(stored.schema);
        references.value = stored.references.map((one) => `${one.subject} ${one.version}`).join("\n");
        edited();
        return [];
      });
    });

  const form = h(
    "div",
    { class: "card editor" },
    subject && h("div", { class: "controls" }, h("label", {}, "Level ", levels), starter(subject)),
    h("label", {}, "Schema", editor),
    h("label", {}, "References ", h("span", { class: "muted" }, "a subject and a version on each line"), references),
  );
  form.addEventListener("input", edited);
  result.show(load);
  return [h("div", { class: "halves" }, form, h("div", { class: "card" }, result.element))];
}
