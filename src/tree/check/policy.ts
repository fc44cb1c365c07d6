// Applies the config's rule severities and waivers to findings.
import { amend, type Finding } from "../../compat/finding.js";
import { isAvoidable } from "../../compat/rules/table.js";
import { groupBy } from "../../schema/groups.js";
import { itemsOf, member } from "../../schema/json.js";
import { own } from "../config/config.js";
import type { Waiver } from "../config/types.js";
import type { Protocol, Tree } from "../model.js";
import { Attributions, checkedProtocols } from "../sources/attribution.js";
import { ruleNamed } from "./rules.js";
import { treeFinding } from "./tree-rules.js";

export function findingKey({ protocol, version, rule, path }: Finding | Waiver): string {
  return JSON.stringify([protocol, version, rule, path]);
}

/** Adds advice on waivers, which the checker leaves out because the library and the registry have none. */
export function withWaiverAdvice(finding: Finding): Finding {
  if (!isAvoidable(finding)) return finding;
  return amend(finding, { fix: `${finding.fix!} Where no such value will reach that reader, waive this finding.` });
}

/** Finds the waiver for a finding: under its protocol, or under the source type that holds its place. */
function waiverFinder(tree: Tree): (finding: Finding) => Waiver | undefined {
  const spent = tree.sources?.spentWaivers;
  const unspent = (tree.config.waivers ?? []).filter((waiver) => !spent?.has(waiver));
  const byRule = groupBy(unspent, ({ rule }) => rule);
  const attributions = new Attributions(tree);
  const sources = new Map(
    checkedProtocols(tree).map(({ name, source, inPlace }) => [name, inPlace && source?.shortName]),
  );
  return (finding) => {
    const waivers = byRule.get(finding.rule);
    if (!waivers) return undefined;
    const accepts = (name: string | undefined, path: string, version: number | undefined) => (waiver: Waiver) => {
      const shortName = sources.get(name ?? "");
      // A schema that is edited in place has no version numbers, so the waiver's version is ignored.
      const isVersion = Boolean(shortName) || version === undefined || waiver.version === version;
      return (waiver.protocol === name || waiver.protocol === shortName) && waiver.path === path && isVersion;
    };
    const { owner, path } = attributions.of(finding) ?? {};
    const own = waivers.findLast(accepts(finding.protocol, finding.path, finding.version));
    if (own || !owner || owner.name === finding.protocol) return own;
    return waivers.findLast(accepts(owner.name, path!, owner.versions.at(-1)!.version));
  };
}

/** Gives each finding its configured severity, turns waived ones into notes, and drops those of rules that are off. */
export function applyPolicy(tree: Tree, findings: readonly Finding[]): Finding[] {
  // Looking up the settings takes a pass over all protocols.
  if (findings.length === 0) return [];
  const { config } = tree;
  const severities = new Map<string | undefined, Protocol["rules"]>(
    checkedProtocols(tree).map((p) => [p.name, p.rules]),
  );
  const waiverOf = waiverFinder(tree);
  return findings.flatMap((finding) => {
    const rule = ruleNamed(finding.rule);
    if (rule?.fixed) return [finding];
    const set = own(severities.get(finding.protocol) ?? config.rules, finding.rule);
    const severity = set ?? (rule?.severity === "off" ? "off" : finding.severity);
    if (severity === "off") return [];
    const waived = waiverOf(finding)?.reason;
    if (waived !== undefined) return [amend(finding, { severity: "note", waived })];
    return [severity === finding.severity ? finding : amend(finding, { severity })];
  });
}

function adviceFor(waiver: Waiver, findings: readonly Finding[]): string {
  const keys = (["version", "rule", "path"] as const).filter((key) => waiver[key] !== undefined);
  for (const finding of findings.filter(({ protocol }) => protocol === waiver.protocol)) {
    const [key, ...more] = keys.filter((one) => finding[one] !== waiver[one]);
    if (key && more.length === 0 && finding[key] !== undefined) {
      return `Did you mean "${key}": ${JSON.stringify(finding[key])}? Otherwise remove it.`;
    }
  }
  return "Remove it.";
}

/**
 * Reports the waivers that match no finding. It skips those that this run cannot judge: waivers of the gate's or the
 * registry's rules, of a protocol with an invalid version, and of a schema that is edited in place and was compared
 * with no base.
 */
export function unusedWaivers(tree: Tree, findings: readonly Finding[]): Finding[] {
  const { waivers = [] } = tree.config;
  if (!tree.configJson || tree.foreign || waivers.length === 0) return [];
  const places = itemsOf(member(tree.configJson, "waivers"));
  const waiverOf = waiverFinder(tree);
  const used = new Set(findings.flatMap((finding) => waiverOf(finding) ?? []).map(findingKey));
  const open = findings.filter((finding) => !waiverOf(finding));
  const spent = tree.sources?.spentWaivers;
  const whole = checkedProtocols(tree).filter((p) => p.versions.every(({ schema }) => schema) && (!p.inPlace || spent));
  const names = new Set(whole.flatMap(({ name, source }) => [name, source?.shortName]));
  return waivers.flatMap((waiver, index) => {
    const { protocol, version, rule, path } = waiver;
    const { kind } = ruleNamed(rule) ?? {};
    if (used.has(findingKey(waiver)) || !names.has(protocol) || kind === "gate" || kind === "registry") return [];
    const what = `The waiver of ${rule} in ${protocol}${version === undefined ? "" : ` v${version}`}`;
    const [message, fix] = spent?.has(waiver)
      ? [`${what} was for an earlier change.`, "Remove it. To accept this change too, give it a new reason."]
      : [`${what} matches no finding.`, adviceFor(waiver, open)];
    const place = { ...places[index]!.location, file: tree.display(tree.configFile), protocol };
    return [treeFinding("unused-waiver", { message, path, fix, ...place, ...(version !== undefined && { version }) })];
  });
}
