import type { Finding } from "../../compat/finding.js";
import { PairChecker } from "../../compat/pair.js";
import { describeVersions } from "../layout.js";
import { findProtocol, findVersion, validVersions } from "../lookup.js";
import type { Comparison } from "./comparison.js";
import { gateFinding, inConfig, isManaged, settingOf } from "./support.js";

/** A pin is one line of a diff, which does not show that it changes what code writes and can read. */
export function rollbacks({ tree, base, ref }: Comparison): Finding[] {
  if (!isManaged(base)) return [];
  return tree.protocols.flatMap(({ name, current, versions, options }) => {
    const before = findProtocol(base, name)?.current;
    // A version that is removed or withdrawn has a finding of its own.
    if (before === undefined || before <= current || !findVersion(tree, name, before)?.released) return [];
    const reader = findVersion(tree, name, current)!.schema;
    const checker = new PairChecker(options);
    const unreadable = validVersions(versions.filter(({ version }) => version > current && version <= before))
      .filter(({ schema }) => reader && !checker.canRead(reader, schema))
      .map(({ version }) => version);
    const loss = unreadable.length > 0 ? ` It cannot read all data written with ${describeVersions(unreadable)}.` : "";
    const finding = gateFinding("version-rolled-back", {
      message: `Code writes ${name} v${before} at ${ref}, and v${current} here.${loss}`,
      fix: `See what it drops with \`avrolve diff ${name} ${before} ${current}\`. If no rollback is meant, run \`avrolve promote ${name} --to ${before}\`.`,
      ...inConfig(tree, settingOf(tree, undefined, "versionOverrides", name)),
      protocol: name,
      version: current,
    });
    return loss ? { ...finding, severity: "warning" } : finding;
  });
}
