export type Severity = "error" | "warning" | "note";

/** @internal The worst first. */
export const SEVERITIES: readonly Severity[] = ["error", "warning", "note"];

/** A writer's datum that shows a break. */
export interface Witness {
  value: unknown;
  /** The value in the writer's binary encoding. */
  hex: string;
}

export interface Finding {
  /** Stable; each has an entry in the rule reference. */
  rule: string;
  severity: Severity;
  message: string;
  /** By name from the schema's root: `payloadUnion<Put>.schemaId`, `items[].id`, `tags{}`. Empty for the whole. */
  path: string;
  fix?: string;
  file?: string;
  line?: number;
  column?: number;
  protocol?: string;
  /** The version that introduced it. */
  version?: number;
  /** @internal Set where the version is locked: the finding is history, and is only a note. */
  inherited?: boolean;
  /** @internal The reason given by the waiver that made it a note. */
  waived?: string;
  /** Computed on first access. It is not enumerable, so that copying or printing a finding does not compute it. */
  readonly witness?: Witness;
}

/** A copy with changes. Unlike spreading, it keeps the witness, uncomputed. */
export function amend(finding: Finding, changes: Partial<Omit<Finding, "witness">>): Finding {
  const copy = Object.defineProperties({}, Object.getOwnPropertyDescriptors(finding)) as Finding;
  return Object.assign(copy, changes);
}

/** One entry of the rule table, from which the rule reference is printed. */
export interface Rule {
  /** One line. */
  readonly purpose: string;
  /** A short paragraph: why it matters and what to do. */
  readonly explanation: string;
  /** A "break" fails a read; a "hazard" alters data in silence; a "lint" is a likely slip; the others are about files, git and a registry. */
  readonly kind: "break" | "hazard" | "lint" | "tree" | "gate" | "registry";
  readonly severity: Severity | "off";
  /** No setting, waiver or lock lowers it. */
  readonly fixed?: boolean;
}
