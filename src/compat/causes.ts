// Turns the issues between one version and all the earlier ones into the causes that this version introduced.
import type { Json } from "../schema/json.js";
import { nameOf, type Numbered, versionRanges } from "../schema/versions.js";
import type { Finding } from "./finding.js";
import type { Issue, Site } from "./issue.js";
import { PairSet } from "./pair-set.js";
import type { Side } from "./place.js";
import { RULE_TABLE } from "./rules.js";
import { findingOf, isBreak } from "./wording.js";

export type Direction = "backward" | "forward";

/** The issues between an earlier version and the one in hand, in one direction. */
export interface Comparison {
  readonly older: number;
  readonly direction: Direction;
  readonly issues: readonly Issue[];
  /** Those between the same earlier version and the one before that in hand. Undefined where it is that one. */
  readonly inherited: readonly Issue[] | undefined;
}

interface Cause {
  /** The issue that words it: one of the nearest version with which it is new. */
  readonly issue: Issue;
  readonly comparison: Comparison;
  readonly affected: Record<Direction, Set<number>>;
  /** Whether the version before had it already. */
  readonly isOld: boolean;
}

const CAUSE = Symbol("cause");

const NEWER: Record<Direction, Side> = { backward: "reader", forward: "writer" };
const OLDER: Record<Direction, Side> = { backward: "writer", forward: "reader" };

/** Breaks are one family, since one cause may fail in different ways with different versions. */
const familyOf = (issue: Issue): string => (isBreak(issue) ? "" : issue.rule);

const keyOf = (site: Site, issue: Issue): string => `${familyOf(issue)} ${site.detail ?? ""}`;

/** The older schema is the same in both comparisons, so its parts can be told by identity. */
function introduced({ direction, issues, inherited }: Comparison): readonly Issue[] {
  if (!inherited || issues.length === 0) return issues;
  const ownerOf = ({ place, observation }: Issue): object => {
    const { type, slot, declared } = place[OLDER[direction]];
    return observation.about === "type" ? type : (slot ?? declared.json);
  };
  const known = new PairSet<object, string>();
  for (const issue of inherited) {
    for (const subject of issue.observation.subjects) known.add(ownerOf(issue), familyOf(issue) + subject);
  }
  return issues.filter(
    (issue) =>
      !RULE_TABLE[issue.rule]!.guess &&
      !issue.observation.subjects.some((subject) => known.has(ownerOf(issue), familyOf(issue) + subject)),
  );
}

/** Causes by the newer version's site. */
class Causes {
  readonly all: Cause[] = [];
  private readonly bySite = new Map<Json, Map<string, Cause>>();

  find(issue: Issue, direction: Direction): Cause | undefined {
    const site = issue.observation[NEWER[direction]];
    return (site.unguessed && this.at(site.unguessed, issue)) ?? this.at(site, issue);
  }

  add(issue: Issue, comparison: Comparison, isOld: boolean): void {
    let cause = this.find(issue, comparison.direction);
    if (!cause)
      this.all.push((cause = { issue, comparison, isOld, affected: { backward: new Set(), forward: new Set() } }));
    const site = issue.observation[NEWER[comparison.direction]];
    const isOwn = cause.issue === issue;
    for (const one of [site.unguessed, isOwn ? site : undefined]) {
      if (one)
        this.bySite.set(
          one.node,
          (this.bySite.get(one.node) ?? new Map<string, Cause>()).set(keyOf(one, issue), cause),
        );
    }
  }

  private at(site: Site, issue: Issue): Cause | undefined {
    return this.bySite.get(site.node)?.get(keyOf(site, issue));
  }
}

/** With `withOld`, also the causes that the version before had already. */
function causesOf(comparisons: readonly Comparison[], withOld: boolean): Cause[] {
  const causes = new Causes();
  for (const comparison of comparisons)
    for (const issue of introduced(comparison)) causes.add(issue, comparison, false);
  for (const comparison of withOld ? comparisons : []) {
    for (const issue of comparison.issues) if (!RULE_TABLE[issue.rule]!.guess) causes.add(issue, comparison, true);
  }
  for (const { older, direction, issues } of comparisons) {
    for (const issue of issues) causes.find(issue, direction)?.affected[direction].add(older);
  }
  return causes.all;
}

/** Marks a finding with what tells it from others of its rule at its place, in a way that printing and comparing miss. */
export function withCause(finding: Finding, cause: string): Finding {
  return Object.defineProperty(finding, CAUSE, { value: cause });
}

/** Undefined for a finding that no comparison of versions made. */
export function causeOf(finding: Finding): string | undefined {
  return (finding as { [CAUSE]?: string })[CAUSE];
}

/** `comparisons` has the nearest version first, and backward before forward. `history` lists the versions in order. */
export function findingsOfVersion(
  version: number,
  comparisons: readonly Comparison[],
  history: readonly Numbered[],
  { withInherited = false } = {},
): Finding[] {
  const causes = causesOf(comparisons, withInherited);
  const labelled = causes.length > 0 ? history.filter((one) => typeof one !== "number") : [];
  const name = (number: number): string =>
    nameOf(labelled.find((one) => one.version === number) ?? { version: number });
  return causes.map(({ issue, comparison: { older, direction }, affected: { backward, forward }, isOld }) => {
    const [own, other] = [name(version), name(older)];
    const finding = findingOf(
      issue,
      direction === "backward"
        ? { reader: own, writer: other, editable: "reader", bothWays: forward.size > 0 }
        : { reader: other, writer: own, editable: "writer", bothWays: false },
    );
    const reads = [
      backward.size > 0 && `${own} reading data from ${versionRanges(backward, history)} (backward)`,
      forward.size > 0 && `${versionRanges(forward, history)} reading data from ${own} (forward)`,
    ];
    finding.message += ` This ${isBreak(issue) ? "breaks" : "affects"} ${reads.filter(Boolean).join(", and ")}.`;
    if (isOld) finding.inherited = true;
    return withCause(finding, issue.observation[NEWER[direction]].detail ?? "");
  });
}
