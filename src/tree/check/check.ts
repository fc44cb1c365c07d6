import { amend, type Finding } from "../../compat/finding.js";
import { causeOf } from "../../compat/history/causes.js";
import { checkHistory, checkLatest } from "../../compat/history/check.js";
import { lintsOf } from "../../compat/rules/linter.js";
import { TOLERATED_RULES } from "../../compat/rules/table.js";
import { groupByEach } from "../../schema/groups.js";
import { namedTypesOf } from "../../schema/model.js";
import type { VersionedSchema } from "../../schema/versions.js";
import type { ValueOptions } from "../../wire/codec.js";
import { referencedBy } from "../load/references.js";
import { SharedTypes } from "../load/shared-types.js";
import { lockFindings } from "../lock/findings.js";
import { digestOf, entriesOf, lockOf } from "../lock/lock.js";
import { validVersions } from "../lookup.js";
import type { Lock, Protocol, Sources, Tree } from "../model.js";
import { Attributions, checkedProtocols } from "../sources/attribution.js";
import { withAvscUnions } from "./avsc-unions.js";
import { applyPolicy, findingKey, unusedWaivers, withWaiverAdvice } from "./policy.js";
import { ruleNamed } from "./rules.js";

export interface CheckOptions {
  /** Further findings. Each replaces the lock's finding of the same rule and version, if there is one. */
  readonly findings?: readonly Finding[] | undefined;
  /** The lock to use in place of the tree's. It alone decides what is inherited, and its digests win. */
  readonly lock?: Lock | undefined;
  /** The tree at the base. Findings that its value options or shared types already caused count as inherited. */
  readonly base?: Tree | undefined;
}

function findingsAmong(history: readonly VersionedSchema[], { name, level, options }: Protocol): Finding[] {
  const findings = checkHistory(name, history, level, options);
  return options.values === "avsc" && level !== "NONE" ? withAvscUnions(findings, name, history, options) : findings;
}

/** Checks only the last version against the others. The findings name no version. */
function findingsOfLatest(history: readonly VersionedSchema[], { name, level, options }: Protocol): Finding[] {
  const findings = checkLatest(name, history, level, options);
  const hasShapes = options.values === "avsc" && level !== "NONE";
  return (hasShapes ? withAvscUnions(findings, name, history.slice(-2), options) : findings).map(withWaiverAdvice);
}

/**
 * Checks a history, and marks the findings of locked, unchanged versions as inherited. The lock does not hold the value
 * options, so a break that they cause is inherited only if it also occurs under `pastOptions`.
 */
function historyFindings(protocol: Protocol, lock: Lock | undefined, pastOptions: ValueOptions | undefined): Finding[] {
  const { name, versions, inPlace } = protocol;
  const history = validVersions(versions);
  const ownLocked = new Set<number | undefined>(versions.filter((one) => one.locked).map(({ version }) => version));
  // Only `init` and `pull` lock an invalid name or default, so one that the branch has locked is already in use.
  const isOld = ({ version, rule }: Finding): boolean =>
    ownLocked.has(version) && (inPlace === true || TOLERATED_RULES.includes(rule));
  const findings = findingsAmong(history, protocol)
    .map(withWaiverAdvice)
    .map((finding) => (isOld(finding) ? amend(finding, { inherited: true }) : finding));
  const digests = lock?.get(name);
  if (inPlace || !digests || findings.length === 0) return findings;

  const locked = history.filter(({ version }) => digests.has(version));
  const intact = locked.filter(({ version, schema }) => digests.get(version) === digestOf(schema));
  const numbers = new Set<number | undefined>(intact.map(({ version }) => version));
  // A version that is inserted below a locked one causes new findings in the locked one, which are not inherited.
  const hasInsertion = locked.some((one, index) => one !== history[index]);
  const past = hasInsertion ? new Set(findingsAmong(locked, protocol).map(findingKey)) : undefined;
  const isOfOptions = ({ rule }: Finding): boolean => rule === "default-without-value";
  const underPastOptions =
    pastOptions && findings.some(isOfOptions) ? findingsAmong(history, { ...protocol, options: pastOptions }) : [];
  const old = new Set(underPastOptions.map(findingKey));
  return findings.map((finding) => {
    if (!numbers.has(finding.version)) return finding;
    if (isOfOptions(finding) && !old.has(findingKey(finding))) {
      const fix = pastOptions
        ? `v${finding.version!} cannot change, and the read worked before this change of the value options. Set them back for ${name}.`
        : `v${finding.version!} cannot change, so the value options of ${name} must give that default a value. If no such data is left to read, waive this finding.`;
      return amend(finding, { fix });
    }
    if (past?.has(findingKey(finding)) ?? true) return amend(finding, { inherited: true });
    const fix = `v${finding.version!} cannot change. Mend the version that was added below it, or move that above the highest.`;
    return amend(finding, { fix });
  });
}

