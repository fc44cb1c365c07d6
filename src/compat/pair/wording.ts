import type { Location } from "../../schema/error.js";
import type { Finding } from "../finding.js";
import { RULE_TABLE } from "../rules/table.js";
import { type Issue, locationOf, type Perspective, type Wording } from "./issue.js";
import { labelOf, pathOf } from "./place.js";
import { attachWitness } from "./witness.js";

export function isBreak({ rule }: Issue): boolean {
  return RULE_TABLE[rule]!.kind === "break";
}

export function findingAt(rule: string, { message, fix }: Wording, path: string, location: Location): Finding {
  const { file, line, column } = location;
  const { severity } = RULE_TABLE[rule]!;
  return file === undefined
    ? { rule, severity, message, path, fix, line, column }
    : { rule, severity, message, path, fix, file, line, column };
}

/** Words an issue as a finding, with the location and the names of the editable side. */
export function findingOf(issue: Issue, { reader, writer, editable, bothWays }: Omit<Perspective, "slot">): Finding {
  const { rule, place, violation } = issue;
  const wording = violation.explain({ reader, writer, editable, bothWays, slot: labelOf(place, editable) });
  const path = pathOf(place, editable, violation.field?.[editable]);
  const finding = findingAt(rule, wording, path, locationOf(violation[editable]));
  if (isBreak(issue)) attachWitness(finding, issue);
  return finding;
}

type Position = Partial<Location>;

export function byLocation(a: Position, b: Position): number {
  if (a.file !== b.file) return (a.file ?? "") < (b.file ?? "") ? -1 : 1;
  return a.line! - b.line! || a.column! - b.column!;
}
