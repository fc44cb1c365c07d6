import { requireSchema, type Schema } from "../../schema/model.js";
import type { ValueOptions } from "../../wire/codec.js";
import type { Finding } from "../finding.js";
import { lintsOf } from "../rules/linter.js";
import type { Issue } from "./issue.js";
import { PairSet } from "./pair-set.js";
import { findIssues } from "./walk.js";
import { byLocation, findingOf, isBreak } from "./wording.js";

/** The cache is emptied at this size, which bounds a server's memory. */
const MAX_CACHED_PAIRS = 100_000;

const READER_VIEW = { reader: "the reader", writer: "the writer", editable: "reader", bothWays: false } as const;

/** Checks pairs of schemas. It caches the pairs of records that have no issue, since versions share most records. */
export class PairChecker {
  private cleanPairs = new PairSet<number, number>();
  private readonly options: ValueOptions | undefined;

  /** Without options the verdicts are Avro's. With them, they are those of code that has these options. */
  constructor(options?: ValueOptions) {
    this.options = options;
  }

  /** Returns the breaks and hazards, located in the reader. */
  findings(reader: Schema, writer: Schema): Finding[] {
    const issues = this.issues(reader, writer).filter(({ violation }) => !violation.repeated);
    return issues.map((issue) => findingOf(issue, READER_VIEW)).sort(byLocation);
  }

  /** Returns only the verdict, which is cheaper than wording the findings. */
  canRead(reader: Schema, writer: Schema): boolean {
    return !this.issues(reader, writer).some(isBreak);
  }

  issues(reader: Schema, writer: Schema): Issue[] {
    if (this.cleanPairs.size > MAX_CACHED_PAIRS) this.cleanPairs = new PairSet();
    return findIssues(reader, writer, this.cleanPairs, this.options);
  }
}

export interface Compatibility {
  /** Whether the reader can read whatever the writer can write. It is true if no finding is an error. */
  compatible: boolean;
  /** Every break and hazard of the pair, and then the reader's lints. Each is located in the reader. */
  findings: Finding[];
}

const checker = new PairChecker();

/** Checks whether data written with one schema can be read with another, and reports what goes wrong if not. */
export function checkCompatibility({ reader, writer }: { reader: Schema; writer: Schema }): Compatibility {
  requireSchema(reader, "checkCompatibility");
  requireSchema(writer, "checkCompatibility");
  const findings = checker.findings(reader, writer);
  for (const { finding } of lintsOf(reader)) {
    // A flaw that the parser tolerates does not stop any value from being read.
    findings.push({ ...finding, severity: finding.severity === "error" ? "warning" : finding.severity });
  }
  return { compatible: findings.every(({ severity }) => severity !== "error"), findings };
}
