import { nameOf, type VersionedSchema, versionRanges } from "../schema/versions.js";
import { PairChecker } from "./pair/checker.js";
import type { Build } from "./value-type.js";

/** What is known about the code that is deployed, and about how its readers learn of a version. */
export interface Deployment {
  /** Whether the protocol has a magicByte. Generated code then throws UnknownVersionError on a version that it lacks. */
  readonly framed?: boolean;
  /** Whether the version was frozen in an earlier release, so that running code has it. */
  readonly frozen?: boolean;
  /** The code that runs today. By default it writes the highest earlier version, and has that version's type. */
  readonly running?: Pick<Build, "current" | "valueType"> | undefined;
  /** The value type of the code that will write the version. By default it is the version's own. */
  readonly promoted?: VersionedSchema | undefined;
  /** Whether code can read the version while it still writes the running one. It is undefined if that is unknown. */
  readonly canFreeze?: boolean | undefined;
}

export interface Rollout {
  readonly order: "any order" | "readers first" | "writers first" | "no safe order";
  /** Whether today's code can be deployed again after the new version has been written. */
  readonly rollbackSafe: boolean;
  /** Whether running code would refuse the version because it has never seen it, which `freeze` fixes. */
  readonly needsFreeze: boolean;
  /** The reason for the advice, and its conditions, in whole sentences. */
  readonly reason: string;
}

function orderOf(newReadsOld: boolean, oldReadsNew: boolean): Rollout["order"] {
  if (newReadsOld) return oldReadsNew ? "any order" : "readers first";
  return oldReadsNew ? "writers first" : "no safe order";
}

/** The facts that the reason is worded from. Each list of versions is text, which is empty if there are none. */
interface Facts {
  readonly name: string;
  /** The versions whose data the new code cannot read. */
  readonly unreadableVersions: string;
  /** The versions whose code cannot read the new data. */
  readonly failingReaders: string;
  /** Whether running code would throw on the version's number, though its schema reads it. */
  readonly isUnseen: boolean;
  /** Whether the user can be told to freeze the version. */
  readonly freeze: "possible" | "done" | "impossible" | "unknown" | "unnumbered";
}

function freezeOf({ label }: VersionedSchema, { frozen, canFreeze }: Deployment): Facts["freeze"] {
  if (label !== undefined) return "unnumbered";
  if (canFreeze === undefined) return "unknown";
  return !canFreeze ? "impossible" : frozen ? "done" : "possible";
}

/**
 * Tells whether a version's code, or its data, may be in use beside the running code. Where one already fails to read
 * the other, it cannot be.
 */
export function mayBeInUse(
  { current, valueType }: Pick<Build, "current" | "valueType">,
  checker: PairChecker,
): Record<"code" | "data", (version: VersionedSchema) => boolean> {
  return {
    code: ({ schema }) => checker.canRead(schema, current.schema),
    data: ({ schema }) => checker.canRead(valueType.schema, schema) || checker.canRead(current.schema, schema),
  };
}

/**
 * Advises how to roll out a new version. `earlier` holds the versions that may still run, or whose data may still
 * exist. Of those, only the ones that `mayBeInUse` count.
 */
export function adviseRollout(
  next: VersionedSchema,
  earlier: readonly VersionedSchema[],
  deployment: Deployment = {},
  checker = new PairChecker(),
  isOff: (rule: string) => boolean = () => false,
): Rollout {
  const name = nameOf(next);
  const latest = inOrder(earlier).at(-1);
  if (!latest) {
    const reason = capitalised(`${name} is the first version.`);
    return { order: "any order", rollbackSafe: true, needsFreeze: false, reason };
  }

  const { framed = false, frozen = false, promoted = next } = deployment;
  const { current, valueType } = deployment.running ?? { current: latest, valueType: latest };
  const history = inOrder([current, valueType, ...earlier]);
  const reads = (reader: VersionedSchema, writer: VersionedSchema): boolean =>
    checker.canRead(reader.schema, writer.schema);
  const failing = (fails: (older: VersionedSchema) => boolean): string =>
    versionRanges(new Set(history.filter(fails).map(({ version }) => version)), history);
  // A freeze that changed the value type did so for every reader, whichever version that reader wrote before.
  const isWidened = frozen && valueType.version !== current.version && reads(valueType, next);
  const inUse = mayBeInUse({ current, valueType }, checker);
  const unreadableVersions = failing((older) => !reads(promoted, older) && inUse.data(older));
  const failingReaders = isWidened ? "" : failing((older) => !reads(older, next) && inUse.code(older));
  const isUnseen = framed && !frozen && !failingReaders;
  const rollbackSafe = !failingReaders && !isUnseen;
  const freeze = freezeOf(next, deployment);
  const sentences = [
    isWidened && !unreadableVersions
      ? `Code that has ${name} frozen and code that writes it read each other's data.`
      : reasonFor({ name, unreadableVersions, failingReaders, isUnseen, freeze }),
    rollbackSafe ? conditionFor(name, framed || isWidened, frozen) : "",
    hazardsBetween(checker, inOrder([next, promoted]), inOrder([latest, current, valueType]), isOff),
  ];
  const reason = sentences.filter(Boolean).join(" ");
  const needsFreeze = isUnseen
    ? freeze !== "unnumbered" && freeze !== "impossible"
    : framed && freeze === "possible" && reads(valueType, next);
  return { order: orderOf(!unreadableVersions, rollbackSafe), rollbackSafe, needsFreeze, reason };
}

