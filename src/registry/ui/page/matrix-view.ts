import { LEVELS } from "../../../compat/level.js";
import { MAX_COMPARED } from "../../../report/page/data.js";
import { type Child, h } from "../../../report/page/dom.js";
import { explorer } from "../../../report/page/explorer.js";
import { heatOf } from "../../../report/page/heat-map.js";
import { compute } from "./compute.js";
import { panel, type Task } from "./panel.js";
import type { Tab } from "./subject.js";

const ascending = (versions: readonly number[]): number[] => [...new Set(versions)].sort((a, b) => a - b);

async function load({ subject, choice: { from, to }, choose }: Tab, task: Task): Promise<Child[]> {
  const versions = ascending([...subject.versions, from, to]);
  if (versions.length < 2) return [h("p", { class: "muted" }, "There is only one version.")];
  // The address's pair stays in the matrix when it is soft-deleted, or no longer among the latest.
  const compared = ascending([...new Set([from, to, ...versions.toReversed()])].slice(0, MAX_COMPARED));
  const matrix = await compute("matrix", await subject.sources(compared, task), task);
  const isValid = (version: number): boolean =>
    !compared.includes(version) || heatOf(matrix, { reader: version, writer: version }) !== "invalid";
  const { level } = subject.overview;
  const comparisons = {
    level,
    reach: LEVELS[level],
    versions: versions.map((version) => ({ version, valid: isValid(version) })),
    matrix,
  };
  const added = ascending([from, to]).filter((one) => !subject.versions.slice(-MAX_COMPARED).includes(one));
  const why = (version: number): string => (subject.summary(version)!.deleted ? "deleted" : "older than the rest");
  return [
    ...added.map((one) => h("p", { class: "muted" }, `v${one} is ${why(one)}, and is here because it was chosen.`)),
    explorer(comparisons, { reader: to, writer: from }, ({ reader, writer }) => {
      choose({ from: writer, to: reader });
    }),
  ];
}

export function matrixView(tab: Tab): Child[] {
  const content = panel(tab.leaving);
  content.show((task) => load(tab, task));
  return [content.element];
}
