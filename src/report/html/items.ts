import type { Change, ChangeKind } from "../../compat/diff.js";
import type { Finding } from "../../compat/finding.js";
import { COMPAT_RULES } from "../../compat/rules/table.js";
import type { PageChange, PageFinding } from "../page/data.js";
import { visible } from "../terminal.js";
import { placeOf } from "../wording.js";

function signOf(kind: ChangeKind): PageChange["kind"] {
  if (kind === "doc") return kind;
  return kind.endsWith("-added") ? "added" : kind.endsWith("-removed") ? "removed" : "changed";
}

export function pageChange({ kind, path, description }: Change): PageChange {
  return { kind: signOf(kind), path: visible(path), text: visible(description) };
}

/** Prepares a finding of `check` for the page. */
export function pageFinding(finding: Finding): PageFinding {
  const { rule, severity, path, message, fix, inherited, waived } = finding;
  const label = waived !== undefined ? "waived" : inherited ? "inherited" : severity;
  const details = Object.entries({ at: placeOf(finding), waived, fix: label === severity ? fix : undefined });
  return {
    rule,
    label,
    path: visible(path),
    message: visible(message),
    details: details.flatMap(([name, text]) => (text ? [[name, visible(text)] as const] : [])),
  };
}

/** Prepares a finding of one pair. Its file and line are left out, so that all the pairs that have it can share it. */
export function pairFinding({ rule, path, message }: Finding): PageFinding {
  const label = COMPAT_RULES[rule]?.kind === "break" ? "break" : "hazard";
  return { rule, label, path: visible(path), message: visible(message), details: [] };
}
