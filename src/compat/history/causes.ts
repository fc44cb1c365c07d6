// Turns the issues between one version and all the earlier ones into the causes that this version introduced.
import type { Json } from "../../schema/json.js";
import { nameOf, type Numbered, versionRanges } from "../../schema/versions.js";
import type { Finding } from "../finding.js";
import type { Issue, Site } from "../pair/issue.js";
import { PairSet } from "../pair/pair-set.js";
import type { Side } from "../pair/place.js";
import { findingOf, isBreak } from "../pair/wording.js";
import { RULE_TABLE } from "../rules/table.js";

export type Direction = "backward" | "forward";

/** The issues between an earlier version and the one being checked, in one direction. */
export interface Comparison {
  readonly older: number;
  readonly direction: Direction;
  readonly issues: readonly Issue[];
  /** The issues between the same earlier version and the checked one's predecessor. It is undefined if they are one. */
  readonly inherited: readonly Issue[] | undefined;
}

interface Cause {
  /** The issue whose wording is used. It comes from the nearest version against which the cause is new. */
  readonly issue: Issue;
  readonly comparison: Comparison;
  readonly affected: Record<Direction, Set<number>>;
  /** Whether the previous version already had this cause. */
  readonly isOld: boolean;
}

const CAUSE = Symbol("cause");

const NEWER: Record<Direction, Side> = { backward: "reader", forward: "writer" };
const OLDER: Record<Direction, Side> = { backward: "writer", forward: "reader" };

/** All breaks are one family, since one cause may fail in different ways against different versions. */
const familyOf = (issue: Issue): string => (isBreak(issue) ? "" : issue.rule);

const keyOf = (site: Site, issue: Issue): string => `${familyOf(issue)} ${site.detail ?? ""}`;

/**
 * Returns the issues that are not inherited. Both comparisons share the older schema, so its parts match by identity.
 */
function introduced({ direction, issues, inherited }: Comparison): readonly Issue[] {
  if (!inherited || issues.length === 0) return issues;
  const ownerOf = ({ place, violation }: Issue): object => {
    const { type, slot, declared } = place[OLDER[direction]];
    return violation.scope === "type" ? type : (slot ?? declared.json);
  };
  const known = new PairSet<object, string>();
  for (const issue of inherited) {
    for (const subject of issue.violation.causeKeys) known.add(ownerOf(issue), familyOf(issue) + subject);
  }
  return issues.filter(
    (issue) =>
      !RULE_TABLE[issue.rule]!.isGuess &&
      !issue.violation.causeKeys.some((subject) => known.has(ownerOf(issue), familyOf(issue) + subject)),
  );
}

/** Collects causes, indexed by their site in the newer version. */
class Causes {
  readonly all: Cause[] = [];
  private readonly bySite = new Map<Json, Map<string, Cause>>();

  find(issue: Issue, direction: Direction): Cause | undefined {
    const site = issue.violation[NEWER[direction]];
    return (site.withoutGuess && this.at(site.withoutGuess, issue)) ?? this.at(site, issue);
  }

  add(issue: Issue, comparison: Comparison, isOld: boolean): void {
    const known = this.find(issue, comparison.direction);
    const cause = known ?? { issue, comparison, isOld, affected: { backward: new Set(), forward: new Set() } };
    if (!known) this.all.push(cause);
    const site = issue.violation[NEWER[comparison.direction]];
    if (site.withoutGuess) this.index(site.withoutGuess, issue, cause);
    if (cause.issue === issue) this.index(site, issue, cause);
  }

  private index(site: Site, issue: Issue, cause: Cause): void {
    const causes = this.bySite.get(site.node) ?? new Map<string, Cause>();
    this.bySite.set(site.node, causes.set(keyOf(site, issue), cause));
  }

  private at(site: Site, issue: Issue): Cause | undefined {
    return this.bySite.get(site.node)?.get(keyOf(site, issue));
  }
}

/** With `withOld`, the result includes the causes that the previous version already had. */
function causesOf(comparisons: readonly Comparison[], withOld: boolean): Cause[] {
  const causes = new Causes();
  for (const comparison of comparisons)
    for (const issue of introduced(comparison)) causes.add(issue, comparison, false);
  for (const comparison of withOld ? comparisons : []) {
    for (const issue of comparison.issues) if (!RULE_TABLE[issue.rule]!.isGuess) causes.add(issue, comparison, true);
  }
  for (const { older, direction, issues } of comparisons) {
    for (const issue of issues) causes.find(issue, direction)?.affected[direction].add(older);
  }
  return causes.all;
}

/** Attaches a hidden key that tells a finding from others with its rule and place. Printing and comparing ignore it. */
export function withCause(finding: Finding, cause: string): Finding {
  return Object.defineProperty(finding, CAUSE, { value: cause });
}

/** Returns the key that `withCause` attached. Only findings from a comparison of versions have one. */
export function causeOf(finding: Finding): string | undefined {
  return (finding as { [CAUSE]?: string })[CAUSE];
}

/**
 * Makes one finding for each cause. `comparisons` has the nearest version first, and backward before forward. `history`
 * lists the versions in order.
 */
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
    return withCause(finding, issue.violation[NEWER[direction]].detail ?? "");
  });
}
