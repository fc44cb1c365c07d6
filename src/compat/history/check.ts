import type { VersionedSchema } from "../../schema/versions.js";
import type { ValueOptions } from "../../wire/codec.js";
import type { Finding } from "../finding.js";
import { type Level, LEVELS, type Lookback } from "../level.js";
import { PairChecker } from "../pair/checker.js";
import type { Issue } from "../pair/issue.js";
import { byLocation } from "../pair/wording.js";
import { lintsSince } from "../rules/linter.js";
import { type Comparison, type Direction, findingsOfVersion, withCause } from "./causes.js";
import { Lineage } from "./lineage.js";
import { ComparisonPruner } from "./pruner.js";

const DIRECTIONS: readonly Direction[] = ["backward", "forward"];

/** Returns the findings of the pairs that a level compares, for each version in order. */
function pairFindings(
  history: readonly VersionedSchema[],
  lookback: Lookback,
  options: ValueOptions | undefined,
): Finding[][] {
  const checker = new PairChecker(options);
  const pruner = new ComparisonPruner(options);
  /** For each version, this holds its issues with the last version that it was compared with. */
  const latest = history.map((): Record<Direction, readonly Issue[]> => ({ backward: [], forward: [] }));

  return history.map((newer, index) => {
    const farthest = Math.min(pruner.advance(newer.schema), Math.max(lookback.backward, lookback.forward));
    const comparisons: Comparison[] = [];
    for (let distance = 1; distance <= farthest; distance++) {
      const [older, known] = [history[index - distance]!, latest[index - distance]!];
      for (const direction of DIRECTIONS.filter((one) => distance <= lookback[one])) {
        const [reader, writer] = direction === "backward" ? [newer, older] : [older, newer];
        const issues = checker.issues(reader.schema, writer.schema);
        const inherited = distance === 1 ? undefined : known[direction];
        comparisons.push({ older: older.version, direction, issues, inherited });
        known[direction] = issues;
      }
    }
    return findingsOfVersion(newer.version, comparisons, history);
  });
}

/**
 * Finds the breaks, hazards and lints of a protocol's versions, at their default severities. Each cause is one finding,
 * which belongs to the version that introduced it and is located in that version's file. Without options, the verdicts
 * are Avro's.
 */
export function checkHistory(
  protocol: string,
  versions: readonly VersionedSchema[],
  level: Level,
  options?: ValueOptions,
): Finding[] {
  const history = versions.toSorted((a, b) => a.version - b.version);
  const lookback = LEVELS[level];
  const ofPairs = pairFindings(history, lookback, options);
  const lineage = level === "NONE" ? undefined : new Lineage(lookback.backward > 1);
  return history.flatMap((current, index) => {
    const findings = [
      ...ofPairs[index]!,
      ...(lineage?.advance(current).map((finding) => withCause(finding, "")) ?? []),
      ...lintsSince(current.schema, history[index - 1]?.schema, options?.logicalTypes === "raw").filter(
        ({ inherited }) => !inherited,
      ),
    ];
    return findings.sort(byLocation).map((finding) => Object.assign(finding, { protocol, version: current.version }));
  });
}

/**
 * Like `checkHistory`, but checks only the last version, in time linear in the number of versions. What the previous
 * version already had is marked as inherited. The findings have no `version`.
 */
export function checkLatest(
  protocol: string,
  history: readonly VersionedSchema[],
  level: Level,
  options?: ValueOptions,
): Finding[] {
  const [latest, previous] = [history.at(-1)!, history.at(-2)];
  const checker = new PairChecker(options);
  const comparisons = history
    .slice(0, -1)
    .reverse()
    .flatMap((older, distance) =>
      DIRECTIONS.filter((direction) => distance < LEVELS[level][direction]).map((direction): Comparison => {
        const issuesWith = ({ schema }: VersionedSchema): Issue[] =>
          direction === "backward" ? checker.issues(schema, older.schema) : checker.issues(older.schema, schema);
        const issues = issuesWith(latest);
        const inherited = distance > 0 && issues.length > 0 ? issuesWith(previous!) : undefined;
        return { older: older.version, direction, issues, inherited };
      }),
    );
  const lineage = level === "NONE" || !previous ? undefined : new Lineage(LEVELS[level].backward > 1);
  // The lineage has to see every version, though only the last one's findings count.
  const ofLineage = history.map((one) => lineage?.advance(one) ?? []).at(-1)!;
  const findings = [
    ...findingsOfVersion(latest.version, comparisons, history, { withInherited: true }),
    ...ofLineage.map((finding) => withCause(finding, "")),
    ...lintsSince(latest.schema, previous?.schema, options?.logicalTypes === "raw"),
  ];
  return findings.sort(byLocation).map((finding) => Object.assign(finding, { protocol }));
}
