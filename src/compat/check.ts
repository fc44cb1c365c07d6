import { requireSchema, type Schema } from "../schema/model.js";
import type { Finding } from "./finding.js";
import { lintsOf } from "./linter.js";
import { PairChecker } from "./pair.js";

export interface Compatibility {
  /** Whether the reader can read whatever the writer can write: no finding is an error. */
  compatible: boolean;
  /** Every break and hazard of the pair, then the likely slips in the reader. Each is located in the reader. */
  findings: Finding[];
}

const checker = new PairChecker();

/** Whether data written with one schema can be read with another, and what goes wrong if not. */
export function checkCompatibility({ reader, writer }: { reader: Schema; writer: Schema }): Compatibility {
  requireSchema(reader, "checkCompatibility");
  requireSchema(writer, "checkCompatibility");
  const findings = checker.findings(reader, writer);
  for (const { finding } of lintsOf(reader)) {
    // A flaw that the parser let through keeps no value from being read.
    findings.push({ ...finding, severity: finding.severity === "error" ? "warning" : finding.severity });
  }
  return { compatible: findings.every(({ severity }) => severity !== "error"), findings };
}
