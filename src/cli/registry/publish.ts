// The `publish` command.
import type { Finding } from "../../compat/finding.js";
import type { RegistryClient } from "../../registry/client/index.js";
import { quoted } from "../../registry/sync/model.js";
import { readPlans } from "../../registry/sync/publish/compare.js";
import { findingsOf } from "../../registry/sync/publish/findings.js";
import { nameIn, type Plan } from "../../registry/sync/publish/plan.js";
import { publish } from "../../registry/sync/publish/publish.js";
import { refusalsForReaders } from "../../registry/sync/publish/reader-gate.js";
import { type Registration, registrationsOf } from "../../registry/sync/publish/references.js";
import { modeObstacle, readModes } from "../../registry/sync/session.js";
import { count } from "../../report/terminal.js";
import { groupBy } from "../../schema/groups.js";
import { checkTree, errorsIn } from "../../tree/check/check.js";
import { describeVersions } from "../../tree/load/layout.js";
import { loadTree } from "../../tree/load/load.js";
import { withReferenced } from "../../tree/load/references.js";
import { protocolsNamed, requireProtocols } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import { blockingErrors } from "../../tree/release/workflow.js";
import { UsageError } from "../../tree/usage-error.js";
import { refuseOn, tellFindings } from "../failure.js";
import { print } from "../print.js";
import { projectFrom } from "../project.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { publishCommand } from "./commands.js";
import { withRegistry } from "./connect.js";
import { publishKeepingIds } from "./publish-keep-ids.js";
import { inSession, NOTHING, refuseFor } from "./publish-session.js";

type PublishArguments = ArgumentsOf<typeof publishCommand>;

function dryRunLine({ plan, pending }: Registration, findings: readonly Finding[], withBreaks: boolean): string {
  const { version } = pending;
  const what = `${nameIn(plan, version)} under ${quoted(plan.subject)}`;
  const errors = errorsIn(findings).filter((finding) => (finding.version ?? version) === version);
  const [breaks, isInvalid] = ["registry-would-refuse", "registry-refuses-schema"].map((id) =>
    errors.some(({ rule }) => rule === id),
  );
  const isUnread = errors.some(({ rule }) => rule === "registry-reader-breaks" || rule === "registry-readers-unknown");
  if (isInvalid || isUnread || (breaks && !withBreaks)) return `The registry would refuse ${what}.`;
  const targets = (plan.links.get(pending)?.links ?? []).map((link) => quoted(link.plan?.subject ?? link.subject));
  const referring = targets.length > 0 ? ` It would refer to ${targets.join(" and ")}.` : "";
  return `Would register ${what}${breaks ? ", in spite of its breaks" : ""}.${referring}`;
}

function frozenVersionNotes({ protocol: { name, versions, current }, pairings, only }: Plan): string[] {
  const live = new Set(pairings.map(({ place }) => place));
  const frozen = versions
    .filter(({ released, version }) => released && version > current && only === undefined && !live.has(version))
    .map(({ version }) => version);
  return frozen.length > 0 ? [`Left ${name} ${describeVersions(frozen)} for after \`avrolve promote ${name}\`.`] : [];
}

async function publishTree(client: RegistryClient, tree: Tree, argv: PublishArguments): Promise<void> {
  const withBreaks = argv.withBreaks ?? false;
  const protocols = argv.protocol.length > 0 ? protocolsNamed(tree, argv.protocol) : tree.protocols;
  const names = new Set(withReferenced(tree, protocols).map(({ name }) => name));
  // A source that is invalid through a type that it uses has no finding of its own.
  const isValid = protocols.every(({ source }) => !source || source.schema);
  const faults = blockingErrors(tree, checkTree(tree)).filter(
    ({ protocol }) => protocol === undefined || names.has(protocol) || !isValid,
  );
  refuseOn(tree, faults, NOTHING);

  const wanted = new Set(protocols);
  const plans = (await readPlans(client, tree, { protocols })).filter(({ protocol }) => wanted.has(protocol));
  // A protocol that is only referred to is sent only as far as the others need it.
  const registrations = registrationsOf(plans);
  const open = groupBy(registrations, ({ plan }) => plan);
  const settled = plans.filter((plan) => !open.has(plan));
  const total = registrations.length;
  const found = new Map(
    Array.from(open, ([plan, own]) => [plan, findingsOf(tree, [{ ...plan, pending: own.map((one) => one.pending) }])]),
  );
  if (argv.dryRun) {
    // In a real run, the server makes this check itself.
    for (const [plan, own] of open) {
      found
        .get(plan)!
        .push(...(await refusalsForReaders(client, tree, { ...plan, pending: own.map((one) => one.pending) })));
    }
    for (const one of registrations) print(dryRunLine(one, found.get(one.plan)!, withBreaks));
  }
  const findings = [
    // A subject with nothing to send may be ahead of the tree, since an older release may be deployed again.
    ...findingsOf(tree, settled).filter(({ severity }) => severity !== "error"),
    ...[...found.values()].flat().filter(({ rule }) => !withBreaks || rule !== "registry-would-refuse"),
  ];
  refuseOn(tree, errorsIn(findings), NOTHING);
  if (findings.some(({ severity }) => severity === "warning")) tellFindings(tree, findings);
  const modes = await readModes(
    client,
    Array.from(open.keys(), ({ home }) => home),
  );
  refuseFor([...modes].filter(([, { effective }]) => effective !== "READWRITE").map((one) => modeObstacle(...one)));

  print(...new Set(plans.flatMap(frozenVersionNotes)));
  if (total === 0) print(`${client.url} is up to date.`);
  else if (argv.dryRun) print(`Would publish ${count(total, "version")} to ${client.url}.`);
  else {
    const onBreak = withBreaks ? undefined : "With --with-breaks, it registers that version nonetheless.";
    await inSession(client, total, (session) => publish(session, plans, { withBreaks }), onBreak);
    print(`Published ${count(total, "version")} to ${client.url}.`);
  }
}

export async function runPublish(argv: PublishArguments): Promise<void> {
  const tree = loadTree(projectFrom(argv));
  if (!argv.keepIds) {
    if (argv.leaveOut) throw new UsageError("--leave-out goes with --keep-ids.");
    requireProtocols(tree);
    return withRegistry(argv.registry, tree, (client) => publishTree(client, tree, argv));
  }
  if (argv.protocol.length > 0)
    throw new UsageError("--keep-ids copies all that `pull` recorded, so it takes no protocol.");
  return withRegistry(argv.registry, tree, (client) => publishKeepingIds(client, tree, argv));
}
