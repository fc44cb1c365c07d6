// Gathers the findings that repeat one cause, for the formats that people read.
import type { Finding } from "../../compat/finding.js";
import { groupBy } from "../../schema/groups.js";
import type { FormatContext } from "../context.js";
import { isInheritedNote, MAX_LISTED, SAMPLES } from "../summary.js";
import { count } from "../terminal.js";
import { withoutHistory } from "../wording.js";

/** Findings that are printed as one block: the first in full, and the others only by their places. */
export interface RepeatGroup {
  readonly first: Finding;
  /** Every finding of the group, including the first. */
  readonly all: readonly Finding[];
  /** The other findings whose places are printed. */
  readonly named: readonly Finding[];
}

/** Fewer findings than this are easier to read one by one. */
const MIN_REPEATS = 5;
/** More findings of one rule than this are a pattern, however their words differ. */
const MAX_OF_ONE_RULE = 50;

/** These breaks lie in a named type, and name the field that uses it only to say where. */
const ABOUT_A_TYPE = new Set(["missing-enum-symbol", "fixed-size-changed", "name-mismatch"]);

/** Replaces the names of the finding's own field and protocol with `*`. */
function withoutSubject(text: string, { path, protocol }: Finding): string {
  const field = /([^.<>[\]{}]+)(?:<[^>]*>|\[\]|\{\})*$/.exec(path)?.[1];
  return text.replace(/[^\s"`/,;:]+/g, (word) => {
    const name = word.replace(/(?:\[\]|\{\})*\.?$/, "");
    return name === protocol || (field !== undefined && (name === field || name.endsWith(`.${field}`))) ? "*" : word;
  });
}

const ruleAndSeverityOf = ({ rule, severity, waived }: Finding): string => JSON.stringify([rule, severity, waived]);

type KeyOf = (finding: Finding) => string;

/** Numbers the findings that share a key within one scope, so that they are not grouped with each other. */
function distinctWithin(scopeOf: (finding: Finding) => unknown[], keyOf: KeyOf): KeyOf {
  const seen = new Map<string, number>();
  return (finding) => {
    const key = keyOf(finding);
    const scoped = JSON.stringify([key, scopeOf(finding)]);
    const occurrence = seen.get(scoped) ?? 0;
    seen.set(scoped, occurrence + 1);
    return `${key}\n${occurrence}`;
  };
}

const schemaOf = ({ file, protocol, version }: Finding): unknown[] => [file, protocol, version];
const fieldOf = (finding: Finding): unknown[] => [...schemaOf(finding), finding.path];

/** Gives one key to the copies of a finding, such as those in a type that many files define for themselves. */
function causeOf(finding: Finding): string {
  const { rule, message, fix = "" } = finding;
  const words = ABOUT_A_TYPE.has(rule) ? withoutSubject(message, { ...finding, protocol: "" }) : message;
  return [ruleAndSeverityOf(finding), withoutHistory(words), withoutHistory(fix)].join("\n");
}

/** Gives one key to findings that say the same thing about different fields or protocols. */
function patternOf(finding: Finding): string {
  const texts = [finding.message, finding.fix ?? ""].map((text) => withoutSubject(withoutHistory(text), finding));
  return [ruleAndSeverityOf(finding), ...texts].join("\n");
}

/** Groups the findings that repeat each other. The groups come in the order of their first findings. */
export function groupRepeats(findings: readonly Finding[], context: FormatContext): RepeatGroup[] {
  const isBreak = ({ rule }: Finding): boolean => context.rules[rule]?.kind === "break";
  // Each break, and each error about a whole file or protocol, calls for a decision of its own.
  const needsOwnFix = (one: Finding): boolean => one.severity === "error" && (isBreak(one) || one.path === "");
  const groups = new Map<Finding, RepeatGroup>();
  const gather = (some: readonly Finding[], keyOf: KeyOf, least: number, namesAll: boolean): void => {
    const rest = some.filter((one) => !groups.has(one));
    for (const all of groupBy(rest, keyOf).values()) {
      if (all.length < least) continue;
      const named = all.slice(1, namesAll || all.length <= MAX_LISTED ? undefined : SAMPLES);
      const group = { first: all[0]!, all, named };
      for (const one of all) groups.set(one, group);
    }
  };
  // Whoever asks for inherited notes, or for witnesses, asks to see each.
  const groupable = findings.filter((one) => !isInheritedNote(one));
  const [own, others] = [groupable.filter(needsOwnFix), groupable.filter((one) => !needsOwnFix(one))];
  gather(own, distinctWithin(schemaOf, causeOf), MIN_REPEATS, false);
  gather(
    own.filter((one) => !(context.witnesses && isBreak(one))),
    distinctWithin(fieldOf, patternOf),
    MIN_REPEATS,
    true,
  );
  gather(others, patternOf, MIN_REPEATS, false);
  gather(others, ruleAndSeverityOf, MAX_OF_ONE_RULE + 1, false);
  return [...new Set(findings.map((first) => groups.get(first) ?? { first, all: [first], named: [] }))];
}

/** `675 times, in 12 files` */
export function describeRepeats({ all }: RepeatGroup): string {
  const files = new Set(all.flatMap(({ file }) => file ?? [])).size;
  return `${all.length} times${files > 1 ? `, in ${count(files, "file")}` : ""}`;
}

/** Gives the line that counts the findings whose places were not printed, if there are any. */
export function unnamedRest({ all }: RepeatGroup, named: number): string[] {
  const rest = all.length - 1 - named;
  return rest > 0 ? [`and ${rest} more, which \`avrolve check --format json\` lists`] : [];
}
