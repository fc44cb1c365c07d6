import type { Finding } from "../../compat/finding.js";
import type { FormatContext } from "../context.js";
import {
  adviceLines,
  checkedLine,
  inheritedLines,
  inheritedTitle,
  type Line,
  listed,
  tally,
  verdictLine,
  worstFirst,
} from "../summary.js";
import { count } from "../terminal.js";
import { detailsOf, placeOf, subjectOf } from "../wording.js";
import { codeFrames } from "./code-frame.js";
import { changeBlocks } from "./markdown-changes.js";
import { code, codeBlock, prose, sizeOf, printWithin } from "./markdown-text.js";
import { groupRepeats, type RepeatGroup, describeRepeats, unnamedRest } from "./repeats.js";

/** GitHub takes 65,536 characters. Counted in bytes, a report stays below that however it counts them. */
const BUDGET = 65_000;
/** The findings take no more than this, so that the changes always have some room. */
const FINDINGS_BUDGET = 40_000;
const LIST_BUDGET = 4_000;
/** The other places of a repeated finding always get this much. */
const PLACES_BUDGET = 1_000;

/** Lets a CI job find its earlier comment and replace it. */
const MARKER = "<!-- avrolve -->";

function leftOut(what: string): string {
  return `_Left out for size: ${what}. Run \`avrolve check\` to see everything._`;
}

function list(heading: string, lines: readonly Line[]): string[] {
  if (lines.length === 0) return [];
  // The name is a code span, so that a user's text cannot start a Markdown block.
  const items = printWithin(LIST_BUDGET, lines, ({ owner, text }) => `- ${code(owner)}: ${prose(text)}`);
  const rest = lines.length - items.length;
  return [`### ${prose(heading)}`, items.join("\n"), ...(rest > 0 ? [leftOut(count(rest, "line"))] : [])];
}

function whereOf(finding: Finding): string {
  return [subjectOf(finding), placeOf(finding)].filter(Boolean).map(code).join(" in ");
}

function repeatLines(group: RepeatGroup, room: number): string[] {
  const places = printWithin(room, group.named, (other) => `  - also at ${whereOf(other)}`);
  return [
    `- **repeated:** ${describeRepeats(group)}`,
    ...places,
    ...unnamedRest(group, places.length).map((rest) => `  - ${rest}`),
  ];
}

function findingBlocks(findings: readonly Finding[], context: FormatContext): string[] {
  const frameOf = codeFrames(context);
  const block = (group: RepeatGroup, room = PLACES_BUDGET): string => {
    const finding = group.first;
    const where = whereOf(finding);
    const frame = finding.severity === "error" ? frameOf(finding).map((row) => `${row.gutter} ${row.text}`) : [];
    const bullets = [
      ...(where ? [`- **at:** ${where}`] : []),
      ...detailsOf(finding, context).map(
        ([label, text]) => `- **${label}:** ${(label === "witness" ? code : prose)(text)}`,
      ),
      ...(group.all.length > 1 ? repeatLines(group, room) : []),
    ];
    const heading = `**${finding.severity}** ${code(finding.rule)}: ${prose(finding.message)}`;
    return [heading, bullets.join("\n"), frame.length > 0 ? codeBlock(frame.join("\n")) : ""]
      .filter(Boolean)
      .join("\n\n");
  };
  const groups = groupRepeats(worstFirst(listed(findings, context)), context);
  const blocks = printWithin(FINDINGS_BUDGET, groups, (group) => block(group));
  const rest = groups.slice(blocks.length).flatMap(({ all }) => all);
  if (rest.length > 0) return [...blocks, leftOut(tally(rest))];

  // Every cause is shown, so the room that is left goes to more places, for the worst first.
  let spare = blocks.reduce((left, text) => left - sizeOf(text), FINDINGS_BUDGET);
  return groups.map((group, index) => {
    const [short, long] = [blocks[index]!, group.named.length > 0 ? block(group, PLACES_BUDGET + spare) : undefined];
    if (long === undefined || spare <= 0) return short;
    spare -= sizeOf(long) - sizeOf(short);
    return long;
  });
}

/** Prints the findings as a comment for a pull request. */
export function formatMarkdown(findings: readonly Finding[], context: FormatContext): string {
  const head = [
    MARKER,
    `## avrolve: ${verdictLine(findings)}`,
    prose(checkedLine(context)),
    ...findingBlocks(findings, context),
  ];
  const tail = [
    ...list("Rollout", adviceLines(context.advice)),
    ...list(inheritedTitle(findings, context), inheritedLines(findings, context)),
  ];
  const room = [...head, ...tail].reduce((left, block) => left - sizeOf(block), BUDGET);
  return [...head, ...changeBlocks(context.changes ?? [], room), ...tail].join("\n\n");
}
