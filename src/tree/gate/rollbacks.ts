import type { Finding } from "../../compat/finding.js";
import { describeVersions } from "../load/layout.js";
import { findProtocol, findVersion } from "../lookup.js";
import { generatedBuild } from "../release/build.js";
import type { Comparison } from "./comparison.js";
import { gateFinding, inConfig, isManaged, settingOf } from "./support.js";

/** A pin is one line of a diff, which does not show that it changes what code writes and can read. */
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
    const kept =
      type === current
        ? ""
        : ` Its values have the type of v${type}, so \`encode\` throws on what v${current} cannot hold.`;
    const finding = gateFinding("version-rolled-back", {
      message: `Code writes ${name} v${before} at ${ref}, and v${current} here.${loss}${kept}`,
      fix: `See what it ${type === current ? "drops" : "can no longer write"} with \`avrolve diff ${name} ${before} ${current}\`. If no rollback is meant, run \`avrolve promote ${name} --to ${before}\`.`,
      ...inConfig(tree, settingOf(tree, undefined, "versionOverrides", name)),
      protocol: name,
      version: current,
    });
    return loss ? { ...finding, severity: "warning" } : finding;
  });
}
