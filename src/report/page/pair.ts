import { count } from "../terminal.js";
import type { Comparisons, Heat, Matrix, PageFinding, Pair } from "./data.js";
import { type Child, h } from "./dom.js";
import { heatOf } from "./heat-map.js";
import { changeList, changeTally, findingList } from "./lists.js";
import { listAt } from "./shared-lists.js";

function cellAt({ versions }: Matrix, { reader, writer }: Pair): number {
  return versions.indexOf(reader) * versions.length + versions.indexOf(writer);
}

/** Says whether the compatibility level requires this pair to work. */
function requirement({ level, reach, versions }: Comparisons, { reader, writer }: Pair): string {
  const valid = versions.flatMap(({ version, valid }) => (valid ? version : []));
  const distance = valid.indexOf(reader) - valid.indexOf(writer);
  const isDemanded = Math.abs(distance) <= (distance > 0 ? reach.backward : reach.forward);
  const direction = distance > 0 ? "New code, old data" : "Old code, new data";
  return `${direction}. ${level} ${isDemanded ? "demands" : "does not demand"} that this works.`;
}

/** Shows a sentence after the sign that its cell has in the map. */
export function verdict(heat: Heat, text: string): HTMLElement {
  return h("h3", { class: "verdict roomy" }, h("span", { class: `cell ${heat}`, "aria-hidden": "true" }), text);
}

/** Shows whether one valid version reads another, and the findings under their headings. */
export function readingView(matrix: Matrix, pair: Pair): { verdict: HTMLElement; findings: Child[] } {
  const { reader, writer } = pair;
  const findings = listAt(matrix.findings, cellAt(matrix, pair));
  const breaks = findings.filter(({ label }) => label === "break");
  const hazards = findings.filter(({ label }) => label !== "break");
  const titled = (list: readonly PageFinding[], noun: string): Child[] =>
    list.length > 0 ? [h("h4", {}, count(list.length, noun)), findingList(list)] : [];
  const text =
    breaks.length > 0 ? `v${reader} cannot read all that v${writer} writes` : `v${reader} reads what v${writer} writes`;
  return {
    verdict: verdict(heatOf(matrix, pair), text),
    findings: [...titled(breaks, "break"), ...titled(hazards, "hazard")],
  };
}

/** Shows the verdict on one cell. The details are its findings and its diff. */
export function pairView(comparisons: Comparisons, pair: Pair): { verdict: HTMLElement; details: Child[] } {
  const { matrix } = comparisons;
  const { reader, writer } = pair;
  const heat = heatOf(matrix, pair);
  if (heat === "same") return { verdict: verdict(heat, `v${reader} reads its own data`), details: [] };
  if (heat === "invalid") {
    const details = [h("p", {}, `For v${reader} reading v${writer}, see the errors under the invalid version.`)];
    return { verdict: verdict(heat, "An invalid schema cannot be compared"), details };
  }

  const [older, newer] = [Math.min(reader, writer), Math.max(reader, writer)];
  const reading = readingView(matrix, pair);
  const changes = listAt(matrix.changes, cellAt(matrix, { reader: newer, writer: older }));
  const details = [
    h("p", { class: "muted" }, requirement(comparisons, pair)),
    reading.findings.length > 0 &&
      h("p", { class: "muted" }, `The diff follows the findings: ${changeTally(changes).toLowerCase()}.`),
    ...reading.findings,
    h("h4", {}, `${changeTally(changes)} from v${older} to v${newer}`),
    changeList(changes),
  ];
  return { verdict: reading.verdict, details };
}
