import type { Comparisons, Pair } from "./data.js";
import { button, h, section, versionPicker } from "./dom.js";
import { heatMap, legend, MAX_LABELLED } from "./heat-map.js";
import { pairView } from "./pair.js";

/** Shows the map beside the details of its chosen cell. Both versions of `initial` must be in the matrix. */
export function explorer(comparisons: Comparisons, initial: Pair, onChoose: (pair: Pair) => void): HTMLElement {
  const { matrix } = comparisons;
  const newestFirst = matrix.versions.toReversed();
  const isLarge = newestFirst.length > MAX_LABELLED;
  let pair = initial;
  let map = heatMap(matrix, newestFirst, choose);
  const [readers, writers] = [picker("reader"), picker("writer")];
  const verdict = h("div", { "aria-live": "polite" });
  const detail = h("div", { class: "detail", role: "group", "aria-label": "Findings and changes", tabindex: "0" });

  function show(): void {
    const view = pairView(comparisons, pair);
    map.mark(pair);
    readers.value = String(pair.reader);
    writers.value = String(pair.writer);
    verdict.replaceChildren(view.verdict);
    detail.replaceChildren(h("div", {}, view.details));
    detail.scrollTop = 0;
  }

  function choose(chosen: Pair): void {
    pair = chosen;
    show();
    onChoose(pair);
  }

  function picker(role: keyof Pair): HTMLSelectElement {
    const versions = matrix.versions.map((version) => ({ version }));
    const select = versionPicker(role, versions, pair[role]);
    select.addEventListener("change", () => {
      choose({ ...pair, [role]: Number(select.value) });
    });
    return select;
  }

  const zoom = h("input", { type: "checkbox" });
  zoom.addEventListener("change", () => {
    const { element } = map;
    map = heatMap(matrix, zoom.checked ? newestFirst.slice(0, MAX_LABELLED) : newestFirst, choose);
    element.replaceWith(map.element);
    map.mark(pair);
  });
  const swap = button("Swap", () => {
    choose({ reader: pair.writer, writer: pair.reader });
  });

  show();
  const isCut = newestFirst.length < comparisons.versions.length;
  const controls = h(
    "div",
    { class: "controls" },
    h("label", {}, "Reader ", readers),
    h("label", {}, "Writer ", writers),
    swap,
  );
  const caption = h(
    "div",
    { class: "controls muted" },
    isCut && h("span", {}, `These are the latest ${newestFirst.length} versions.`),
    h("span", { class: "hint" }, "Click a cell, or use the arrow keys."),
    isLarge && h("label", { class: "hint" }, zoom, ` Latest ${MAX_LABELLED} only`),
  );
  const chosen = { class: "card pair", role: "region", "aria-label": "The chosen pair" };
  const columns = h(
    "div",
    { class: isLarge ? "explorer wide" : "explorer" },
    h("div", { class: "card map-card" }, caption, map.element, legend()),
    h("div", chosen, h("header", {}, controls, verdict), detail),
  );
  return section("Who reads whom", columns);
}
