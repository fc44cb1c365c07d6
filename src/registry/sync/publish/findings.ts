// Reports where a protocol and its subject disagree.
import { amend, type Finding } from "../../../compat/finding.js";
import { findingsOfVersion } from "../../../compat/history/causes.js";
import { PairChecker } from "../../../compat/pair/checker.js";
import { isBreak } from "../../../compat/pair/wording.js";
import { nameOf, type VersionedSchema } from "../../../schema/versions.js";
import { applyPolicy } from "../../../tree/check/policy.js";
import { REGISTRY_RULES } from "../../../tree/check/rules.js";
import { inVersion } from "../../../tree/check/tree-rules.js";
import { meaningOf, shellWord } from "../../../tree/gate/findings.js";
import { digestOf } from "../../../tree/lock/lock.js";
import { versionNumbered } from "../../../tree/lookup.js";
import type { Tree } from "../../../tree/model.js";
import { highestOf } from "../../../tree/release/workflow.js";
import { comparisonsAt } from "../../core/analysis/comparisons.js";
import { refusedFlaws } from "../../core/analysis/validity.js";
import { describeWrongContext } from "../live-schemas.js";
import { quoted } from "../model.js";
import { nameIn, type Plan } from "./plan.js";

type Report = (rule: keyof typeof REGISTRY_RULES, version: number, message: string, fix: string) => Finding;

function refusals({ protocol, subject, level, inOtherGroup, pairings, pending }: Plan): Finding[] {
  const checker = new PairChecker();
  const peers = pairings.filter(({ version }) => !inOtherGroup.has(version));
  const history = peers.map(({ place, schema }): VersionedSchema => ({
    version: place,
    schema,
    ...(protocol.inPlace && { label: `its version ${place}` }),
  }));
  return pending.flatMap((newer) => {
    const comparisons = comparisonsAt(level, newer.schema, history, checker).map((comparison) => ({
      ...comparison,
      issues: comparison.issues.filter(isBreak),
    }));
    history.push(newer);
    const { version } = newer;
    const locked = !protocol.inPlace && versionNumbered(protocol, version).locked;
    return findingsOfVersion(version, comparisons, history).map((finding) =>
      amend(finding, {
        rule: "registry-would-refuse",
        severity: REGISTRY_RULES["registry-would-refuse"].severity,
        message: `The subject ${quoted(subject)} is ${level}, and would refuse ${nameOf(newer)}. ${finding.message}`,
        ...(locked && {
          fix: `v${version} cannot change. To register it nonetheless: avrolve publish ${protocol.name} --with-breaks`,
        }),
        protocol: protocol.name,
        ...(!protocol.inPlace && { version }),
      }),
    );
  });
}

function invalidSchemas({ protocol, subject, pairings, pending }: Plan, report: Report): Finding[] {
  return pending.flatMap(({ version, schema }, index) => {
    const latest = pending[index - 1] ?? pairings.at(-1);
    const known = latest && refusedFlaws(latest.schema);
    const flaws = [...refusedFlaws(schema).values()].filter(({ message }) => !known?.has(message));
    return flaws.map(({ message, path, location: { file, line, column } }) => {
      const refusal = `The subject ${quoted(subject)} would refuse ${nameIn({ protocol, subject }, version)}. ${message}`;
      const fix = `Correct it, or keep the protocol out of the registry: "settings": { "${protocol.name}": { "subjects": [] } }`;
      return { ...report("registry-refuses-schema", version, refusal, fix), path, file: file!, line, column };
    });
  });
}

/** An old version may define a type that the protocol only later came to refer to, so that is not reported. */
function ofReferences(plan: Plan, report: Report): Finding[] {
  const { protocol, pending } = plan;
  return pending.flatMap((one) => {
    const { version } = one;
    const { links = [], inlined = [] } = plan.links.get(one) ?? {};
    const isReleased = protocol.inPlace === true || version <= protocol.current;
    const early = links.flatMap(({ name, plan: referenced, unreleased }) => {
      if (unreleased === undefined || !isReleased) return [];
      const other = referenced!.protocol;
      const message = `${nameIn(plan, version)} takes ${name} from ${other.name} v${unreleased}, which is not published until it is promoted.`;
      return report(
        "registry-reference-unreleased",
        version,
        message,
        `Promote it: avrolve promote ${other.name} --to ${unreleased}`,
      );
    });
    const lost = (version < protocol.current ? [] : inlined).map(({ type, subject, home, plan: other }) => {
      const message = `${nameIn(plan, version)} has a ${type} that no version of the subject ${quoted(other?.subject ?? subject)} has, so that type is written in and not referred to.`;
      const own = protocol.source ? ', by listing it under "messages",' : "";
      const fix = other
        ? `Release that form of the type as a version of ${other.protocol.name} first.`
        : `Give that form of the type a protocol${own} whose "subjects" has ${quoted(home)}, and add that to the "references" of ${protocol.name}.`;
      return report("registry-reference-inlined", version, message, fix);
    });
    return [...early, ...lost];
  });
}

