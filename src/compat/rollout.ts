import type { Schema } from "../schema/model.js";
import type { VersionedSchema } from "../schema/versioned.js";
import { PairChecker } from "./pair.js";
import { versionRanges } from "./version-ranges.js";

/** How readers learn of a version. */
export interface Deployment {
  /** Whether the protocol has a magicByte. Generated code then throws UnknownVersionError on a version that it lacks. */
  readonly framed?: boolean;
  /** Whether the version was frozen in an earlier release, so that running code has it. */
  readonly frozen?: boolean;
}

export interface Rollout {
  readonly order: "any order" | "readers first" | "writers first" | "no safe order";
  /** Whether the code that runs today can come back once the new version has been written. */
  readonly rollbackSafe: boolean;
  /** Whether running code would refuse the version for never having seen it, which `freeze` mends. */
  readonly needsFreeze: boolean;
  /** Why, and on what conditions, in whole sentences. */
  readonly reason: string;
}

function orderOf(newReadsOld: boolean, oldReadsNew: boolean): Rollout["order"] {
  if (newReadsOld) return oldReadsNew ? "any order" : "readers first";
  return oldReadsNew ? "writers first" : "no safe order";
}

/**
 * How to bring in a new version. `earlier` holds the versions that may still run, or have data about. One that the
 * highest of them already fails with is left out in that direction: it cannot be in such use today.
 */
export function adviseRollout(
  next: VersionedSchema,
  earlier: readonly VersionedSchema[],
  { framed = false, frozen = false }: Deployment = {},
  checker = new PairChecker(),
  isOff: (rule: string) => boolean = () => false,
): Rollout {
  const name = `v${next.version}`;
  const history = earlier.toSorted((a, b) => a.version - b.version);
  const latest = history.at(-1)?.schema;
  if (!latest)
    return { order: "any order", rollbackSafe: true, needsFreeze: false, reason: `${name} is the first version.` };

  const numbers = history.map(({ version }) => version);
  const failing = (fails: (older: VersionedSchema) => boolean): string =>
    versionRanges(new Set(history.filter(fails).map(({ version }) => version)), numbers);
  const unread = failing(({ schema }) => !checker.canRead(next.schema, schema) && checker.canRead(latest, schema));
  const unable = failing(({ schema }) => !checker.canRead(schema, next.schema) && checker.canRead(schema, latest));
  // Freezing is no help to code whose own version cannot read the new one.
  const needsFreeze = framed && !frozen && !unable;
  const rollbackSafe = !unable && !needsFreeze;
  const sentences = [
    reasonFor(name, unread, unable, needsFreeze),
    rollbackSafe ? provisoFor(name, framed, frozen) : "",
    hazardsBetween(checker, next.schema, latest, isOff),
  ];
  const reason = sentences.filter(Boolean).join(" ");
  return { order: orderOf(!unread, rollbackSafe), rollbackSafe, needsFreeze, reason };
}

/** `any order; a rollback is safe. …` */
export function describeRollout({ order, rollbackSafe, reason }: Rollout): string {
  return `${order}; a rollback is ${rollbackSafe ? "safe" : "not safe"}. ${reason}`;
}

function provisoFor(name: string, framed: boolean, frozen: boolean): string {
  if (framed) return `This holds once every reader runs a build that has ${name}.`;
  return frozen ? "" : "Older code needs its schema to read it.";
}

/** The order only makes reads succeed, so "safe" must not stand alone where they alter data. */
function hazardsBetween(checker: PairChecker, a: Schema, b: Schema, isOff: (rule: string) => boolean): string {
  const findings = [...checker.findings(a, b), ...checker.findings(b, a)];
  const rules = new Set(
    findings.filter(({ rule, severity }) => severity === "warning" && !isOff(rule)).map(({ rule }) => rule),
  );
  return rules.size > 0 ? `No order prevents its hazards: ${[...rules].sort().join(", ")}.` : "";
}

function reasonFor(name: string, unread: string, unable: string, needsFreeze: boolean): string {
  const backward = `${name} cannot read data from ${unread}`;
  const forward = `${unable} cannot read data from ${name}`;
  const unseen = `code that has never seen ${name} throws UnknownVersionError on it`;
  if (unread && unable) return `${backward}, and ${forward}. Mend the breaks, or move to a new protocol or topic.`;
  if (unable)
    return `${forward}, so upgrade every reader before any writer. Once ${name} is written, readers cannot go back.`;
  if (unread && needsFreeze)
    return `${backward}, and ${unseen}. Freeze ${name} and deploy that; then writers can go first.`;
  if (unread)
    return `${backward}, so upgrade every writer, and let the older data drain, before any reader. To roll back, take readers back first.`;
  if (needsFreeze) {
    return `The schemas are compatible, but ${unseen}. Freeze ${name} and deploy that to every reader before it is written; a rollback to that build is safe.`;
  }
  return `${name} and the versions in use read each other's data.`;
}
