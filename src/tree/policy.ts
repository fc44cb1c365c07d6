// What the config makes of findings: rule severities and waivers.
import { amend, type Finding } from "../compat/finding.js";
import { isAvoidable } from "../compat/rules.js";
import { itemsOf, member } from "../schema/json.js";
import type { Waiver } from "./config-type.js";
import { own } from "./config.js";
import type { Tree } from "./model.js";
import { ruleNamed } from "./rules.js";
import { treeFinding } from "./tree-rules.js";

export function identityOf({ protocol, version, rule, path }: Finding | Waiver): string {
  return JSON.stringify([protocol, version, rule, path]);
}

/** The checker's own fixes say nothing of waivers, which the library and the registry lack. */
export function withWaiverAdvice(finding: Finding): Finding {
  if (!isAvoidable(finding)) return finding;
  return amend(finding, { fix: `${finding.fix!} Where no such value will reach that reader, waive this finding.` });
}

/** Drops the findings of rules that are off. */
export function applyPolicy({ config, protocols }: Tree, findings: readonly Finding[]): Finding[] {
  const severities = new Map<string | undefined, Tree["config"]["rules"]>(protocols.map((p) => [p.name, p.rules]));
  const waivers = new Map(config.waivers?.map((waiver) => [identityOf(waiver), waiver.reason]));
  return findings.flatMap((finding) => {
    const rule = ruleNamed(finding.rule);
    if (rule?.fixed) return [finding];
    const set = own(severities.get(finding.protocol) ?? config.rules, finding.rule);
    const severity = set ?? (rule?.severity === "off" ? "off" : finding.severity);
    if (severity === "off") return [];
    const waived = waivers.get(identityOf(finding));
    if (waived !== undefined) return [amend(finding, { severity: "note", waived })];
    return [severity === finding.severity ? finding : amend(finding, { severity })];
  });
}

function adviceFor(waiver: Waiver, findings: readonly Finding[]): string {
  const keys = ["version", "rule", "path"] as const;
  for (const finding of findings.filter(({ protocol }) => protocol === waiver.protocol)) {
    const [key, ...more] = keys.filter((one) => finding[one] !== waiver[one]);
    if (key && more.length === 0 && finding[key] !== undefined) {
      return `Did you mean "${key}": ${JSON.stringify(finding[key])}? Otherwise remove it.`;
    }
  }
  return "Remove it.";
}

/** Passes over waivers that this run cannot judge: the gate's, a registry's, and those of a protocol that is not wholly there. */
export function unusedWaivers(tree: Tree, findings: readonly Finding[]): Finding[] {
  const { waivers = [] } = tree.config;
  if (!tree.configJson || tree.foreign || waivers.length === 0) return [];
  const places = itemsOf(member(tree.configJson, "waivers"));
  const found = new Set(findings.map(identityOf));
  const waived = new Set(waivers.map(identityOf));
  const open = findings.filter((finding) => !waived.has(identityOf(finding)));
  const whole = new Set(tree.protocols.filter((p) => p.versions.every(({ schema }) => schema)).map((p) => p.name));
  return waivers.flatMap((waiver, index) => {
    const { protocol, version, rule, path } = waiver;
    const { kind } = ruleNamed(rule) ?? {};
    if (found.has(identityOf(waiver)) || !whole.has(protocol) || kind === "gate" || kind === "registry") return [];
    const message = `The waiver of ${rule} in ${protocol} v${version} matches no finding.`;
    const place = { ...places[index]!.location, file: tree.display(tree.configFile), protocol, version };
    return [treeFinding("unused-waiver", { message, path, fix: adviceFor(waiver, open), ...place })];
  });
}
