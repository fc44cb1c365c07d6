// The `freeze` and `promote` commands.
import type { Finding } from "../../compat/finding.js";
import { describeRollout } from "../../compat/rollout.js";
import { type Build, droppedFields, unwrittenFields } from "../../compat/value-type.js";
import { placeOf } from "../../report/wording.js";
import { checkTree } from "../../tree/check/check.js";
import { RULES } from "../../tree/check/rules.js";
import { describeVersions } from "../../tree/load/layout.js";
import { findProtocol, protocolsNamed, validVersions, versionNumbered } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import { freezeObstacles, generatedBuild, rolloutOf, withRelease } from "../../tree/release/build.js";
import { highestOf, lock, makeCurrent, blockingErrors, type Release, unlockedIn } from "../../tree/release/workflow.js";
import { UsageError } from "../../tree/usage-error.js";
import { Failure, refuseOn } from "../failure.js";
import { print, tell } from "../print.js";
import { editProject, treeFrom } from "../project.js";
import type { Gate } from "../registry/gates.js";
import type { ArgumentsOf } from "../usage/command.js";
import { namedRegistry, registryUrlIn, versionFrom, versionIn } from "../values.js";
import type { freezeCommand, promoteCommand } from "./commands.js";
import { regenerate } from "./generate.js";

type ReleaseArguments = ArgumentsOf<typeof freezeCommand>;
type PromoteArguments = ArgumentsOf<typeof promoteCommand>;

type Step = "freeze" | "promote";

/** `pin` and `unlock` take a version after the protocol, so people try the same here. */
function refuseVersionArgument(tree: Tree, step: Step, [name, next, ...others]: readonly string[]): void {
  if (next === undefined || others.length > 0 || !findProtocol(tree, name) || findProtocol(tree, next)) return;
  if (versionIn(next) === undefined) return;
  throw new UsageError(`${step} takes a version with --to: avrolve ${step} ${name!} --to ${next}`);
}

function releasesOf(tree: Tree, step: Step, argv: ReleaseArguments): Release[] {
  refuseVersionArgument(tree, step, argv.protocol);
  const protocols = protocolsNamed(tree, argv.protocol);
  if (argv.to !== undefined && protocols.length > 1) throw new UsageError("--to goes with one protocol at a time.");
  return protocols.map((protocol) => {
    const { name, current } = protocol;
    const { version: to } =
      argv.to === undefined ? highestOf(protocol) : versionNumbered(protocol, versionFrom(argv.to));
    if (step === "promote" && to < current) {
      throw new UsageError(`${name} already writes v${current}. To go back: avrolve pin ${name} ${to}`);
    }
    return { protocol, to };
  });
}

/** Finds the version that deployed code writes. A version added by hand is current at once, so there the lock tells. */
function deployedVersion({ protocol: { current, versions }, to }: Release): number | undefined {
  if (current < to) return current;
  const lastLocked = versions.findLast(({ locked }) => locked)?.version;
  return lastLocked !== undefined && lastLocked < to ? lastLocked : undefined;
}

function outcomeOf(step: Step, release: Release): string {
  const { protocol, to } = release;
  const { name, current } = protocol;
  const locks = describeVersions(unlockedIn(release).map(({ version }) => version));
  const writes = step === "promote" ? to : current;
  if (!locks && writes === current) {
    const isUnpinned = step === "promote" && protocol.pinned && to === highestOf(protocol).version;
    return `${name} v${to} is already locked, and code writes v${current}.${isUnpinned ? " Dropped the pin." : ""}`;
  }
  const locked = locks ? `Locked ${name} ${locks}.` : `${name} v${to} is already locked.`;
  if (writes !== current) return `${locked} Code now writes v${to}.`;
  return current < to
    ? `${locked} Code reads v${to}, and still writes v${current}.`
    : `${locked} Code writes v${current}.`;
}

/** `freeze` promises code that reads the new versions, beside all that it reads and writes now. */
function refuseUnreadable({ protocol, to }: Release): void {
  const { name, current } = protocol;
  const reasons = to > current ? freezeObstacles(protocol, to) : [];
  if (reasons.length === 0) return;
  const lines = [
    `Cannot freeze ${name} v${to}: no version's type lets code read it and go on reading and writing as v${current} does.`,
    ...reasons.map((reason) => `  ${reason}`),
    `Make the change in steps that read each other's data; or, to switch in one step: avrolve promote ${name} --to ${to}`,
    "Nothing was changed.",
  ];
  throw new Failure(lines.join("\n"));
}

/** Says what it means for a program if its values have a later version's type than the one that it writes. */
export function valueTypeNotes({ current, valueType }: Build): string[] {
  if (valueType.version === current.version) return [];
  const [type, written] = [`v${valueType.version}`, `v${current.version}`];
  const [added, removed] = [
    unwrittenFields(valueType.schema, current.schema),
    droppedFields(valueType.schema, current.schema),
  ];
  return [
    `Values have the type of ${type}, and \`encode\` throws on those that ${written} cannot hold exactly.`,
    ...(added.length > 0 ? [`Fields that ${written} lacks must keep their defaults: ${added.join(", ")}.`] : []),
    ...(removed.length > 0
      ? [`Fields that ${type} lacks are not read, and are written as their defaults: ${removed.join(", ")}.`]
      : []),
  ];
}

