import { altersMeaning, type Change } from "../../compat/diff.js";
import { groupBy } from "../../schema/groups.js";
import type { ProtocolChanges } from "../../tree/gate/changes.js";
import { namesOf } from "../summary.js";
import { count } from "../terminal.js";
import { code, prose, sizeOf, printWithin } from "./markdown-text.js";

/** The room for the heading, and for the line that says what was left out. */
const FRAME = 200;
const REST_LINE = 80;

/** One list of changes, with every protocol that has just those. */
interface Section {
  readonly heading: string;
  readonly changes: readonly Change[];
  readonly protocols: number;
}

function outcomeOf({ status, from, to, changes }: ProtocolChanges): string {
  if (status === "added") return `new${to === undefined ? "" : ` in ${to}`}`;
  if (status === "removed") return `removed${from === undefined ? "" : ` since ${from}`}`;
  const sides = (from === undefined ? "" : ` from ${from}`) + (to === undefined ? "" : ` to ${to}`);
  return (changes.length === 0 ? "no change" : count(changes.length, "change")) + sides;
}

/** Files that each define one type for themselves have the same changes, which are listed once. */
function sectionsOf(all: readonly ProtocolChanges[]): Section[] {
  const keyOf = (one: ProtocolChanges, index: number): string =>
    one.changes.length === 0 ? String(index) : JSON.stringify([outcomeOf(one), one.reaches, one.changes.map(lineOf)]);
  const groups = groupBy([...all.entries()], ([index, one]) => keyOf(one, index));
  return Array.from(groups.values(), (same) => {
    const [, first] = same[0]!;
    const { reaches = [], changes } = first;
    const names = code(namesOf(same.map(([, { protocol }]) => protocol)));
    const reach = reaches.length > 0 ? ` It reaches ${code(namesOf(reaches))}.` : "";
    return { heading: `${names}: ${prose(outcomeOf(first))}.${reach}`, changes, protocols: same.length };
  });
}

function lineOf({ path, description }: Change): string {
  // The path is a code span, so that a user's text cannot start a Markdown block.
  return `- ${code(path || "(root)")}: ${prose(description)}`;
}

const rankOf = (change: Change): number => (altersMeaning(change) ? 0 : change.kind === "doc" ? 2 : 1);

/** Lists the changes in the schema's order. If they do not fit, doc edits are left out first, and then attributes. */
function listOf(changes: readonly Change[], budget: number): string {
  const ranked = changes.toSorted((a, b) => rankOf(a) - rankOf(b));
  const shown = new Set(ranked.slice(0, printWithin(budget, ranked, lineOf).length));
  const rest = changes.length - shown.size;
  const lines = changes.filter((change) => shown.has(change)).map(lineOf);
  return [...lines, ...(rest > 0 ? [`- _Left out for size: ${count(rest, "change")}._`] : [])].join("\n");
}

/** Prints the changes in at most `budget` bytes. Every protocol is named before any gets room for its fields. */
export function changeBlocks(all: readonly ProtocolChanges[], budget: number): string[] {
  if (all.length === 0) return [];
  const sections = sectionsOf(all);
  const headingRoom = ({ heading, changes }: Section): string =>
    heading + " ".repeat(changes.length > 0 ? REST_LINE : 0);
  const headings = printWithin(budget - FRAME, sections, headingRoom);
  const shown = sections.slice(0, headings.length);
  let room = headings.reduce((left, heading) => left - sizeOf(heading), budget - FRAME);

  // The shortest lists go first, and what they leave of their share goes to the longer ones.
  const lists = new Map<Section, string>();
  const needs = new Map(
    shown.map((one) => [one, one.changes.reduce((sum, change) => sum + sizeOf(lineOf(change)), 0)]),
  );
  for (const [section, need] of [...needs].sort(([, a], [, b]) => a - b)) {
    const share = Math.min(need, Math.floor(room / (shown.length - lists.size)));
    lists.set(section, listOf(section.changes, share));
    room -= share;
  }
  const rest = sections.slice(shown.length).reduce((sum, { protocols }) => sum + protocols, 0);
  return [
    "### Changes",
    ...shown.flatMap((section) => [section.heading, lists.get(section)!]).filter(Boolean),
    ...(rest > 0 ? [`_Left out for size: the changes of ${count(rest, "more protocol")}._`] : []),
  ];
}
