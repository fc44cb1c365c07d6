import { basename, dirname } from "node:path";
import type { Finding, Rule } from "../../compat/finding.js";
import { type Level, LEVELS } from "../../compat/level.js";
import { findingKey } from "../check/policy.js";
import { RULES } from "../check/rules.js";
import { own } from "../config/config.js";
import { settingsOf } from "../config/settings.js";
import { CONFIG_NAME, type RuleSeverities, type Waiver } from "../config/types.js";
import { isWithin } from "../files/disk.js";
import { findProtocol } from "../lookup.js";
import type { Protocol, Tree } from "../model.js";
import type { Comparison } from "./comparison.js";
import { gateFinding, inConfig, settingOf } from "./findings.js";

type Setting = Rule["severity"];

const RANKS: Readonly<Record<Setting, number>> = { off: 0, note: 1, warning: 2, error: 3 };

function severityIn(rules: RuleSeverities | undefined, id: string): Setting {
  const rule = RULES[id]!;
  return rule.fixed ? rule.severity : (rules?.[id] ?? rule.severity);
}

function checksLess(level: Level, than: Level): boolean {
  return LEVELS[level].backward < LEVELS[than].backward || LEVELS[level].forward < LEVELS[than].forward;
}

/**
 * Pairs each protocol with itself at the base. A source's settings come from the config alone, so it needs no folder
 * there.
 */
function pairsOf(base: Tree, tree: Tree): [before: Protocol, after: Protocol][] {
  return tree.protocols.flatMap((after) => {
    const before =
      findProtocol(base, after.name) ??
      (after.source && { ...after, ...settingsOf(base, after), magicByte: undefined });
    return before ? [[before, after]] : [];
  });
}

export function magicByteChanges({ base, tree, ref }: Comparison): Finding[] {
  return pairsOf(base, tree).flatMap(([{ name, magicByte: before }, { magicByte: after }]) => {
    if (before === undefined || before === after) return [];
    const change = after === undefined ? "was removed" : `was changed to ${after}`;
    return gateFinding("magic-byte-changed", {
      message: `The magic byte of ${name} is ${before} at ${ref}, and ${change}: old and new code cannot read each other's messages.`,
      fix: `Set settings.${name}.magicByte back to ${before}.`,
      protocol: name,
      ...inConfig(tree, settingOf(tree, name, "magicByte")),
    });
  });
}

function loweredLevels({ base, tree, ref }: Comparison): Finding[] {
  return pairsOf(base, tree).flatMap(([{ name, level: before }, { level: after }]) => {
    if (!checksLess(after, before)) return [];
    return gateFinding("level-lowered", {
      message: `The level of ${name} is ${before} at ${ref} and ${after} here, which no longer checks all that it did.`,
      fix: `Have the change reviewed, or set it back to ${before}.`,
      protocol: name,
      ...inConfig(tree, settingOf(tree, name, "compatibility")),
    });
  });
}

function loweredSeverities({ base, tree, ref }: Comparison): Finding[] {
  const pairs = pairsOf(base, tree);
  return Object.keys(RULES).flatMap((id) => {
    const lowered = (before: Setting, after: Setting, protocol?: string): Finding[] => {
      if (RANKS[after] >= RANKS[before]) return [];
      const finding = gateFinding("severity-lowered", {
        message: `The rule ${id} is "${before}" at ${ref} and "${after}" here${protocol ? `, for ${protocol}` : ""}.`,
        fix: `Have the change reviewed, or set it back to "${before}".`,
        ...(protocol !== undefined && { protocol }),
        ...inConfig(tree, settingOf(tree, protocol, "rules", id)),
      });
      return [finding];
    };
    const [allBefore, allAfter] = [severityIn(base.config.rules, id), severityIn(tree.config.rules, id)];
    const single = pairs.flatMap(([old, { name, rules }]) => {
      const [before, after] = [severityIn(old.rules, id), severityIn(rules, id)];
      return before === allBefore && after === allAfter ? [] : lowered(before, after, name);
    });
    return [...lowered(allBefore, allAfter), ...single];
  });
}

