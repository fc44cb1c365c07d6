import { count } from "../terminal.js";
import type { PageChange, PageFinding } from "./data.js";
import { badge, h } from "./dom.js";

const SIGNS = { added: "+", removed: "−", changed: "~", doc: "¶" };

/** Lets a long path wrap before any of its steps. */
function pathOf(path: string): HTMLElement | false {
  return path !== "" && h("code", {}, ...path.split(/(?=[.<])/).map((step) => [h("wbr"), step]));
}

export function findingList(findings: readonly PageFinding[]): HTMLElement | false {
  const item = ({ label, rule, path, message, details }: PageFinding): HTMLElement =>
    h(
      "li",
      { class: label },
      h("div", {}, badge(label), " ", h("span", { class: "muted" }, rule)),
      pathOf(path),
      h("p", {}, message),
      details.map(([name, text]) => h("p", { class: "muted" }, h("b", {}, `${name}: `), text)),
    );
  return findings.length > 0 && h("ul", { class: "findings" }, findings.map(item));
}

/** `3 changes and 1 doc edit` */
export function changeTally(changes: readonly PageChange[]): string {
  const docs = changes.filter(({ kind }) => kind === "doc").length;
  const parts = [docs < changes.length && count(changes.length - docs, "change"), docs > 0 && count(docs, "doc edit")];
  return parts.filter(Boolean).join(" and ") || "No changes";
}

export function changeList(changes: readonly PageChange[]): HTMLElement | false {
  const item = ({ kind, path, text }: PageChange): HTMLElement =>
    h(
      "li",
      {},
      h("span", { class: `sign ${kind}`, role: "img", "aria-label": kind }, SIGNS[kind]),
      h("div", {}, pathOf(path), h("p", { class: "muted" }, text)),
    );
  const docsLast = changes.toSorted((a, b) => Number(a.kind === "doc") - Number(b.kind === "doc"));
  return changes.length > 0 && h("ul", { class: "changes" }, docsLast.map(item));
}
