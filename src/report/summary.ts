import type { Finding, Severity } from "../compat/finding.js";
import type { FormatContext } from "./context.js";
import { count } from "./count.js";
import { withConfig } from "./wording.js";

const RANKS: Readonly<Record<Severity, number>> = { error: 0, warning: 1, note: 2 };
const VERSIONS_NAMED = 6;

export function passes(findings: readonly Finding[]): boolean {
  return findings.every(({ severity }) => severity !== "error");
}

export function worstFirst(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((a, b) => RANKS[a.severity] - RANKS[b.severity]);
}

export function worstLast(findings: readonly Finding[]): Finding[] {
  return findings.toSorted((a, b) => RANKS[b.severity] - RANKS[a.severity]);
}

export function groupBy<Item, Key>(items: readonly Item[], keyOf: (item: Item) => Key): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  }
  return groups;
}

const isHistory = (finding: Finding): boolean => finding.inherited === true && finding.severity === "note";

/** The findings to print one by one. */
export function listed(findings: readonly Finding[], context: FormatContext): readonly Finding[] {
  return context.inherited ? findings : findings.filter((finding) => !isHistory(finding));
}

function versionsOf(findings: readonly Finding[]): string {
  const versions = [...new Set(findings.flatMap(({ version }) => version ?? []))].sort((a, b) => a - b);
  const names = versions.map((version) => `v${version}`);
  if (names.length > VERSIONS_NAMED) return ` in ${names.length} versions from ${names[0]!} to ${names.at(-1)!}`;
  return names.length > 0 ? ` in ${names.join(", ")}` : "";
}

/** What `listed` leaves out, a line for each protocol: `Order: 2 breaks in v3, v5; 1 hazard in v4`. */
export function inheritedLines(findings: readonly Finding[], context: FormatContext): string[] {
  const kindOf = ({ rule }: Finding): string => {
    const kind = context.rules[rule]?.kind;
    return kind === "break" || kind === "hazard" ? kind : "other note";
  };
  const ownerOf = (note: Finding): string => withConfig(note.protocol ?? "The tree", context.configs?.get(note));
  const byProtocol = groupBy(context.inherited ? [] : findings.filter(isHistory), ownerOf);
  return Array.from(byProtocol, ([protocol, notes]) => {
    const kinds = [...groupBy(notes, kindOf)].sort(([a], [b]) => (a < b ? -1 : 1));
    return `${protocol}: ${kinds.map(([kind, group]) => count(group.length, kind) + versionsOf(group)).join("; ")}`;
  });
}

export const INHERITED_HEADING = "Inherited from locked versions, and blocking nothing (--inherited lists them)";

/** `2 errors, 1 warning, 14 inherited notes` */
export function tally(findings: readonly Finding[]): string {
  const groups = groupBy(findings, (finding) => (isHistory(finding) ? "inherited note" : finding.severity));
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