function addedWaivers({ base, tip, tree }: Comparison): Finding[] {
  // Without a version, a new reason makes a new waiver.
  const keyOf = (waiver: Waiver): string =>
    findingKey(waiver) + (findProtocol(base, waiver.protocol) ? "" : waiver.reason);
  const keys = new Set([base, tip].flatMap(({ config }) => config.waivers ?? []).map(keyOf));
  const json = settingOf(tree, undefined, "waivers");
  return (tree.config.waivers ?? []).flatMap((waiver, index) => {
    if (keys.has(keyOf(waiver))) return [];
    const { protocol, version, rule, path, reason } = waiver;
    return gateFinding("waiver-added", {
      message: `A new waiver accepts ${rule} in ${protocol}${version === undefined ? "" : ` v${version}`}: ${JSON.stringify(reason)}.`,
      fix: "Have it reviewed.",
      protocol,
      ...(version !== undefined && { version }),
      path,
      ...inConfig(tree, json?.kind === "array" ? json.items[index] : undefined),
    });
  });
}

function retirements({ base, tree, ref, inPlace }: Comparison): Finding[] {
  const names = [
    ...base.protocols.map(({ name }) => name),
    ...(inPlace?.removed ?? []).map(({ shortName }) => shortName),
  ];
  return [...new Set(names)].flatMap((name) => {
    const reason = own(tree.config.retired, name);
    if (reason === undefined) return [];
    return gateFinding("protocol-retired", {
      message: `${name} is released at ${ref} and retired here, so code can no longer read its data: ${JSON.stringify(reason)}.`,
      fix: "Have it reviewed.",
      protocol: name,
      ...inConfig(tree, settingOf(tree, undefined, "retired", name)),
    });
  });
}

function droppedSources({ base, tree, ref }: Comparison): Finding[] {
  if (!base.config.sources?.length || tree.sources || tree.foreign || tree.config.sources?.length) return [];
  return [
    gateFinding("type-removed", {
      message: `The config has the sources ${base.config.sources.join(", ")} at ${ref}, and none here, so nothing compares their types.`,
      fix: "Restore them. To move them into a tree, have the change reviewed, and edit no schema on the same branch.",
      ...inConfig(tree, undefined),
    }),
  ];
}

/**
 * Reports where the config is less strict than the base's. These findings take the stricter of the two configs'
 * severities and cannot be waived, or else a change could switch off the report of itself.
 */
export function loosenedSettings(comparison: Comparison): Finding[] {
  const { base, tree } = comparison;
  const findings = [loweredLevels, loweredSeverities, addedWaivers, retirements, droppedSources].flatMap((find) =>
    find(comparison),
  );
  return findings.flatMap((finding) => {
    const [before, after] = [base, tree].map((side) =>
      severityIn(findProtocol(side, finding.protocol)?.rules ?? side.config.rules, finding.rule),
    ) as [Setting, Setting];
    const severity = RANKS[before] > RANKS[after] ? before : after;
    return severity === "off" ? [] : { ...finding, severity };
  });
}

/** Reports the repository's configs that the branch has deleted, and that none of the compared trees continues. */
export function removedConfigs(comparisons: readonly Comparison[]): Finding[] {
  const continued = new Set(comparisons.map(({ base }) => base.configFile));
  // A config that has only sources has moved if they have.
  const formerSources = comparisons.flatMap(({ inPlace }) =>
    [...(inPlace?.past.predecessors ?? [])].flatMap(([now, before]) => (now.path === before.path ? [] : before.path)),
  );
  const hasMoved = (file: string): boolean =>
    continued.has(file) || formerSources.some((path) => isWithin(dirname(file), path));
  const oneForEachRepository = new Map(comparisons.map((one) => [one.git.root, one])).values();
  return [...oneForEachRepository].flatMap(({ git, commits, ref, tree }) =>
    git
      .departedSince(commits.mergeBase, ["json"], "D")
      .filter((file) => basename(file) === CONFIG_NAME && !hasMoved(file) && !tree.source.read(file))
      .map((file) =>
        gateFinding("config-removed", {
          message: `${tree.display(file)} exists at ${ref} and is deleted here, so nothing checks its schemas.`,
          fix: "Restore it, or have its removal reviewed.",
          file: tree.display(file),
        }),
      ),
  );
}
