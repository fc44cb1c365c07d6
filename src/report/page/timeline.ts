import { count } from "../terminal.js";
import type { PageProtocol, PageVersion } from "./data.js";
import { badge, h, section } from "./dom.js";
import { changeList, changeTally, findingList } from "./lists.js";

const LABELS = ["error", "warning", "note", "waived", "inherited"] as const;
const PATHS_NAMED = 3;

function headline({ valid, step }: PageVersion): string {
  if (!valid) return "Invalid schema";
  if (!step) return "First version";
  const paths = step.changes.flatMap(({ kind, path }) => (kind === "doc" ? [] : path));
  const names = [...new Set(paths.flatMap((path) => path.match(/\w+/g)?.at(-1) ?? []))];
  const named = names.slice(0, PATHS_NAMED).join(", ") + (names.length > PATHS_NAMED ? ", …" : "");
  return changeTally(step.changes) + (named && `: ${named}`);
}

function entry(one: PageVersion, isNewest: boolean): HTMLElement {
  const { version, state, locked, step, findings } = one;
  const tally = LABELS.map((label) => {
    const amount = findings.filter((finding) => finding.label === label).length;
    return amount > 0 && badge(label, label.endsWith("ed") ? `${amount} ${label}` : count(amount, label));
  });
  const summary = h(
    "summary",
    {},
    h("b", { class: "number" }, `v${version}`),
    h("span", { class: "states" }, badge(state), locked && badge("locked")),
    h("span", { class: "headline" }, headline(one)),
    h("span", { class: "tally" }, tally),
  );
  const body = h(
    "div",
    { class: "step" },
    step && h("p", { class: "advice" }, h("b", {}, "Rollout: "), step.advice),
    step && changeList(step.changes),
    findingList(findings),
    !step && findings.length === 0 && h("p", { class: "muted" }, "There is no earlier version to compare it with."),
  );
  const details = h("details", {}, summary, body);
  details.open = isNewest || state !== "released" || findings.some(({ label }) => label === "error");
  return h("li", { class: state }, details);
}

export function timeline({ versions }: PageProtocol): HTMLElement {
  const entries = versions.toReversed().map((version, index) => entry(version, index === 0));
  return section("Timeline", h("ol", { class: "timeline" }, entries));
}
