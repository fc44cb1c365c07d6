import type { Finding } from "../../compat/finding.js";
import { checkTree } from "../check/check.js";
import { entriesOf, lockOf } from "../lock/lock.js";
import { findProtocol } from "../lookup.js";
import type { Lock } from "../model.js";
import { collisionFindings, interleavedFindings } from "./collisions.js";
import { type Comparison, ofFolders } from "./comparison.js";
import { gateFinding, inConfig } from "./findings.js";
import { baseLock, releasedFindings, removedLock } from "./released.js";
import { rollbacks, skippedSteps } from "./rollout.js";
import { loosenedSettings, magicByteChanges } from "./settings.js";

function folderFindings(comparison: Comparison): Finding[] {
  const { tree, base, ref } = comparison;
  const collisions = collisionFindings(comparison);
  if (base.protocols.length === 0) {
    const message = `${ref} had no protocol tree here when this branch left it, so the branch's own lock says what is history.`;
    const note = gateFinding("no-tree-at-base", { message, ...inConfig(tree, undefined) });
    return [...(tree.protocols.some(({ source }) => !source) ? [note] : []), ...collisions];
  }
  return [
    ...releasedFindings(comparison),
    ...removedLock(comparison),
    ...collisions,
    ...interleavedFindings(comparison).filter(({ protocol }) => !collisions.some((one) => one.protocol === protocol)),
    ...skippedSteps(comparison),
    ...rollbacks(comparison),
    ...magicByteChanges(comparison),
  ];
}

/**
 * Gives the versions whose findings are inherited. That includes the folders that a branch makes from a source's git
 * history, since the gate has already checked that history.
 */
function inheritedVersions(comparison: Comparison): Lock | undefined {
  const { tree, base } = comparison;
  if (base.protocols.length === 0) return tree.lock;
  const isAdopted = (name: string): boolean =>
    findProtocol(tree, name)?.source !== undefined && !findProtocol(base, name);
  return lockOf([...entriesOf(tree.lock).filter(([name]) => isAdopted(name)), ...entriesOf(baseLock(comparison))]);
}

/**
 * Checks the tree with the base in place of the lock, and adds the findings that only a comparison with the base can
 * show.
 */
export function checkAgainstBase(comparison: Comparison): Finding[] {
  const { tree, base, ref, inPlace, clashes = [] } = comparison;
  const folders = ofFolders(comparison);
  const findings = [...folderFindings(folders), ...(inPlace?.findings ?? []), ...clashes];
  const hasPast = base.protocols.length > 0 || (inPlace !== undefined && base.configJson !== undefined);
  if (hasPast && base.fault !== undefined) {
    const message = `At ${ref}, a file cannot be used, and was set aside: ${base.fault.split("\n")[0]!}`;
    findings.push(gateFinding("base-config-unreadable", { message, ...inConfig(tree, undefined) }));
  }
  const checked = checkTree(tree, {
    findings,
    lock: inheritedVersions(folders),
    base: base.fault === undefined ? base : undefined,
  });
  return [...checked, ...(hasPast || inPlace || base.config.sources ? loosenedSettings(comparison) : [])];
}
