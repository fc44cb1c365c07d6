import { button, type Child, h, section, versionPicker } from "../../../report/page/dom.js";
import { changeList, changeTally } from "../../../report/page/lists.js";
import { readingView } from "../../../report/page/pair.js";
import type { Difference } from "../worker/compare.js";
import type { DiffLine } from "../worker/lines.js";
import { compute } from "./compute.js";
import { panel, type Task } from "./panel.js";
import type { Tab } from "./subject.js";

const LINE_TAGS = { added: "ins", removed: "del", unchanged: "span", gap: "span" } as const;

function linesView(title: string, lines: readonly DiffLine[]): Child {
  const line = ({ kind, text }: DiffLine): HTMLElement => h(LINE_TAGS[kind], { class: kind }, text);
  return lines.length > 0 && section(title, h("code", { class: "card lines" }, lines.map(line)));
}

function differenceView({ matrix, changes, lines, extras }: Difference, from: number, to: number): Child[] {
  const reading = (reader: number, writer: number): HTMLElement => {
    const { verdict, findings } = readingView(matrix, { reader, writer });
    // The findings are folded, since a long list would push the diff out of sight.
    const folded = findings.length > 0 && h("details", {}, h("summary", {}, "Findings"), findings);
    return h("div", { class: "card" }, verdict, folded);
  };
  const changed = changeList(changes);
  return [
    h("div", { class: "halves" }, reading(to, from), reading(from, to)),
    section(`${changeTally(changes)} from v${from} to v${to}`, changed && h("div", { class: "card" }, changed)),
    linesView("Text", lines),
    linesView("References and metadata", extras),
  ];
}

export function diffView({ subject, choice, choose, leaving }: Tab): Child[] {
  const { versions } = subject.overview;
  const pickers = [versionPicker("from", versions, choice.from), versionPicker("to", versions, choice.to)] as const;
  const content = panel(leaving);

  async function load(task: Task): Promise<Child[]> {
    const [from, to] = [Number(pickers[0].value), Number(pickers[1].value)];
    if (from === to) {
      const text = versions.length > 1 ? "Choose two versions." : "There is only one version.";
      return [h("p", { class: "muted" }, text)];
    }
    const sources = await Promise.all([subject.source(from), subject.source(to)]);
    return differenceView(await compute("diff", sources, task), from, to);
  }
  function picked(): void {
    choose({ from: Number(pickers[0].value), to: Number(pickers[1].value) });
    content.show(load);
  }
  for (const picker of pickers) picker.addEventListener("change", picked);
  const swap = button("Swap", () => {
    [pickers[0].value, pickers[1].value] = [pickers[1].value, pickers[0].value];
    picked();
  });
  content.show(load);
  const labels = [h("label", {}, "From ", pickers[0]), h("label", {}, "To ", pickers[1])];
  return [h("div", { class: "controls" }, labels, swap), content.element];
}
