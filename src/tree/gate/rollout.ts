// Advises on how to roll out each new version, and reports the steps of a rollout that a branch skips or undoes.
import type { Finding } from "../../compat/finding.js";
import type { Rollout } from "../../compat/rollout.js";
import { checkedDigest } from "../../schema/meaning.js";
import { inVersion } from "../check/tree-rules.js";
import { describeVersions } from "../load/layout.js";
import { findProtocol, findVersion, validVersions } from "../lookup.js";
import type { Protocol, Tree, Version } from "../model.js";
import { freezeObstacles, generatedBuild, rolloutOf, withRelease } from "../release/build.js";
import type { Comparison } from "./comparison.js";
import { gateFinding, inConfig, isManaged, meaningOf, settingOf } from "./findings.js";

export interface VersionRollout {
  readonly protocol: string;
  /** Undefined for a protocol that is edited in place. */
  readonly version: number | undefined;
  readonly rollout: Rollout;
}

/** Whether code from the other branch reads the version. */
function isDeployed({ base, tip }: Comparison, name: string, version: Version): boolean {
  const [before, latest] = [base, tip].map((side) => findVersion(side, name, version.version));
  return before?.released === true || (latest?.released === true && meaningOf(latest) === meaningOf(version));
}

function inPlaceArrival(protocol: Protocol): VersionRollout[] {
  const { versions, source } = protocol;
  const earlier = validVersions(versions.slice(0, -1));
  const [next, latest] = [validVersions(versions.slice(-1))[0], earlier.at(-1)];
  if (!next || !latest || checkedDigest(next.schema) === checkedDigest(latest.schema)) return [];
  return [{ protocol: source!.shortName, version: undefined, rollout: rolloutOf(protocol, next, earlier, false) }];
}

/**
 * Advises on each staged version. With a comparison, also on each version that the branch releases or starts to write.
 */
export function rolloutAdvice(tree: Tree, comparison?: Comparison): VersionRollout[] {
  return tree.protocols.flatMap((protocol): VersionRollout[] => {
    const { name, versions, current } = protocol;
    // The advice knows only the merge base, so it would call a clash with a newer definition safe.
    if (comparison?.clashes?.some((finding) => finding.protocol === name)) return [];
    if (protocol.inPlace) return inPlaceArrival(protocol);
    const before = comparison && findProtocol(comparison.base, name);
    const isKnown = (version: Version): boolean => (before ? isDeployed(comparison, name, version) : version.released);
    const startsWriting = ({ version }: Version): boolean =>
      version === current && current > (before?.current ?? current);
    // A version that is inserted below a deployed one is never rolled out.
    const newest = versions.findLast(isKnown)?.version ?? -Infinity;
    const arriving = versions.filter((one) => one.version > newest || startsWriting(one));
    const atTip = (comparison && findProtocol(comparison.tip, name)?.versions) ?? [];
    const onlyAtTip = atTip.filter(({ version, released }) => released && !findVersion(tree, name, version));
    const inUse = [...versions.filter(isKnown), ...onlyAtTip];
    return arriving.flatMap((arrival) => {
      const { version, schema } = arrival;
      const earlier = validVersions(inUse.filter((one) => one.version < version));
      if (!schema || earlier.length === 0) return [];
      const rollout = rolloutOf(protocol, { version, schema }, earlier, isKnown(arrival), before);
      return { protocol: name, version, rollout };
    });
  });
}

export function skippedSteps(comparison: Comparison): Finding[] {
  const { tree, base, tip, ref } = comparison;
  return tree.protocols.flatMap((protocol) => {
    const { name, versions, current } = protocol;
    const before = findProtocol(base, name);
    const written = versions.find(({ version }) => version === current)!;
    if (!before || current <= before.current || isDeployed(comparison, name, written)) return [];
    const place = { ...inVersion(tree, written), protocol: name, version: current };
    const pin = `\`avrolve pin ${name} ${before.current}\``;
    const canFreeze = freezeObstacles(before, current, withRelease(protocol, current, before.current)).length === 0;
    const unfrozen = gateFinding("freeze-skipped", {
      message: `This branch writes ${name} v${current}, which code from ${ref} has never seen and cannot read without a schema source.`,
      fix: canFreeze
        ? `Run ${pin}, so that v${current} is only read; deploy that, and run \`avrolve promote ${name}\` in a later change.`
        : `No build can read v${current} and still write v${before.current}. Make the change in steps that read each other's data.`,
      ...place,
    });
    if ([base, tip].some((side) => findVersion(side, name, current))) return unfrozen;
    const unpinned = gateFinding("new-version-unpinned", {
      message: `${name} v${current} arrives without a pin, so merging it changes what code writes.`,
      fix: `Run ${pin}, and promote v${current} in a later change.`,
      ...place,
    });
    return [unpinned, unfrozen];
  });
}

/**
 * Reports a pin to an older version. It is one line of a diff, which does not show that it changes what code writes and
 * can read.
 */
export function rollbacks({ tree, base, ref }: Comparison): Finding[] {
  if (!isManaged(base)) return [];
  return tree.protocols.flatMap((protocol) => {
    const { name, current } = protocol;
    const before = findProtocol(base, name)?.current;
    // A version that is removed or withdrawn has a finding of its own.
    if (before === undefined || before <= current || !findVersion(tree, name, before)?.released) return [];
    const build = generatedBuild(protocol);
    const unreadable = (build?.unread ?? []).filter((version) => version > current && version <= before);
    const type = build?.valueType.version ?? current;
    const loss = unreadable.length > 0 ? ` It cannot read all data written with ${describeVersions(unreadable)}.` : "";
    const typeNote =
      type === current
        ? ""
        : ` Its values have the type of v${type}, so \`encode\` throws on what v${current} cannot hold.`;
    const finding = gateFinding("version-rolled-back", {
      message: `Code writes ${name} v${before} at ${ref}, and v${current} here.${loss}${typeNote}`,
      fix: `See what it ${type === current ? "drops" : "can no longer write"} with \`avrolve diff ${name} ${before} ${current}\`. If no rollback is meant, run \`avrolve promote ${name} --to ${before}\`.`,
      ...inConfig(tree, settingOf(tree, undefined, "versionOverrides", name)),
      protocol: name,
      version: current,
    });
    return loss ? { ...finding, severity: "warning" } : finding;
  });
}
