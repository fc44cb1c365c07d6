import type { Finding } from "../../compat/finding.js";
import { checkTree } from "../check.js";
import { skippedSteps } from "./arrivals.js";
import { collisionFindings } from "./collisions.js";
import type { Comparison } from "./comparison.js";
import { interleavedFindings } from "./interleaved.js";
import { baseLock, releasedFindings, removedLock } from "./released.js";
import { rollbacks } from "./rollbacks.js";
import { loosenedSettings, magicByteChanges } from "./settings.js";
import { gateFinding, inConfig, isManaged } from "./support.js";

/** All that `checkTree` finds, with the base in place of the lock, and all that only the base can show. */
export function checkAgainstBase(comparison: Comparison): Finding[] {
  const { tree, base, ref } = comparison;
  const collisions = collisionFindings(comparison);
  const place = inConfig(tree, undefined);
  if (base.protocols.length === 0) {
    const message = `${ref} had no protocol tree here when this branch left it, so the branch's own lock says what is history.`;
    return checkTree(tree, { findings: [gateFinding("no-tree-at-base", { message, ...place }), ...collisions] });
  }
  const findings = [
    ...releasedFindings(comparison),
    ...removedLock(comparison),
    ...collisions,
    ...interleavedFindings(comparison).filter(({ protocol }) => !collisions.some((one) => one.protocol === protocol)),
    ...skippedSteps(comparison),
    ...rollbacks(comparison),
    ...magicByteChanges(comparison),
  ];
  if (base.fault !== undefined) {
    const message = `At ${ref}, a file cannot be used, and was set aside: ${base.fault.split("\n")[0]!}`;
    findings.push(gateFinding("base-config-unreadable", { message, ...place }));
  }
  const hasOptions = isManaged(base) && base.fault === undefined;
  const pastOptions = hasOptions ? new Map(base.protocols.map(({ name, options }) => [name, options])) : undefined;
  return [...checkTree(tree, { findings, lock: baseLock(comparison), pastOptions }), ...loosenedSettings(comparison)];
}
