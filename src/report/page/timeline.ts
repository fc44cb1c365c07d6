import { count } from "../terminal.js";
import { currentAddress, keepAddress, link, parameter } from "./address.js";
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

function links({ name: protocol, matrix }: PageProtocol, { version, valid, step }: PageVersion): HTMLElement {
  const isCompared = step && matrix.versions.includes(step.from);
  return h(
    "p",
    { class: "controls links" },
    valid && link({ protocol, view: "fields", version }, `Fields of v${version}`),
    isCompared && link({ protocol, reader: version, writer: step.from }, `Compare with v${step.from}`),
    link({ protocol, version }, `Link to v${version}`),
  );
}

function entry(protocol: PageProtocol, one: PageVersion, linked: number | undefined): HTMLElement {
  const { version, state, locked, commit, step, findings } = one;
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
    commit && h("p", { class: "advice muted" }, `This version came with commit ${commit.slice(0, 7)}.`),
    step && h("p", { class: "advice" }, h("b", {}, "Rollout: "), step.advice),
    step && h("p", { class: "advice muted" }, h("b", {}, "In use: "), step.inUse),
    step && changeList(step.changes),
    findingList(findings),
    !step && findings.length === 0 && h("p", { class: "muted" }, "There is no earlier version to compare it with."),
    links(protocol, one),
  );
  const details = h("details", {}, summary, body);
  const needsAttention = state !== "released" || findings.some(({ label }) => label === "error");
  details.open = version === linked || one === protocol.versions.at(-1) || needsAttention;
  summary.toggleAttribute("data-target", version === linked);
  // The click comes before the entry opens or closes.
  summary.addEventListener("click", () => {
    if (!details.open) keepAddress({ ...currentAddress(), version });
    else if (parameter("version") === String(version)) keepAddress({ ...currentAddress(), version: undefined });
  });
  return h("li", { class: state }, details);
}

/** `linked` is the version that the address names, if it names one. */
export function timeline(protocol: PageProtocol, linked: number | undefined): HTMLElement {
  const entries = protocol.versions.toReversed().map((version) => entry(protocol, version, linked));
  return section("Timeline", h("ol", { class: "timeline" }, entries));
}
