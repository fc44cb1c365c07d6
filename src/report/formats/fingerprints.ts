import type { Finding } from "../../compat/finding.js";
import { sha256Hex } from "../../schema/fingerprint.js";
import type { FormatContext } from "../context.js";
import { withoutHistory } from "../wording.js";

/**
 * Gives each finding of a run an id of its own, which stays the same when lines move. Where there is no version, it also
 * stays the same under another name for the base, and as the base gains commits.
 */
export function fingerprints({ checked: { base } }: FormatContext): (finding: Finding) => string {
  const seen = new Map<string, number>();
  const withoutBase = (message: string): string =>
    withoutHistory(message.replace(/\S+?(?=[.,;:]?(?:\s|$))/g, (word) => (word === base ? "*" : word)));
  return ({ rule, file, protocol, version, path, message }) => {
    // A message may cite a line, so its numbers do not count.
    const words = (version === undefined ? withoutBase(message) : message).replace(/\b\d+\b/g, "");
    const key = JSON.stringify([rule, file, protocol, version, path, words]);
    const occurrence = seen.get(key) ?? 0;
    seen.set(key, occurrence + 1);
    return sha256Hex(`${key}${occurrence}`).slice(0, 32);
  };
}

/** Names a file for every finding, since GitLab and SARIF viewers drop a finding that has none. */
export function fileOf(finding: Finding, { checked }: FormatContext): string {
  return finding.file ?? checked.configFile ?? "avrolve.json";
}