/** Reports a latest version that is not the one that code writes. An unknown or staged one has its own finding. */
function ofLatestVersion({ protocol, subject, pairings, pending }: Plan, report: Report): Finding[] {
  const { versions, current, inPlace } = protocol;
  const latest = pairings.at(-1);
  const written = meaningOf(versions.find(({ version }) => version === current));
  if (!latest || written === undefined || digestOf(latest.schema) === written) return [];
  const isWrittenLive = pairings.some(({ schema }) => digestOf(schema) === written);
  const isReleased = versions.some((one) => one.released && meaningOf(one) === digestOf(latest.schema));
  if (
    !isWrittenLive ||
    pending.some(({ version }) => inPlace === true || version <= current) ||
    !(inPlace === true || isReleased)
  )
    return [];
  const message = `Code writes ${nameIn({ protocol, subject }, current)}, and the latest of the subject ${quoted(subject)} is another schema, version ${latest.version}.`;
  const fix = `Producers with use.latest.version write that one. To stop them, delete version ${latest.version} from the subject.`;
  return [report("registry-latest-differs", current, message, fix)];
}

function ofLiveVersions({ protocol, subject, remote, pairings, wrongContext }: Plan, report: Report): Finding[] {
  const named = (version: number): string => `version ${version} of the subject ${quoted(subject)}`;
  const pull = `avrolve pull ${shellWord(subject)}`;
  const paired = new Set(pairings.filter(({ state }) => state === "paired").map(({ place }) => place));
  const released = new Set(protocol.versions.filter((one) => one.released).map(meaningOf));
  const invalid = remote
    .filter(({ schema, deleted }) => !schema && !deleted)
    .map(({ version, fault }) => {
      const message = `Nothing is checked against ${named(version)}, which is not valid Avro. ${fault!}`;
      return report("registry-version-invalid", version, message, "Delete it from the registry once its data is gone.");
    });
  const others = pairings.flatMap(({ version, schema, place, state }) => {
    const local = protocol.versions.find((one) => one.version === place);
    const own = `${protocol.name} v${place}`;
    if (state === "paired" && !released.has(digestOf(schema))) {
      const message = `${own} is staged, yet it is live as ${named(version)}.`;
      return report("registry-version-staged", place, message, `Lock it: avrolve freeze ${protocol.name}`);
    }
    // An invalid version of the tree has a finding of its own, and may be this one once it is mended.
    if (state !== "unknown" || (local && !local.schema)) return [];
    if (wrongContext?.has(version))
      return report("registry-version-differs", place, ...describeWrongContext(protocol.name, place, named(version)));
    if (local && !paired.has(place)) {
      const fix = `Move v${place} to a higher number, and fetch the live one: ${pull}`;
      return report("registry-version-differs", place, `${own} does not mean what ${named(version)} does.`, fix);
    }
    const fix = local ? `Make room for it as v${place}, or delete it from the registry.` : `Fetch it: ${pull}`;
    return report("registry-version-unknown", place, `${protocol.name} lacks ${named(version)}.`, fix);
  });
  return [...invalid, ...others];
}

/** Another schema in a version's own subject would be taken for that version, even once it is soft-deleted. */
function ofVersionSubject({ protocol, subject, remote }: Plan, only: number, report: Report): Finding[] {
  const { schema } = versionNumbered(protocol, only);
  if (!schema || remote.every((one) => one.schema && digestOf(one.schema) === digestOf(schema))) return [];
  const message = `${protocol.name} v${only} does not mean what the subject ${quoted(subject)} holds.`;
  const fix = `Move v${only} to a higher number. If nothing was written with that schema, delete the subject permanently instead.`;
  return [report("registry-version-differs", only, message, fix)];
}

/** Reports the versions that are not published, except an old one that was deleted, since someone has retired it. */
function ofSkippedVersions(tree: Tree, { protocol, subject, skipped }: Plan, report: Report): Finding[] {
  return skipped
    .filter(({ version, cause }) => cause === "overtaken" || version >= protocol.current)
    .map(({ version, cause }) => {
      const [reason, fix] =
        cause === "deleted"
          ? ["it was deleted there", "To register it again, delete it permanently first."]
          : [
              "a later version is live already",
              `Unless something is still to write that version, add a waiver to ${tree.display(tree.configFile)}.`,
            ];
      const message = `${nameIn({ protocol, subject }, version)} is not published to the subject ${quoted(subject)}: ${reason}.`;
      return report("registry-version-skipped", version, message, fix);
    });
}

/** Gives the findings of these plans, with the severities that the config sets. */
export function findingsOf(tree: Tree, plans: readonly Plan[]): Finding[] {
  const findings = plans.flatMap((plan) => {
    const { protocol } = plan;
    const report: Report = (rule, version, message, fix) => {
      const place = inVersion(tree, protocol.versions.find((one) => one.version === version) ?? highestOf(protocol));
      const { severity } = REGISTRY_RULES[rule];
      return {
        rule,
        severity,
        message,
        path: "",
        fix,
        ...place,
        protocol: protocol.name,
        ...(!protocol.inPlace && { version }),
      };
    };
    // Other findings would advise publishing the wrong version.
    if (plan.wrongContext?.size) return ofLiveVersions(plan, report);
    const invalid = [...(plan.validates ? invalidSchemas(plan, report) : []), ...ofReferences(plan, report)];
    if (plan.only !== undefined) return [...ofVersionSubject(plan, plan.only, report), ...invalid];
    const live = [...ofLiveVersions(plan, report), ...ofLatestVersion(plan, report)];
    return [...live, ...ofSkippedVersions(tree, plan, report), ...invalid, ...refusals(plan)];
  });
  return applyPolicy(tree, findings);
}
