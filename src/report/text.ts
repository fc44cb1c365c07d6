import picocolors from "picocolors";
import type { Finding } from "../compat/finding.js";
import { codeFrames } from "./code-frame.js";
import type { FormatContext } from "./context.js";
import { checkedLine, INHERITED_HEADING, inheritedLines, listed, passes, verdictLine, worstLast } from "./summary.js";
import { visible } from "./terminal.js";
import { adviceLine, detailsOf, placeOf, subjectOf } from "./wording.js";

/** Errors come last, next to the verdict, where a long output leaves the reader. No line starts with a user's text. */
export function formatText(findings: readonly Finding[], context: FormatContext): string {
  const { bold, dim, red, yellow, cyan, green } = picocolors.createColors(context.colour);
  const frameOf = codeFrames(context);

  const block = (finding: Finding): string[] => {
    const paint = { error: red, warning: yellow, note: cyan }[finding.severity];
    const [place, subject] = [placeOf(finding), subjectOf(finding)];
    const where = place && subject ? `${place} (${subject})` : place || subject;
    return [
      bold(`${paint(`${finding.severity}[${finding.rule}]`)}: ${visible(finding.message)}`),
      ...(where ? [`  ${dim("at")} ${visible(where)}`] : []),
      ...frameOf(finding).map((row) => `  ${dim(row.gutter)} ${row.isCaret ? bold(paint(row.text)) : row.text}`),
      ...detailsOf(finding, context).map(([label, text]) => `  ${bold(`${label}:`)} ${visible(text)}`),
    ];
  };
  const list = (heading: string, lines: readonly string[]): string[] =>
    lines.length > 0 ? [bold(`${heading}:`), ...lines.map((line) => `  - ${visible(line)}`)] : [];

  const verdict = bold((passes(findings) ? green : red)(verdictLine(findings)));
  // A file that is being imported belongs to no protocol yet.
  const hasTree = context.checked.protocols.length > 0 || context.checked.base !== undefined;
  const blocks = [
    list(INHERITED_HEADING, inheritedLines(findings, context)),
    ...worstLast(listed(findings, context)).map(block),
    list("Rollout", context.advice.map(adviceLine)),
    [hasTree ? `${verdict} ${visible(checkedLine(context))}` : verdict],
  ];
  return blocks.flatMap((lines) => (lines.length > 0 ? lines.join("\n") : [])).join("\n\n");
}
