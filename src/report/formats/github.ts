import type { Finding } from "../../compat/finding.js";
import type { FormatContext } from "../context.js";
import {
  adviceLines,
  checkedLine,
  inheritedHeading,
  inheritedLines,
  listed,
  plainLine,
  verdictLine,
  worstFirst,
} from "../summary.js";
import { visible } from "../terminal.js";
import { linesOf, whereOf } from "../wording.js";
import { groupRepeats, type RepeatGroup, describeRepeats, unnamedRest } from "./repeats.js";

type Properties = Readonly<Record<string, string | number | undefined>>;

function command(name: string, properties: Properties, lines: readonly string[]): string {
  const pairs = Object.entries(properties).flatMap(([key, value]) =>
    value === undefined ? [] : `${key}=${visible(String(value)).replace(/[%:,]/g, encodeURIComponent)}`,
  );
  return `::${name} ${pairs.join(",")}::${lines.map((line) => visible(line).replaceAll("%", "%25")).join("%0A")}`;
}

/** Prints workflow commands. GitHub shows only the first few annotations of a step, so the worst come first. */
export function formatGithub(findings: readonly Finding[], context: FormatContext): string {
  const annotation = (finding: Finding, more: readonly string[] = []): string => {
    const { severity, file, line, column, rule } = finding;
    const properties = { file, line, col: column, title: rule };
    return command(severity === "note" ? "notice" : severity, properties, [...linesOf(finding, context), ...more]);
  };
  // A small group gets an annotation for each finding. A large one gets just one, or it would crowd out the others.
  const annotations = (group: RepeatGroup): string[] => {
    const rest = unnamedRest(group, group.named.length);
    if (rest.length === 0) return group.all.map((finding) => annotation(finding));
    const places = group.named.map((other) => `also at ${whereOf(other)}`);
    return [annotation(group.first, [`repeated: ${describeRepeats(group)}`, ...places, ...rest])];
  };
  const inherited = inheritedLines(findings, context).map((line) => `  - ${visible(plainLine(line))}`);
  const advice = adviceLines(context.advice).map(plainLine);
  return [
    ...(advice.length > 0 ? [command("notice", { title: "Rollout" }, advice)] : []),
    ...groupRepeats(worstFirst(listed(findings, context)), context).flatMap(annotations),
    // Plain lines reach the log alone, so history does not annotate every pull request.
    ...(inherited.length > 0 ? [`${visible(inheritedHeading(findings, context))}:`, ...inherited] : []),
    `${verdictLine(findings)} ${visible(checkedLine(context))}`,
  ].join("\n");
}
