// Checks a tree against a registry's readers, for `check` and `publish --dry-run`.
import { amend, type Finding } from "../../../compat/finding.js";
import { checkedDigest } from "../../../schema/meaning.js";
import type { Schema } from "../../../schema/model.js";
import { errorsIn } from "../../../tree/check/check.js";
import { applyPolicy } from "../../../tree/check/policy.js";
import { inVersion } from "../../../tree/check/tree-rules.js";
import type { Comparison } from "../../../tree/gate/comparison.js";
import { findProtocol } from "../../../tree/lookup.js";
import type { Protocol, Tree, Version } from "../../../tree/model.js";
import { highestOf } from "../../../tree/release/workflow.js";
import { type RegistryClient, RegistryError } from "../../client/index.js";
import { readershipOf } from "../../client/readers.js";
import type { Plan } from "./plan.js";
import { type Change, readerFindings, readersByProtocol, typesOf, whyUnknown } from "./readers.js";

export interface ReaderGate {
  readonly comparison?: Comparison | undefined;
  /** The services whose failure to read a version is only a warning. */
  readonly ignored?: readonly string[] | undefined;
}

const isValid = (version: Version | undefined): version is Change["version"] => version?.schema !== undefined;
const writtenBy = (protocol: Protocol | undefined): Version | undefined =>
  protocol?.inPlace ? highestOf(protocol) : protocol?.versions.find(({ version }) => version === protocol.current);

function writtenAtBase(protocol: Protocol, { base }: Comparison): Schema | undefined {
  return (protocol.inPlace ? protocol.versions.at(-2) : writtenBy(findProtocol(base, protocol.name)))?.schema;
}

/**
 * Gives the version that code writes, and the one that it is to write next. `isNew` tells whether code evidently starts
 * to write the first.
 */
function changesOf(
  protocol: Protocol,
  plans: readonly Plan[],
  comparison: Comparison | undefined,
): { changes: Change[]; isNew: boolean } {
  const [current, highest] = [writtenBy(protocol), highestOf(protocol)];
  if (!isValid(current)) return { changes: [], isNew: false };
  const isSame = (schema: Schema | undefined): boolean =>
    schema !== undefined && checkedDigest(schema) === checkedDigest(current.schema);
  const live = plans.flatMap(({ pairings }) => pairings.map(({ schema }) => schema));
  const before = comparison && writtenAtBase(protocol, comparison);
  const isNew = comparison ? !isSame(before) : !live.some(isSame);
  const earlier = protocol.versions.findLast(({ version }) => version < current.version)?.schema;
  const previous = isNew ? (before ?? live.at(-1) ?? earlier) : undefined;
  // A version may be registered without being written yet, so only the base can show that it is written already.
  const changes: Change[] = [{ version: current, previous, writing: isSame(before) ? "already" : "starts" }];
  if (highest !== current && isValid(highest))
    changes.push({ version: highest, previous: current.schema, writing: "later" });
  return { changes, isNew };
}

export async function checkReaders(
  client: RegistryClient,
  tree: Tree,
  plans: readonly Plan[],
  { comparison, ignored = [] }: ReaderGate,
): Promise<Finding[]> {
  const audiences = await readersByProtocol(client, tree, tree.protocols);
  const unknown = { rule: "registry-readers-unknown", path: "" };
  const findings: Finding[] = [];
  let note: Finding | undefined;
  for (const protocol of tree.protocols) {
    const audience = audiences.get(protocol.name)!;
    const own = plans.filter((plan) => plan.protocol.name === protocol.name && plan.only === undefined);
    const { changes, isNew } = changesOf(protocol, own, comparison);
    for (const change of changes)
      findings.push(...applyPolicy(tree, readerFindings(tree, protocol, audience, change, ignored)));
    const { failure } = audience;
    if (!failure) continue;
    // If the registry has the routes and fails, the check has not been made.
    if (failure.retryable) throw failure;
    const why = whyUnknown(client, failure);
    note ??= {
      ...unknown,
      severity: "note",
      message: `The readers are unknown. ${why}`,
      file: tree.display(tree.configFile),
    };
    if (!isNew) continue;
    const { version } = changes[0]!;
    const finding: Finding = {
      ...unknown,
      severity: "warning",
      message: `The readers of ${protocol.name} are unknown, so nothing shows that they are ready for what it now writes. ${why}`,
      fix: "Make sure by other means that every reader can read it.",
      ...inVersion(tree, version),
      protocol: protocol.name,
      ...(!protocol.inPlace && { version: version.version }),
    };
    findings.push(...applyPolicy(tree, [finding]));
  }
  if (!note || findings.some(({ rule }) => rule === unknown.rule)) return findings;
  // A config that makes this rule an error is meant for changes, so the note on every run keeps its severity.
  return [...findings, ...(applyPolicy(tree, [note]).length > 0 ? [note] : [])];
}

/** Tells why a server that protects readers would refuse the pending versions. No config lowers these errors. */
export async function refusalsForReaders(client: RegistryClient, tree: Tree, plan: Plan): Promise<Finding[]> {
  const { protocol, subject, pending } = plan;
  const answer = await readershipOf(client, subject, typesOf(protocol)).catch((error: unknown) => {
    if (!(error instanceof RegistryError) || error.retryable) throw error;
  });
  if (!answer?.protectReaders) return [];
  const fix =
    'Deploy a build that reads it first, forget a service that is gone, or set "protectReaders" to false in the subject\'s config.';
  return pending.flatMap(({ version: number, schema }) => {
    const version = { ...(protocol.versions.find((one) => one.version === number) ?? highestOf(protocol)), schema };
    const change = { version, previous: undefined, writing: "starts" } as const;
    return errorsIn(readerFindings(tree, protocol, { ...answer, others: [] }, change, [])).map((one) =>
      amend(one, { fix }),
    );
  });
}
