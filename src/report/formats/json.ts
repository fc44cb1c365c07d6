import type { Finding, Severity } from "../../compat/finding.js";
import type { Advice, FormatContext } from "../context.js";
import { passes } from "../summary.js";
import { safeJson } from "../terminal.js";
import { type JsonWitness, witnessOf } from "../witness.js";

export interface JsonFinding {
  /** Stable; each has an entry in the rule reference. */
  rule: string;
  severity: Severity;
  message: string;
  /** By name from the schema's root. Empty for the whole. */
  path: string;
  fix?: string;
  file?: string;
  /** @TJS-type integer */
  line?: number;
  /**
   * Counts UTF-16 units, from 1.
   * @TJS-type integer
   */
  column?: number;
  protocol?: string;
  /**
   * The version that introduced it.
   * @TJS-type integer
   */
  version?: number;
  /** Set where the version is locked: the finding is history, and is only a note. */
  inherited?: boolean;
  /** The reason given by the waiver that made it a note. */
  waived?: string;
  /** Only with `--witnesses`. */
  witness?: JsonWitness;
}

/** What `avrolve check --format json` prints. */
export interface JsonReport {
  /** False where any finding is an error. */
  ok: boolean;
  findings: JsonFinding[];
  /** The version of this format. */
  reportVersion: 1;
  /** How to roll out each new version. */
  advice: Advice[];
}

export function formatJson(findings: readonly Finding[], context: FormatContext): string {
  // Key by key, so that the order is fixed and nothing internal slips into the format.
  const printable = (finding: Finding): Record<keyof JsonFinding, unknown> => {
    const { rule, severity, message, path, fix, file, line, column, protocol, version, inherited, waived } = finding;
    const witness = witnessOf(finding, context);
    return { rule, severity, message, path, fix, file, line, column, protocol, version, inherited, waived, witness };
  };
  const report: JsonReport = {
    ok: passes(findings),
    findings: findings.map(printable) as JsonFinding[],
    reportVersion: 1,
    advice: [...context.advice],
  };
  return safeJson(report);
}
