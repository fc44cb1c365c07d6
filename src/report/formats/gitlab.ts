import type { Finding } from "../../compat/finding.js";
import type { FormatContext } from "../context.js";
import { listed, worstFirst } from "../summary.js";
import { safeJson } from "../terminal.js";
import { linesOf } from "../wording.js";
import { fileOf, fingerprints } from "./fingerprints.js";

const SEVERITIES = { error: "critical", warning: "minor", note: "info" };

/** Prints the findings as a GitLab Code Quality report. */
export function formatGitlab(findings: readonly Finding[], context: FormatContext): string {
  const fingerprintOf = fingerprints(context);
  const issues = worstFirst(listed(findings, context)).map((finding) => ({
    description: linesOf(finding, context).join(" "),
    check_name: finding.rule,
    fingerprint: fingerprintOf(finding),
    severity: SEVERITIES[finding.severity],
    location: { path: fileOf(finding, context), lines: { begin: finding.line ?? 1 } },
  }));
  return safeJson(issues);
}
