// Works out everything that the report's page shows.
import { diffSchemas } from "../../compat/diff.js";
import type { Finding } from "../../compat/finding.js";
import { LEVELS } from "../../compat/level.js";
import type { PairChecker } from "../../compat/pair/checker.js";
import { describeRollout, mayBeInUse } from "../../compat/rollout.js";
import type { Build } from "../../compat/value-type.js";
import { groupBy } from "../../schema/groups.js";
import { type VersionedSchema, versionRanges } from "../../schema/versions.js";
import { pairCheckerFor } from "../../tree/check/avsc-unions.js";
import { validVersions } from "../../tree/lookup.js";
import type { Protocol, Tree, Version } from "../../tree/model.js";
import { generatedBuild, rolloutOf } from "../../tree/release/build.js";
import { MAX_COMPARED, type PageData, type PageProtocol, type PageStep, type PageVersion } from "../page/data.js";
import { pack } from "../page/reference/catalog.js";
import { passes, tally, verdictLine, worstFirst } from "../summary.js";
import { visible } from "../terminal.js";
import { pageChange, pageFinding } from "./items.js";
import { matrixOf } from "./matrix.js";
import { commitOf } from "./origin.js";
import { versionTypes } from "./reference.js";

/** Names the versions that `adviseRollout` counts as in use, and those that it leaves out. */
function describeInUse(
  released: readonly VersionedSchema[],
  running: Pick<Build, "current" | "valueType">,
  all: readonly Version[],
  checker: PairChecker,
): string {
  const { current } = running;
  const inUse = mayBeInUse(running, checker);
  const split = (isInUse: (one: VersionedSchema) => boolean): [inUse: string, leftOut: string] => {
    const groups = groupBy(released, isInUse);
    const named = (key: boolean): string => versionRanges(new Set(groups.get(key)?.map(({ version }) => version)), all);
    return [named(true), named(false)];
  };
  const [code, oldCode] = split(inUse.code);
  const [data, oldData] = split(inUse.data);
  const counted = code === data ? `the code and data of ${code}` : `code at ${code}, and data from ${data}`;
  return [
    `This advice counts ${counted}.`,
    oldCode && `It leaves out code at ${oldCode}, which already cannot read v${current.version}.`,
    oldData && `It leaves out data from ${oldData}, which v${current.version} already cannot read.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function stepTo(
  { version, schema, released }: Version,
  protocol: Protocol,
  checker: PairChecker,
): PageStep | undefined {
  const below = protocol.versions.filter((one) => one.version < version);
  const last = validVersions(below).at(-1);
  if (!schema || !last) return undefined;
  // No running code has a staged version.
  const earlier = validVersions(below.filter((one) => one.released)).slice(-MAX_COMPARED);
  const rollout = rolloutOf(protocol, { version, schema }, earlier, released);
  const latest = earlier.at(-1);
  const running = protocol.current < version ? generatedBuild(protocol) : undefined;
  return {
    from: last.version,
    changes: diffSchemas(last.schema, schema).map(pageChange),
    advice: describeRollout(rollout).replace(/^./, (first) => first.toUpperCase()),
    inUse: latest
      ? describeInUse(earlier, running ?? { current: latest, valueType: latest }, protocol.versions, checker)
      : "No earlier version is both released and valid, so this advice counts none.",
  };
}

function pageProtocol(protocol: Protocol, findings: readonly Finding[]): PageProtocol {
  const { name, level, current, pinned, versions } = protocol;
  const checker = pairCheckerFor(protocol.options);
  const numbers = new Set<number | undefined>(versions.map(({ version }) => version));
  const byVersion = groupBy(findings, ({ version }) => (numbers.has(version) ? version : undefined));
  const pageVersion = (one: Version): PageVersion => ({
    version: one.version,
    state: one.version === current ? "current" : one.released ? "released" : "staged",
    locked: one.locked && one.commit === undefined,
    commit: one.commit,
    valid: one.schema !== undefined,
    step: stepTo(one, protocol, checker),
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
    inPlace: protocol.inPlace === true,
    ok: passes(findings),
    tally: tally(findings) || "No findings",
    versions: versions.map(pageVersion),
    findings: (byVersion.get(undefined) ?? []).map(pageFinding),
    matrix: matrixOf(versions, { checker }),
  };
}

/** `findings` are those that `checkTree` gives for the tree. */
export function pageData(tree: Tree, findings: readonly Finding[], toolVersion: string): PageData {
  const { protocols } = tree;
  const names = new Set<string | undefined>(protocols.map(({ name }) => name));
  const sorted = worstFirst(findings);
  const byProtocol = groupBy(sorted, ({ protocol }) => (names.has(protocol) ? protocol : undefined));
  return {
    toolVersion,
    commit: commitOf(tree),
    ok: passes(findings),
    verdict: verdictLine(findings),
    findings: (byProtocol.get(undefined) ?? []).map(pageFinding),
    protocols: protocols.map((protocol) => pageProtocol(protocol, byProtocol.get(protocol.name) ?? [])),
    catalog: pack(protocols.map(({ versions }) => validVersions(versions).map(versionTypes))),
  };
}
