import { HEAT, type Heat, MANY_BREAKS, type Matrix, type Pair, SOME_BREAKS } from "./data.js";
import { h } from "./dom.js";

const MEANINGS: Readonly<Record<Heat, string>> = {
  reads: "Reads",
  hazard: "Reads, with a hazard",
  break: "1 break",
  breaks: `${SOME_BREAKS} to ${MANY_BREAKS - 1} breaks`,
  broken: `${MANY_BREAKS} or more breaks`,
  same: "Same version",
  invalid: "Invalid schema",
};
const HEATS = new Map(Object.entries(HEAT).map(([heat, character]) => [character as string, heat as Heat]));

/** Up to this many versions, a cell has room for a sign and every version for a label. */
export const MAX_LABELLED = 20;

export function heatOf({ versions, heat }: Matrix, { reader, writer }: Pair): Heat {
  return HEATS.get(heat[versions.indexOf(reader)]![versions.indexOf(writer)]!)!;
}

export function legend(): HTMLElement {
  const entry = ([heat, meaning]: [string, string]): HTMLElement =>
    h("li", {}, h("span", { class: `cell ${heat}`, "aria-hidden": "true" }), meaning);
  return h("ul", { class: "legend roomy", "aria-label": "Legend" }, Object.entries(MEANINGS).map(entry));
}

function stepFor(key: string, size: number): [rows: number, columns: number] | undefined {
  const steps: Record<string, [number, number]> = {
    ArrowUp: [-1, 0],
    ArrowDown: [1, 0],
    ArrowLeft: [0, -1],
    ArrowRight: [0, 1],
    PageUp: [-10, 0],
    PageDown: [10, 0],
    Home: [0, -size],
    End: [0, size],
  };
  return steps[key];
}

export interface HeatMap {
  readonly element: HTMLElement;
  mark(pair: Pair): void;
}

/** Draws a row for each reader and a column for each writer, in the order of `shown`. */
export function heatMap(matrix: Matrix, shown: readonly number[], choose: (pair: Pair) => void): HeatMap {
  const size = shown.length;
  const labelEvery = Math.ceil(size / MAX_LABELLED);
  const label = (role: string, version: number, index: number): HTMLElement =>
    h("div", { role, "aria-label": `v${version}` }, index % labelEvery === 0 && h("span", {}, String(version)));
  const cell = (reader: number, writer: number): HTMLElement => {
    const heat = heatOf(matrix, { reader, writer });
    return h("div", {
      role: "gridcell",
      class: `cell ${heat}`,
      title: `v${reader} reading v${writer}: ${MEANINGS[heat]}`,
    });
  };
  const cells = shown.map((reader) => shown.map((writer) => cell(reader, writer)));
  const columns = shown.map((writer, index) => label("columnheader", writer, index));
  const grid = h(
    "div",
    {
      role: "grid",
      tabindex: "0",
      "aria-label": "Readers by writers",
      class: size <= MAX_LABELLED ? "roomy" : "dense",
    },
    h("div", { role: "row" }, h("div", { role: "columnheader", class: "corner", "aria-label": "Reader" }), columns),
    shown.map((reader, row) => h("div", { role: "row" }, label("rowheader", reader, row), cells[row])),
  );
  grid.style.setProperty("--versions", String(size));

  let [row, column] = [0, 0];
  let marked: HTMLElement | undefined;
  const chooseAt = (toRow: number, toColumn: number): void => {
    const version = (index: number): number => shown[Math.max(0, Math.min(size - 1, index))]!;
    choose({ reader: version(toRow), writer: version(toColumn) });
  };
  grid.addEventListener("click", ({ target }) => {
    const index = cells.flat().indexOf(target as HTMLElement);
    if (index >= 0) chooseAt(Math.floor(index / size), index % size);
  });
  grid.addEventListener("keydown", (event) => {
    const step = stepFor(event.key, size);
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    chooseAt(row + step[0], column + step[1]);
    marked?.scrollIntoView({ block: "nearest", inline: "nearest" });
  });

  const scroller = h("div", { class: "map" }, grid);
  /** Scrolls a map that is wider than its card sideways, without moving the page. */
  const scrollToMarked = (): void => {
    if (!marked) return;
    const [box, frame] = [marked.getBoundingClientRect(), scroller.getBoundingClientRect()];
    if (box.left < frame.left || box.right > frame.right)
      scroller.scrollLeft += box.left - frame.left - frame.width / 2;
  };

  return {
    element: h(
      "div",
      { class: "axes" },
      h("div", { class: "writers" }, "Writer"),
      h("div", { class: "readers" }, "Reader"),
      scroller,
    ),
    mark({ reader, writer }) {
      marked?.removeAttribute("aria-selected");
      marked?.removeAttribute("id");
      [row, column] = [shown.indexOf(reader), shown.indexOf(writer)];
      marked = cells[row]?.[column];
      marked?.setAttribute("aria-selected", "true");
      marked?.setAttribute("id", `cell-${reader}-${writer}`);
      grid.setAttribute("aria-activedescendant", marked?.id ?? "");
      // The first cell is marked before the map is in the document.
      requestAnimationFrame(scrollToMarked);
    },
  };
}
