export type Severity = "error" | "warning" | "note";

/** @internal The severities, with the worst first. */
export const SEVERITIES: readonly Severity[] = ["error", "warning", "note"];

/** A value of the writer's schema that the reader fails on. */
export interface Witness {
  /** The value, as the writer's codec decodes it. */
  value: unknown;
  /** The value in the writer's binary encoding. */
  hex: string;
}

/** One problem that a check found. */
export interface Finding {
  /** The rule's id, which never changes. The rule reference has an entry for each. */
  rule: string;
  severity: Severity;
  message: string;
  /**
   * The path from the schema's root, such as `payloadUnion<Put>.schemaId`, `items[].id` or `tags{}`, or "" for the
   * root.
   */
  path: string;
  /** Advice on how to fix the problem. */
  fix?: string;
  file?: string;
  line?: number;
  column?: number;
  protocol?: string;
  /** The version that introduced the finding. */
  version?: number;
  /** @internal This is set if the finding is in a locked or earlier version, which makes it only a note. */
  inherited?: boolean;
  /** @internal The reason given by the waiver that made the finding a note. */
  waived?: string;
  /**
   * A value that shows a break. It is computed on first access, and is not enumerable, so that copying or printing a
   * finding does not compute it.
   */
  readonly witness?: Witness;
}

/** Copies a finding with changes. Unlike spreading, it keeps the witness, without computing it. */
export function amend(finding: Finding, changes: Partial<Omit<Finding, "witness">>): Finding {
  const copy = Object.defineProperties({}, Object.getOwnPropertyDescriptors(finding)) as Finding;
  return Object.assign(copy, changes);
}

/** One entry of the rule table, from which the rule reference is printed. */
export interface Rule {
  /** What the rule ensures, in one line. */
  readonly purpose: string;
  /** A short paragraph on why the rule matters and what to do. */
  readonly explanation: string;
  /**
   * A "break" fails a read, a "hazard" silently alters data, and a "lint" is a likely mistake. The other kinds are
   * about files, git and a registry.
   */
  readonly kind: "break" | "hazard" | "lint" | "tree" | "gate" | "registry";
  readonly severity: Severity | "off";
  /** If this is set, no setting, waiver or lock lowers the severity. */
  readonly fixed?: boolean;
}
