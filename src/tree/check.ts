import { amend, type Finding } from "../compat/finding.js";
import { checkHistory } from "../compat/history.js";
import type { VersionedSchema } from "../schema/versioned.js";
import type { ValueOptions } from "../wire/codec.js";
import { withAvscUnions } from "./avsc-unions.js";
import { lockFindings } from "./lock-findings.js";
import { digestOf, entriesOf, lockOf } from "./lock.js";
import { validVersions } from "./lookup.js";
import type { Lock, Protocol, Tree } from "./model.js";
import { applyPolicy, identityOf, unusedWaivers, withWaiverAdvice } from "./policy.js";

export interface Extra {
  /** Each replaces the lock's finding of the same rule and version, if there is one. */
  readonly findings?: readonly Finding[] | undefined;
  /** Stands in for the tree's: it alone says what is inherited, and its digests win. */
  readonly lock?: Lock | undefined;
  /** The value options that the locked versions had, by protocol. A break that only today's cause is not inherited. */
  readonly pastOptions?: ReadonlyMap<string, ValueOptions> | undefined;
}

function findingsAmong(history: readonly VersionedSchema[], { name, level, options }: Protocol): Finding[] {
  const findings = checkHistory(name, history, level, options);
  return options.values === "avsc" && level !== "NONE" ? withAvscUnions(findings, name, history, options) : findings;
}

/** A history's findings, with those of the versions that are locked and unchanged marked as inherited. */
function historyFindings(protocol: Protocol, lock: Lock | undefined, pastOptions: ValueOptions | undefined): Finding[] {
  const { name, versions } = protocol;
  const history = validVersions(versions);
  const findings = findingsAmong(history, protocol).map(withWaiverAdvice);
  const digests = lock?.get(name);
  if (!digests || findings.length === 0) return findings;

  const locked = history.filter(({ version }) => digests.has(version));
  const intact = locked.filter(({ version, schema }) => digests.get(version) === digestOf(schema));
  const numbers = new Set<number | undefined>(intact.map(({ version }) => version));
  // A version slipped in below a locked one causes findings in that one which are no part of its past.
  const hasInsertion = locked.some((one, index) => one !== history[index]);
  const past = hasInsertion ? new Set(findingsAmong(locked, protocol).map(identityOf)) : undefined;
  const isOfOptions = ({ rule }: Finding): boolean => rule === "default-without-value";
  const underPastOptions =
    pastOptions && findings.some(isOfOptions)
      ? new Set(findingsAmong(history, { ...protocol, options: pastOptions }).map(identityOf))
      : undefined;
  return findings.map((finding) => {
    if (!numbers.has(finding.version)) return finding;
    if (isOfOptions(finding) && underPastOptions?.has(identityOf(finding)) === false) {
      const fix = `v${finding.version!} cannot change, and the read worked before this change of the value options. Set them back for ${name}.`;
      return amend(finding, { fix });
    }
    if (past?.has(identityOf(finding)) ?? true) return amend(finding, { inherited: true });
    const fix = `v${finding.version!} cannot change. Mend the version that was added below it, or move that above the highest.`;
    return amend(finding, { fix });
  });
}

export function byPlace(a: Finding, b: Finding): number {
  const [first, second] = [a.protocol ?? "", b.protocol ?? ""];
  if (first !== second) return first < second ? -1 : 1;
  return (a.version ?? -Number.MAX_SAFE_INTEGER) - (b.version ?? -Number.MAX_SAFE_INTEGER);
}

/** Everything there is to say of a tree, by protocol and version, at the severities that the config and the lock give. */
export function checkTree(tree: Tree, { findings: extra = [], lock = tree.lock, pastOptions }: Extra = {}): Finding[] {
  const subject = (finding: Finding): string => identityOf({ ...finding, path: "" });
  const replaced = new Set(extra.map(subject));
  const bothLocks = lockOf([...entriesOf(tree.lock), ...entriesOf(lock)]);
  const found = [
    ...tree.findings,
    ...lockFindings(tree, bothLocks).filter((finding) => !replaced.has(subject(finding))),
    ...tree.protocols.flatMap((protocol) => historyFindings(protocol, lock, pastOptions?.get(protocol.name))),
    ...extra,
  ];
  return applyPolicy(tree, [...found, ...unusedWaivers(tree, found)])
    .map((finding) => (finding.inherited ? amend(finding, { severity: "note" }) : finding))
    .sort(byPlace);
}

export function errorsAmong(findings: readonly Finding[]): Finding[] {
  return findings.filter(({ severity }) => severity === "error");
}
