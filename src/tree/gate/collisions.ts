import { amend, type Finding } from "../../compat/finding.js";
import { checkHistory } from "../../compat/history/check.js";
import { findingKey } from "../check/policy.js";
import { inVersion } from "../check/tree-rules.js";
import { describeVersions } from "../load/layout.js";
import { findProtocol, findVersion, validVersions } from "../lookup.js";
import type { Version } from "../model.js";
import type { Comparison } from "./comparison.js";
import { gateFinding, meaningOf, shellWord } from "./findings.js";

/**
 * A number that would mean two things once the branches are merged. This branch "added" it as the other did, or
 * "edited" or "removed" it while staged and the other released it, or "released" it and the other changed it.
 */
export interface Collision {
  readonly kind: "added" | "edited" | "removed" | "released";
  readonly protocol: string;
  readonly other: Version;
}

function kindOf(base: Version | undefined, own: Version | undefined, other: Version): Collision["kind"] | undefined {
  if (base?.released) return undefined;
  if (!own) return base && other.released ? "removed" : undefined;
  const [before, here, there] = [base, own, other].map(meaningOf);
  if (here === undefined || here === there) return undefined;
  if (!base) return "added";
  if (other.released && here !== before) return "edited";
  return own.released && there !== before ? "released" : undefined;
}

export function collisionsOf({ tree, base, tip }: Pick<Comparison, "tree" | "base" | "tip">): Collision[] {
  return tip.protocols.flatMap(({ name, versions }) =>
    versions.flatMap((other) => {
      const kind = kindOf(findVersion(base, name, other.version), findVersion(tree, name, other.version), other);
      return kind ? { kind, protocol: name, other } : [];
    }),
  );
}

export function explainCollision(
  { ref, tree, tip }: Pick<Comparison, "ref" | "tree" | "tip">,
  { kind, protocol, other }: Collision,
): { message: string; fix: string } {
  const subject = `${protocol} v${other.version}`;
  const highest = findProtocol(tip, protocol)!.versions.at(-1)!;
  const into = highest.released ? "" : `; with --into-staged it joins v${highest.version}, which is still staged there`;
  const config = tree.display(tree.configFile);
  const isNearest = /^(\.\.\/)*avrolve\.json$/.test(config);
  const command = `avrolve renumber --base ${shellWord(ref)}${isNearest ? "" : ` --config ${shellWord(config)}`}`;
  const fix = `Run \`${command}\` to move this branch's change to v${highest.version + 1}${into}.`;
  switch (kind) {
    case "added":
      return { message: `This branch and ${ref} both add ${subject}, with different schemas.`, fix };
    case "edited":
      return { message: `This branch edits the staged ${subject}, which ${ref} has released since.`, fix };
    case "removed":
      return {
        message: `This branch removes the staged ${subject}, which ${ref} has released since.`,
        fix: `Restore it from ${ref}, and undo its changes in a new version.`,
      };
    case "released":
      return {
        message: `This branch releases ${subject}, which ${ref} has changed since.`,
        fix: `Run \`avrolve unlock ${protocol} ${other.version}\`, merge ${ref}, and release the result.`,
      };
  }
}

export function collisionFindings(comparison: Comparison): Finding[] {
  const { tree } = comparison;
  return collisionsOf(comparison).map((collision) => {
    const { protocol, other } = collision;
    const own = findVersion(tree, protocol, other.version);
    const place = own ? inVersion(tree, own) : { file: tree.display(other.file ?? other.folder) };
    return gateFinding("version-collision", {
      ...explainCollision(comparison, collision),
      ...place,
      protocol,
      version: other.version,
    });
  });
}

/**
 * Two branches may avoid a collision by adding different numbers, so that their versions first meet in the merge. This
 * finds the breaks and hazards that only the merge has.
 */
export function interleavedFindings({ tree, base, tip, ref }: Comparison): Finding[] {
  return tree.protocols.flatMap(({ name, versions, level, options }) => {
    const others = findProtocol(tip, name)?.versions ?? [];
    const isOneSided = ({ version }: Version): boolean =>
      [base, tree, tip].filter((side) => findVersion(side, name, version)).length === 1;
    const added = others.filter(isOneSided);
    if (added.length === 0 || !versions.some(isOneSided)) return [];

    const findingsOf = (history: readonly Version[]): Finding[] =>
      checkHistory(name, validVersions(history), level, options);
    const known = new Set([versions, others].flatMap(findingsOf).map(findingKey));
    const origin = `${ref} has added ${describeVersions(added.map(({ version }) => version))} since this branch left it.`;
    return findingsOf([...versions, ...added])
      .filter((finding) => !known.has(findingKey(finding)))
      .map((finding) =>
        amend(finding, {
          message: `${finding.message} ${origin}`,
          fix: `Merge ${ref}, and make this branch's change on top of its highest version.`,
        }),
      );
  });
}