function announce(step: Step, release: Release): void {
  const { protocol, to } = release;
  const build = generatedBuild(withRelease(protocol, to, step === "promote" ? to : protocol.current))!;
  print(outcomeOf(step, release), ...valueTypeNotes(build).map((line) => `  ${line}`));
  const unread = build.unread.filter((version) => version > build.current.version);
  if (unread.length > 0) {
    tell(`warning: ${protocol.name} cannot read all data written with ${describeVersions(unread)}.`);
  }
  const deployed = deployedVersion(release);
  if (deployed === undefined) return;
  const { schema, locked } = versionNumbered(protocol, to);
  const earlier = validVersions(protocol.versions.filter(({ version }) => version <= deployed));
  const readsFirst = step === "freeze" && protocol.current < to;
  const versions = protocol.versions.map((one) => ({ ...one, released: one.locked || one.version <= deployed }));
  const running = { ...protocol, versions, current: deployed };
  const rollout = rolloutOf(protocol, { version: to, schema: schema! }, earlier, locked || readsFirst, running);
  print(`  Rollout: ${describeRollout(rollout)}`);
  if (readsFirst) {
    print(
      `  Once every reader runs this code: avrolve promote ${protocol.name}`,
      "  With --registry, that refuses until the readers known there do; `avrolve readers` lists them.",
    );
  } else if (!locked) {
    const canFreeze = freezeObstacles(running, to).length === 0;
    tell(
      `warning: ${protocol.name} v${to} is written without an earlier \`freeze\`, so no deployed code reads it without a schema source.` +
        (canFreeze ? ` To deploy code that reads it beforehand: avrolve pin ${protocol.name} ${deployed}` : ""),
    );
  }
}

/** Lists the warnings that locking turns into inherited notes, since this is the last time that they show. */
function warningsBeingLocked(findings: readonly Finding[], release: Release): string[] {
  const { name } = release.protocol;
  const versions = new Set<number | undefined>(unlockedIn(release).map(({ version }) => version));
  const warnings = findings.filter(
    ({ protocol, version, severity, rule }) =>
      protocol === name && versions.has(version) && severity === "warning" && RULES[rule]?.kind !== "tree",
  );
  if (warnings.length === 0) return [];
  return [
    ...warnings.map((one) => `warning[${one.rule}]: ${placeOf(one)}: ${one.message}`),
    `That is now locked in. To mend it before it is merged: avrolve unlock ${name} ${warnings[0]!.version!}`,
  ];
}

function release(step: Step, argv: ReleaseArguments, gate?: Gate): void {
  const { releases, findings, lines, readiness } = editProject(argv, ({ tree, transaction, reload }) => {
    const releases = releasesOf(tree, step, argv);
    const outcome = `Nothing was changed.${tree.lock ? "" : " To accept a history as it is, run `avrolve init`."}`;
    const findings = checkTree(tree);
    refuseOn(tree, blockingErrors(tree, findings, releases), outcome);
    if (step === "freeze") releases.forEach(refuseUnreadable);
    const readiness = gate?.(
      tree,
      releases.map((one) => ({ ...one, from: deployedVersion(one) })),
    );
    const copies = lock(transaction, tree, releases).map((copy) => `Copied a shared file to ${tree.display(copy)}.`);
    if (step === "promote") for (const one of releases) makeCurrent(transaction, tree, one);
    return { releases, findings, readiness, lines: [...copies, regenerate(transaction, reload())] };
  });
  print(...(readiness?.results ?? []));
  for (const one of releases) announce(step, one);
  print(...lines);
  tell(...(readiness?.warnings ?? []), ...releases.flatMap((one) => warningsBeingLocked(findings, one)));
}

/** A configured registry is asked even without the flag, so that forgetting the flag starts no failed reads. */
async function gateFor(argv: PromoteArguments): Promise<Gate | undefined> {
  const { registry: flag, ignoreReader: ignored = [] } = argv;
  if (flag === false) return undefined;
  const isRequired = flag !== undefined;
  const [url, tree] = [isRequired ? registryUrlIn(flag) : undefined, treeFrom(argv)];
  if (!isRequired && namedRegistry(url, tree.config) === undefined) {
    if (ignored.length > 0) throw new UsageError("--ignore-reader goes with --registry.");
    return undefined;
  }
  const protocols = releasesOf(tree, "promote", argv).map(({ protocol }) => protocol);
  return (await import("../registry/gates.js")).readerGate(tree, protocols, { url, isRequired, ignored });
}

export function runFreeze(argv: ReleaseArguments): void {
  release("freeze", argv);
}

export async function runPromote(argv: PromoteArguments): Promise<void> {
  release("promote", argv, await gateFor(argv));
}