/** Sorts versions, and removes duplicates. */
function inOrder(versions: readonly VersionedSchema[]): VersionedSchema[] {
  return [...new Map(versions.map((one) => [one.version, one])).values()].sort((a, b) => a.version - b.version);
}

/** Capitalises a sentence, unless it starts with a version's number or a git ref, whose case matters. */
function capitalised(sentence: string): string {
  return sentence.replace(/^(the|commit) /, (word) => word[0]!.toUpperCase() + word.slice(1));
}

/** Words the advice as in `any order; a rollback is safe. …`. */
export function describeRollout({ order, rollbackSafe, reason }: Rollout): string {
  return `${order}; a rollback is ${rollbackSafe ? "safe" : "not safe"}. ${reason}`;
}

function conditionFor(name: string, needsBuild: boolean, frozen: boolean): string {
  if (needsBuild) return `This holds once every reader runs a build that has ${name}.`;
  return frozen ? "" : `Older code can read data from ${name} only if it is given that schema.`;
}

/** Names the hazards. A rollout order only makes reads succeed, so "safe" alone would mislead if they alter data. */
function hazardsBetween(
  checker: PairChecker,
  newer: readonly VersionedSchema[],
  older: readonly VersionedSchema[],
  isOff: (rule: string) => boolean,
): string {
  const findings = newer.flatMap(({ schema: a }) =>
    older.flatMap(({ schema: b }) => [...checker.findings(a, b), ...checker.findings(b, a)]),
  );
  const rules = new Set(
    findings.filter(({ rule, severity }) => severity === "warning" && !isOff(rule)).map(({ rule }) => rule),
  );
  return rules.size > 0 ? `No order prevents its hazards: ${[...rules].sort().join(", ")}.` : "";
}

function readersFirst({ name, failingReaders, freeze }: Facts): string {
  const order = capitalised(
    `${failingReaders} cannot read data from ${name}, so upgrade every reader before any writer.`,
  );
  const noReturn = `Once ${name} is written, readers cannot go back`;
  switch (freeze) {
    case "possible":
      return `${order} Freeze ${name} and deploy that to every reader. ${noReturn} further than that build.`;
    case "done":
      return `${order} ${noReturn} further than the build that froze it.`;
    case "impossible":
      return `${order} A freeze cannot do that here, so the readers need a build that writes ${name}. ${noReturn}.`;
    case "unknown":
    case "unnumbered":
      return `${order} ${noReturn}.`;
  }
}

function reasonFor(facts: Facts): string {
  const { name, unreadableVersions, failingReaders, isUnseen, freeze } = facts;
  const backward = capitalised(`${name} cannot read data from ${unreadableVersions}`);
  const unseen = `code that has never seen ${name} throws UnknownVersionError on it`;
  const mayFreeze = freeze !== "unnumbered" && freeze !== "impossible";
  const advice = "Mend the breaks, or move to a new protocol or topic.";
  if (unreadableVersions && failingReaders)
    return `${backward}, and ${failingReaders} cannot read data from ${name}. ${advice}`;
  if (failingReaders) return readersFirst(facts);
  if (unreadableVersions && isUnseen) {
    return `${backward}, and ${unseen}. ${mayFreeze ? `Freeze ${name} and deploy that; then writers can go first.` : advice}`;
  }
  if (unreadableVersions)
    return `${backward}, so upgrade every writer, and let the older data drain, before any reader. To roll back, take readers back first.`;
  if (isUnseen) {
    const way = mayFreeze
      ? `Freeze ${name} and deploy that to every reader before it is written; a rollback to that build is safe.`
      : "Upgrade every reader before any writer.";
    return `The schemas are compatible, but ${unseen}. ${way}`;
  }
  return capitalised(`${name} and the versions in use read each other's data.`);
}
