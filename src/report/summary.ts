import { type Finding, SEVERITIES } from "../compat/finding.js";
import { groupBy } from "../schema/groups.js";
import type { Advice, FormatContext } from "./context.js";
import { count } from "./terminal.js";
import { adviceOwner, withConfig } from "./wording.js";

const VERSIONS_NAMED = 6;

/** A longer list of things that are alike is cut to a few samples. */
export const MAX_LISTED = 20;
export const SAMPLES = 5;

/** A line of a list, about one protocol or several. */
export interface Line {
  readonly owner: string;
  readonly text: string;
}

export const plainLine = ({ owner, text }: Line): string => `${owner}: ${text}`;

/** `Order, User`, or `A, B, C, D, E and 195 more` */
export function namesOf(names: readonly string[]): string {
  if (names.length <= MAX_LISTED) return names.join(", ");
  return `${names.slice(0, SAMPLES).join(", ")} and ${names.length - SAMPLES} more`;
}

/** Protocols with the same advice, as those that share a changed type have, get one line. */
export function adviceLines(advice: readonly Advice[]): Line[] {
  return Array.from(groupBy(advice, ({ text }) => text)).flatMap(([text, same]) => {
    const owners = same.map(adviceOwner);
    return (owners.length < SAMPLES ? owners : [namesOf(owners)]).map((owner) => ({ owner, text }));
  });
}

export function passes(findings: readonly Finding[]): boolean {
  return findings.every(({ severity }) => severity !== "error");
}

export function worstFirst(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity));
}

export function worstLast(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((a, b) => SEVERITIES.indexOf(b.severity) - SEVERITIES.indexOf(a.severity));
}

export const isInheritedNote = (finding: Finding): boolean => finding.inherited === true && finding.severity === "note";

/** Selects the findings that are printed one by one. Inherited notes are among them only on request. */
export function listed(findings: readonly Finding[], context: FormatContext): readonly Finding[] {
  return context.inherited ? findings : findings.filter((finding) => !isInheritedNote(finding));
}

function versionsOf(findings: readonly Finding[]): string {
  const versions = [...new Set(findings.flatMap(({ version }) => version ?? []))].sort((a, b) => a - b);
  const names = versions.map((version) => `v${version}`);
  if (names.length > VERSIONS_NAMED) return ` in ${names.length} versions from ${names[0]!} to ${names.at(-1)!}`;
  return names.length > 0 ? ` in ${names.join(", ")}` : "";
}

/**
 * Sums up the inherited notes that are not listed, in a line for each protocol: `Order: 2 breaks in v3, v5`.
 * If many protocols have such notes, they share one line.
 */
export function inheritedLines(findings: readonly Finding[], context: FormatContext): Line[] {
  const kindOf = ({ rule }: Finding): string => {
    const kind = context.rules[rule]?.kind;
    return kind === "break" || kind === "hazard" ? kind : "other note";
  };
  const ownerOf = (note: Finding): string =>
    withConfig(note.protocol ?? note.file ?? "The project", context.configs?.get(note));
  const lineOf = (owner: string, notes: readonly Finding[], where: (some: Finding[]) => string): Line => {
    const kinds = [...groupBy(notes, kindOf)].sort(([a], [b]) => (a < b ? -1 : 1));
    return { owner, text: kinds.map(([kind, group]) => count(group.length, kind) + where(group)).join("; ") };
  };
  const notes = context.inherited ? [] : findings.filter(isInheritedNote);
  const byOwner = groupBy(notes, ownerOf);
  if (byOwner.size > MAX_LISTED) return [lineOf(namesOf([...byOwner.keys()]), notes, () => "")];
  return Array.from(byOwner, ([owner, own]) => lineOf(owner, own, versionsOf));
}

/** `Inherited from locked versions`, or from git's history where there are no versions. */
export function inheritedTitle(findings: readonly Finding[], { checked: { base } }: FormatContext): string {
  const notes = findings.filter(isInheritedNote);
  const sources = [
    notes.some(({ version }) => version !== undefined) && "locked versions",
    notes.some(({ version }) => version === undefined) && (base ?? "earlier work"),
  ];
  return `Inherited from ${sources.filter(Boolean).join(" and from ")}`;
}

export function inheritedHeading(findings: readonly Finding[], context: FormatContext): string {
  return `${inheritedTitle(findings, context)}, and blocking nothing (--inherited lists them)`;
}

/** `2 errors, 1 warning, 14 inherited notes` */
export function tally(findings: readonly Finding[]): string {
  const groups = groupBy(findings, (finding) => (isInheritedNote(finding) ? "inherited note" : finding.severity));
  const nouns = ["error", "warning", "note", "inherited note"] as const;
  return nouns.flatMap((noun) => (groups.has(noun) ? count(groups.get(noun)!.length, noun) : [])).join(", ");
}

export function checkedLine({ checked: { protocols, versions, base } }: FormatContext): string {
  const against = base === undefined ? "" : ` against ${base}`;
  const versionsOf = versions === undefined ? "" : `${count(versions, "version")} of `;
  return `Checked ${versionsOf}${count(protocols.length, "protocol")}${against}.`;
}

export function verdictLine(findings: readonly Finding[]): string {
  return `${passes(findings) ? "Passed" : "Failed"}${findings.length > 0 ? ` with ${tally(findings)}` : ""}.`;
}
