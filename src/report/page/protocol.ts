// The two views of a protocol: its evolution, with the map and the timeline, and the reference of its fields.
import { versionRanges } from "../../schema/versions.js";
import { count, visible } from "../terminal.js";
import { currentAddress, keepAddress, link, parameter, tabLink } from "./address.js";
import type { PageProtocol } from "./data.js";
import { type Child, failure, h, versionPicker } from "./dom.js";
import { explorer } from "./explorer.js";
import { findingList } from "./lists.js";
import { facts, status } from "./overview.js";
import type { VersionTypes } from "./reference/catalog.js";
import { historyOf } from "./reference/history.js";
import { referenceView } from "./reference/view.js";
import { timeline } from "./timeline.js";

const ERRORS_ON_TOP = 2;

/** Says what the address asks for that the report lacks. A view must never show something else in its place. */
function problemWithAddress({ name, versions, matrix }: PageProtocol): string | undefined {
  const [view, version, reader, writer] = ["view", "version", "reader", "writer"].map(parameter);
  if (view !== undefined && view !== "fields") return `A protocol has no view named ${visible(view)}.`;
  const numbers = versions.map((one) => one.version);
  const absent = [version, reader, writer].find((text) => text !== undefined && !numbers.map(String).includes(text));
  if (absent !== undefined) {
    if (/^v\d/i.test(absent))
      return `A link gives a version by its number alone, such as 3, and not as ${visible(absent)}.`;
    const known = versionRanges(new Set(numbers), withGaps(numbers));
    return `${name} has no version ${visible(absent)} in this report, which has ${known}.`;
  }
  if (reader === undefined && writer === undefined) return undefined;
  if (reader === undefined || writer === undefined) return "A link to a pair needs both a reader and a writer.";
  if (versions.length === 1) return `${name} has only one version, so it has no pairs.`;
  const old = [reader, writer].find((text) => !matrix.versions.includes(Number(text)));
  return old && `The report compares only the latest ${matrix.versions.length} versions, and v${old} is older.`;
}

/** Puts a missing number into each gap, so that a range never spans a version that does not exist. */
function withGaps(numbers: readonly number[]): number[] {
  return numbers.flatMap((number, index) => (numbers[index + 1] === number + 1 ? number : [number, number + 1]));
}

function askedNumber(key: string): number | undefined {
  const text = parameter(key);
  return text === undefined ? undefined : Number(text);
}

/** Shows the newest errors, which would otherwise lie unseen below the map. */
function firstErrors({ name, versions }: PageProtocol): Child {
  const errors = versions
    .toReversed()
    .flatMap(({ version, findings }) => findings.flatMap((one) => (one.label === "error" ? { ...one, version } : [])));
  if (errors.length === 0) return false;
  const rest = errors.length - ERRORS_ON_TOP;
  const { version } = errors[ERRORS_ON_TOP] ?? errors[0]!;
  const more = h(
    "p",
    { class: "muted more" },
    rest > 0 ? `For ${count(rest, "more error")}, start at ` : "See also ",
    link({ protocol: name, version }, `v${version} in the timeline`),
    ".",
  );
  return h("div", { class: "first-errors" }, findingList(errors.slice(0, ERRORS_ON_TOP)), more);
}

function evolutionView(protocol: PageProtocol): Child[] {
  const { name, ok, tally, findings, versions, matrix } = protocol;
  const [version, reader, writer] = ["version", "reader", "writer"].map(askedNumber);
  const pair = { reader: reader ?? matrix.versions.at(-1)!, writer: writer ?? matrix.versions.at(-2)! };
  const pairs =
    versions.length > 1 &&
    explorer(protocol, pair, (chosen) => {
      keepAddress({ protocol: name, ...chosen });
    });
  if (pairs && reader !== undefined && version === undefined) {
    pairs.tabIndex = -1;
    pairs.toggleAttribute("data-target");
  }
  return [status(ok, tally), findingList(findings), firstErrors(protocol), pairs, timeline(protocol, version)];
}

function fieldsView({ name, versions, current }: PageProtocol, valid: readonly VersionTypes[]): Child[] {
  const history = historyOf(valid);
  const picker = versionPicker("version", versions, askedNumber("version") ?? current);
  picker.ariaLabel = "Version";
  const [step, content] = [h("span", { class: "links" }), h("div")];
  function show(): void {
    const version = Number(picker.value);
    // The address always names the version, so a copied link shows the same one in a later report.
    keepAddress({ ...currentAddress(), view: "fields", version });
    const types = valid.find((one) => one.version === version);
    const reference = types && referenceView(types, { protocol: name, view: "fields", version });
    reference?.showHistory(history);
    const toTimeline = link({ protocol: name, version }, reference ? `What changed in v${version}` : "See its errors");
    content.replaceChildren(reference?.element ?? failure(`v${version} is invalid, so it has no fields to show.`));
    step.replaceChildren(toTimeline);
  }
  picker.addEventListener("change", show);
  show();
  return [h("div", { class: "controls" }, h("label", {}, "Version ", picker), step), content];
}

/** `types` gives the protocol's valid versions. It is called only for the view that needs them. */
export function protocolView(protocol: PageProtocol, types: () => readonly VersionTypes[]): Child[] {
  const { name } = protocol;
  const problem = problemWithAddress(protocol);
  const isFields = ["view", "type", "field", "search"].some((key) => parameter(key) !== undefined);
  const tabs = h(
    "nav",
    { class: "tabs", "aria-label": "Views of the protocol" },
    tabLink({ protocol: name }, !problem && !isFields, "Evolution"),
    tabLink({ protocol: name, view: "fields" }, !problem && isFields, "Fields"),
  );
  const head = [h("h1", {}, name), facts(protocol), tabs];
  if (problem) return [...head, failure(problem), link({ protocol: name }, `Show what the report has of ${name}`)];
  return [...head, ...(isFields ? fieldsView(protocol, types()) : evolutionView(protocol))];
}
