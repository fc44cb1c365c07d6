// Two branches may avoid a collision by taking different numbers. Their versions then first meet in the merge.
import { amend, type Finding } from "../../compat/finding.js";
import { checkHistory } from "../../compat/history.js";
import { identityOf } from "../check/policy.js";
import { describeVersions } from "../load/layout.js";
import { findProtocol, findVersion, validVersions } from "../lookup.js";
import type { Version } from "../model.js";
import type { Comparison } from "./comparison.js";

/** The breaks and hazards that neither branch has alone, where each adds a version that the other lacks. */
export function interleavedFindings({ tree, base, tip, ref }: Comparison): Finding[] {
  return tree.protocols.flatMap(({ name, versions, level, options }) => {
    const others = findProtocol(tip, name)?.versions ?? [];
    const isOneSided = ({ version }: Version): boolean =>
      [base, tree, tip].filter((side) => findVersion(side, name, version)).length === 1;
    const added = others.filter(isOneSided);
    if (added.length === 0 || !versions.some(isOneSided)) return [];

    const findingsOf = (history: readonly Version[]): Finding[] =>
      checkHistory(name, validVersions(history), level, options);
    const known = new Set([versions, others].flatMap(findingsOf).map(identityOf));
    const origin = `${ref} has added ${describeVersions(added.map(({ version }) => version))} since this branch left it.`;
    return findingsOf([...versions, ...added])
      .filter((finding) => !known.has(identityOf(finding)))
      .map((finding) =>
        amend(finding, {
          message: `${finding.message} ${origin}`,
          fix: `Merge ${ref}, and make this branch's change on top of its highest version.`,
        }),
      );
  });
}
