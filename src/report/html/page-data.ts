import { diffSchemas } from "../../compat/diff.js";
import type { Finding } from "../../compat/finding.js";
import { LEVELS } from "../../compat/level.js";
import { describeRollout } from "../../compat/rollout.js";
import { groupBy } from "../../schema/groups.js";
import { pairCheckerFor } from "../../tree/check/avsc-unions.js";
import { validVersions } from "../../tree/lookup.js";
import type { Protocol, Tree, Version } from "../../tree/model.js";
import { rolloutOf } from "../../tree/release/build.js";
import { MAX_COMPARED, type PageData, type PageProtocol, type PageVersion } from "../page/data.js";
import { passes, tally, verdictLine, worstFirst } from "../summary.js";
import { visible } from "../terminal.js";
import { pageChange, pageFinding } from "./items.js";
import { matrixOf } from "./matrix.js";

function stepTo({ version, schema, released }: Version, protocol: Protocol): PageVersion["step"] {
  const below = protocol.versions.filter((one) => one.version < version);
  const last = validVersions(below).at(-1);
  if (!schema || !last) return undefined;
  // No running code has a staged version.
  const inUse = validVersions(below.filter((one) => one.released)).slice(-MAX_COMPARED);
  const rollout = rolloutOf(protocol, { version, schema }, inUse, released);
  return {
    from: last.version,
    changes: diffSchemas(last.schema, schema).map(pageChange),
    advice: describeRollout(rollout).replace(/^./, (first) => first.toUpperCase()),
  };
}

function pageProtocol(protocol: Protocol, findings: readonly Finding[]): PageProtocol {
  const { name, level, current, pinned, versions } = protocol;
  const numbers = new Set<number | undefined>(versions.map(({ version }) => version));
  const byVersion = groupBy(findings, ({ version }) => (numbers.has(version) ? version : undefined));
  const pageVersion = (one: Version): PageVersion => ({
    version: one.version,
    state: one.version === current ? "current" : one.released ? "released" : "staged",
    locked: one.locked,
    valid: one.schema !== undefined,
    step: stepTo(one, protocol),
    findings: (byVersion.get(one.version) ?? []).map(pageFinding),
  });
  // JSON has no Infinity.
  const finite = (reach: number): number => Math.min(reach, versions.length);
  return {
    name: visible(name),
    level,
    reach: { backward: finite(LEVELS[level].backward), forward: finite(LEVELS[level].forward) },
    current,
    pinned,
    ok: passes(findings),
    tally: tally(findings) || "No findings",
    versions: versions.map(pageVersion),
    findings: (byVersion.get(undefined) ?? []).map(pageFinding),
    matrix: matrixOf(versions, { checker: pairCheckerFor(protocol.options) }),
  };
}

/** `findings` are those of `check`. */
export function pageData({ protocols }: Tree, findings: readonly Finding[], toolVersion: string): PageData {
  const names = new Set<string | undefined>(protocols.map(({ name }) => name));
  const byProtocol = groupBy(worstFirst(findings), ({ protocol }) => (names.has(protocol) ? protocol : undefined));
  return {
    toolVersion,
    ok: passes(findings),
    verdict: verdictLine(findings),
    findings: (byProtocol.get(undefined) ?? []).map(pageFinding),
    protocols: protocols.map((protocol) => pageProtocol(protocol, byProtocol.get(protocol.name) ?? [])),
  };
}
