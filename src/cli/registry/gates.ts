// Asks a registry whether it and its readers accept a change, for `check` and `promote`.
import type { Finding } from "../../compat/finding.js";
import { describeReaders } from "../../registry/core/readers/wording.js";
import { quoted } from "../../registry/sync/model.js";
import { checkAgainstRegistry } from "../../registry/sync/publish/compare.js";
import type { ReaderGate } from "../../registry/sync/publish/reader-gate.js";
import {
  type ProtocolReaders,
  readerFindings,
  readersByProtocol,
  whyUnknown,
} from "../../registry/sync/publish/readers.js";
import { placeOf } from "../../report/wording.js";
import { errorsIn } from "../../tree/check/check.js";
import { applyPolicy } from "../../tree/check/policy.js";
import { versionNumbered } from "../../tree/lookup.js";
import type { Protocol, Tree } from "../../tree/model.js";
import type { Release } from "../../tree/release/workflow.js";
import { Failure, refuseOn } from "../failure.js";
import { withRegistry } from "./connect.js";

/** The findings of `check --registry`. */
export function registryFindings(
  flag: string | undefined,
  tree: Tree,
  gate: ReaderGate,
): Promise<{ url: string; findings: Finding[] }> {
  return withRegistry(flag, tree, async (client) => ({
    url: client.url,
    findings: await checkAgainstRegistry(client, tree, gate),
  }));
}

export interface Readiness {
  readonly results: readonly string[];
  readonly warnings: readonly string[];
}

/** Throws unless the readers are ready. `from` is the version that deployed code writes. */
export type Gate = (tree: Tree, releases: readonly (Release & { readonly from: number | undefined })[]) => Readiness;

interface Request {
  readonly url: string | undefined;
  /** Whether the user passed --registry, so that readers that cannot be listed are a failure and not a warning. */
  readonly isRequired: boolean;
  readonly ignored: readonly string[];
}

interface ReleaseCheck {
  readonly release: Release;
  readonly audience: ProtocolReaders;
  readonly findings: readonly Finding[];
  readonly isReady: boolean;
}

function summaryOf({
  release: { protocol, to },
  audience: { subjects, readers },
  findings,
  isReady,
}: ReleaseCheck): Readiness {
  const warnings = findings.map((one) => `${one.severity}[${one.rule}]: ${placeOf(one)}: ${one.message}`);
  if (readers.length === 0) {
    const where =
      subjects.length === 0
        ? "It has no subject"
        : `No reader of ${subjects.map(quoted).join(" or ")} has announced itself`;
    return {
      results: [],
      warnings: [...warnings, `warning: ${protocol.name} v${to} was checked against no reader. ${where}.`],
    };
  }
  return {
    results: isReady ? [`Every known reader can read ${protocol.name} v${to}: ${describeReaders(readers)}.`] : [],
    warnings,
  };
}

/** The registry is asked now, since nothing may wait while the project is being changed. */
export function readerGate(
  asked: Tree,
  protocols: readonly Protocol[],
  { url, isRequired, ignored }: Request,
): Promise<Gate> {
  return withRegistry(url, asked, async (client) => {
    const audiences = await readersByProtocol(client, asked, protocols);
    return (tree, releases) => {
      const checks = releases.map((release): ReleaseCheck => {
        const { protocol, to, from } = release;
        const [audience, version] = [audiences.get(protocol.name)!, versionNumbered(protocol, to)];
        const previous = from === undefined ? undefined : versionNumbered(protocol, from).schema;
        const change = { version: { ...version, schema: version.schema! }, previous, writing: "starts" } as const;
        const found = readerFindings(tree, protocol, audience, change, ignored);
        // Readers with a finding are not called ready, even if the config waives it.
        const isReady = found.every(({ rule }) => rule === "registry-field-in-use");
        return { release, audience, findings: applyPolicy(tree, found), isReady };
      });
      const all = checks.flatMap(({ findings }) => findings);
      if (errorsIn(all).length > 0) refuseOn(tree, all);
      const parts = checks.map((one): Readiness => {
        const { release, audience } = one;
        if (!audience.failure) return summaryOf(one);
        const { name } = release.protocol;
        const unknown = `The readers of ${name} are unknown, so nothing shows that they are ready for v${release.to}. ${whyUnknown(client, audience.failure)}`;
        if (!isRequired) return { results: [], warnings: [`warning: ${unknown}`] };
        throw new Failure(
          `${unknown}\nOnce you have made sure by other means, promote with --no-registry.\nNothing was changed.`,
        );
      });
      return { results: parts.flatMap(({ results }) => results), warnings: parts.flatMap(({ warnings }) => warnings) };
    };
  });
}
