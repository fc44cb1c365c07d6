import type { Finding } from "../../compat/finding.js";
import { groupBy } from "../../schema/groups.js";
import type { FormatContext } from "../context.js";
import { adviceLines, inheritedLines, listed, passes, plainLine, worstFirst } from "../summary.js";
import { visible } from "../terminal.js";
import { linesOf, placeOf, subjectOf } from "../wording.js";

type Attributes = Readonly<Record<string, string | number | undefined>>;

function escape(text: string): string {
  return visible(text).replace(/[&<>"]|:(?=:)/g, (character) => `&#${character.charCodeAt(0)};`);
}

function element(name: string, attributes: Attributes, content: string): string {
  const pairs = Object.entries(attributes).map(([key, value]) =>
    value === undefined ? "" : ` ${key}="${escape(String(value))}"`,
  );
  return `<${name}${pairs.join("")}>${content}</${name}>`;
}

const textOf = (lines: readonly string[]): string => lines.map(escape).join("\n");
const childrenOf = (elements: readonly string[]): string => `\n${elements.join("\n")}\n`;
const failuresIn = (findings: readonly Finding[]): number => findings.filter((one) => one.severity === "error").length;

function casesOf(protocol: string, findings: readonly Finding[], context: FormatContext): string[] {
  const taken = new Map<string, number>();
  const cases = worstFirst(listed(findings, context)).map((finding) => {
    const { severity, rule, message, file } = finding;
    // Viewers show one test of each name.
    const name = [`${severity}[${rule}]`, subjectOf(finding)].join(" ").trim();
    const occurrence = (taken.get(name) ?? 0) + 1;
    taken.set(name, occurrence);
    const text = textOf([...linesOf(finding, context), ...(file === undefined ? [] : [`at ${placeOf(finding)}`])]);
    const body =
      severity === "error" ? element("failure", { message, type: rule }, text) : element("system-out", {}, text);
    return element(
      "testcase",
      { classname: protocol, name: occurrence > 1 ? `${name} (${occurrence})` : name, file },
      body,
    );
  });
  if (!passes(findings)) return cases;
  const advice = adviceLines(context.advice.filter((one) => one.protocol === protocol)).map(plainLine);
  const notes = [...inheritedLines(findings, context).map((line) => `Inherited by ${plainLine(line)}`), ...advice];
  const output = notes.length > 0 ? element("system-out", {}, textOf(notes)) : "";
  return [element("testcase", { classname: protocol, name: "has no errors" }, output), ...cases];
}

/** Prints a suite for each protocol, and a test for each finding, which fails if that is an error. */
export function formatJunit(findings: readonly Finding[], context: FormatContext): string {
  // This suite holds the findings that belong to no protocol.
  const general = context.checked.versions === undefined ? "(files)" : "(tree)";
  const byProtocol = groupBy(findings, ({ protocol }) => protocol ?? general);
  const names = new Set([...context.checked.protocols, ...byProtocol.keys()]);
  let tests = 0;
  const suites = Array.from(names.size > 0 ? names : [general], (name) => {
    const own = byProtocol.get(name) ?? [];
    const cases = casesOf(name, own, context);
    tests += cases.length;
    return element("testsuite", { name, tests: cases.length, failures: failuresIn(own), errors: 0 }, childrenOf(cases));
  });
  const totals = { name: "avrolve", tests, failures: failuresIn(findings), errors: 0 };
  return `<?xml version="1.0" encoding="UTF-8"?>\n${element("testsuites", totals, childrenOf(suites))}`;
}
