import picocolors from "picocolors";
import type { Finding } from "../../compat/finding.js";
import type { FormatContext } from "../context.js";
import {
  adviceLines,
  checkedLine,
  inheritedHeading,
  inheritedLines,
  type Line,
  listed,
  passes,
  plainLine,
  verdictLine,
  worstLast,
} from "../summary.js";
import { visible } from "../terminal.js";
import { detailsOf, whereOf } from "../wording.js";
import { codeFrames } from "./code-frame.js";
import { groupRepeats, type RepeatGroup, describeRepeats, unnamedRest } from "./repeats.js";

/** Errors come last, next to the verdict, where a long output leaves the reader. No line starts with a user's text. */
export function formatText(findings: readonly Finding[], context: FormatContext): string {
  const { bold, dim, red, yellow, cyan, green } = picocolors.createColors(context.colour);
  const frameOf = codeFrames(context);

  const repeats = (group: RepeatGroup): string[] => [
    `  ${bold("repeated:")} ${describeRepeats(group)}`,
    ...group.named.map((other) => `    ${dim("also at")} ${visible(whereOf(other))}`),
    ...unnamedRest(group, group.named.length).map((rest) => `    ${rest}`),
  ];
  const block = (group: RepeatGroup): string[] => {
    const finding = group.first;
    const paint = { error: red, warning: yellow, note: cyan }[finding.severity];
    const where = whereOf(finding);
    return [
      bold(`${paint(`${finding.severity}[${finding.rule}]`)}: ${visible(finding.message)}`),
      ...(where ? [`  ${dim("at")} ${visible(where)}`] : []),
      ...frameOf(finding).map((row) => `  ${dim(row.gutter)} ${row.isCaret ? bold(paint(row.text)) : row.text}`),
      ...detailsOf(finding, context).map(([label, text]) => `  ${bold(`${label}:`)} ${visible(text)}`),
      ...(group.all.length > 1 ? repeats(group) : []),
    ];
  };
  const list = (heading: string, lines: readonly Line[]): string[] =>
    lines.length > 0 ? [bold(`${visible(heading)}:`), ...lines.map((line) => `  - ${visible(plainLine(line))}`)] : [];

  const verdict = bold((passes(findings) ? green : red)(verdictLine(findings)));
  // A file that is being imported belongs to no protocol yet.
  const hasTree = context.checked.protocols.length > 0 || context.checked.base !== undefined;
  const blocks = [
    list(inheritedHeading(findings, context), inheritedLines(findings, context)),
    ...groupRepeats(worstLast(listed(findings, context)), context).map(block),
    list("Rollout", adviceLines(context.advice)),
    [hasTree ? `${verdict} ${visible(checkedLine(context))}` : verdict],
  ];
  return blocks.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}