/** Checks a schema that is edited in place. An invalid name or default is an error only if git shows that it is new. */
function inPlaceFindings(protocol: Protocol, { oldFaults, spentWaivers }: Sources): Finding[] {
  const { schema } = protocol.versions.at(-1)!;
  if (!schema) return [];
  const placeOf = ({ rule, file, line, column }: Finding): string => JSON.stringify([rule, file, line, column]);
  const keys = new Map(lintsOf(schema).map(({ key, finding }) => [placeOf(finding), key]));
  const hasBase = spentWaivers !== undefined;
  const isUnknown = (finding: Finding): boolean =>
    causeOf(finding) !== undefined &&
    (protocol.unknownPaths ?? []).some(
      (path) => finding.path.startsWith(path) && /^$|^[.<[{]/.test(finding.path.slice(path.length)),
    );
  const findings = findingsOfLatest(validVersions(protocol.versions), protocol).filter((one) => !isUnknown(one));
  return findings.map((finding) => {
    if (!TOLERATED_RULES.includes(finding.rule) || oldFaults?.has(keys.get(placeOf(finding))!) === false)
      return finding;
    return amend(finding, hasBase ? { inherited: true } : { severity: "warning" });
  });
}

/**
 * Whether the protocol differs only from locked versions of the protocols that it refers to. It never has to take those
 * changes.
 */
function differsOnlyFromLocked(tree: Tree, protocol: Protocol, files: ReadonlySet<string | undefined>): boolean {
  const referenced = referencedBy(tree, protocol);
  const isLocked = referenced.length > 0 && referenced.every(({ versions }) => versions.at(-1)!.locked);
  return isLocked && !tree.sharedFiles.some((file) => files.has(tree.display(file)));
}

/** Checks the next version that each protocol would get from the edits to shared types and referenced protocols. */
function sharedTypeFindings(tree: Tree): Finding[] {
  const usersOfShared = tree.protocols.filter(
    ({ versions, referencedFiles = [] }) =>
      referencedFiles.length > 0 || (tree.sharedFiles.length > 0 && versions.at(-1)!.otherFiles.length > 0),
  );
  if (usersOfShared.length === 0) return [];
  const shared = new SharedTypes(tree);
  const behind = usersOfShared.flatMap((protocol) => {
    const next = shared.nextVersionOf(protocol);
    return next
      ? { protocol, next, files: new Set(namedTypesOf(next.schema).map(({ location }) => location.file)) }
      : [];
  });
  const usersByFile = groupByEach(behind, ({ files }) => [...files]);
  return behind.flatMap(({ protocol, next, files }) =>
    findingsOfLatest([...validVersions(protocol.versions), next], protocol)
      .filter(({ inherited }) => !inherited)
      .map((finding) => {
        const users = (usersByFile.get(finding.file) ?? []).map((one) => one.protocol.name);
        return amend(finding, {
          version: next.version,
          ...(differsOnlyFromLocked(tree, protocol, files) && { inherited: true }),
          message: `The shared types have changed, and the next version would take the change. ${finding.message}`,
          fix: `${finding.fix!} To stage the change in each protocol that takes it: avrolve bump ${users.join(" ")}`,
        });
      }),
  );
}

function newSharedTypeFindings(tree: Tree, base: Tree | undefined): Finding[] {
  const findings = sharedTypeFindings(tree);
  const keyOf = (finding: Finding): string => findingKey({ ...finding, version: 0 }) + (causeOf(finding) ?? "");
  const old = new Set(base && findings.length > 0 ? sharedTypeFindings(base).map(keyOf) : []);
  return findings.map((finding) => (old.has(keyOf(finding)) ? amend(finding, { inherited: true }) : finding));
}

function asNotesWhereInherited(findings: readonly Finding[]): Finding[] {
  return findings.map((finding) => (finding.inherited ? amend(finding, { severity: "note" }) : finding));
}

export function byPlace(a: Finding, b: Finding): number {
  const [first, second] = [a.protocol ?? "", b.protocol ?? ""];
  if (first !== second) return first < second ? -1 : 1;
  return (a.version ?? -Number.MAX_SAFE_INTEGER) - (b.version ?? -Number.MAX_SAFE_INTEGER);
}

/**
 * Checks the whole tree. The findings are sorted by protocol and version, and have the severities that the config and
 * the lock give them.
 */
export function checkTree(tree: Tree, { findings: extra = [], lock = tree.lock, base }: CheckOptions = {}): Finding[] {
  const subject = (finding: Finding): string => findingKey({ ...finding, path: "" });
  const replaced = new Set(extra.map(subject));
  const bothLocks = lockOf([...entriesOf(tree.lock), ...entriesOf(lock)]);
  const pastOptions = new Map(base?.protocols.map(({ name, options }) => [name, options]));
  const attributions = new Attributions(tree);
  const ofProtocols = checkedProtocols(tree).flatMap((protocol) =>
    tree.sources && protocol.versions.at(-1)!.label !== undefined
      ? inPlaceFindings(protocol, tree.sources)
      : historyFindings(protocol, lock, pastOptions.get(protocol.name)),
  );
  const found = [
    ...tree.findings,
    ...lockFindings(tree, bothLocks).filter((finding) => !replaced.has(subject(finding))),
    // A lint in a shared source is reported for that type, and not again for each type that uses it.
    ...ofProtocols.filter((finding) => ruleNamed(finding.rule)?.kind !== "lint" || !attributions.isElsewhere(finding)),
    ...newSharedTypeFindings(tree, base),
    ...extra,
  ];
  return asNotesWhereInherited(applyPolicy(tree, [...found, ...unusedWaivers(tree, found)])).sort(byPlace);
}

/** Checks the versions of one protocol, without the cost of checking the others. */
export function checkProtocol(tree: Tree, protocol: Protocol): Finding[] {
  const own = historyFindings(protocol, tree.lock, undefined);
  return asNotesWhereInherited(applyPolicy(tree, own));
}

export function errorsIn(findings: readonly Finding[]): Finding[] {
  return findings.filter(({ severity }) => severity === "error");
}
