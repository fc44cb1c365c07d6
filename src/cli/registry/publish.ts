import type { Finding } from "../../compat/finding.js";
import type { RegistryClient } from "../../registry/client/index.js";
import { readPlans } from "../../registry/sync/compare.js";
import { findingsOf } from "../../registry/sync/findings.js";
import { quoted } from "../../registry/sync/model.js";
import type { Plan } from "../../registry/sync/plan.js";
import { publish } from "../../registry/sync/publish.js";
import { modeObstacle, readModes } from "../../registry/sync/session.js";
import { count } from "../../report/count.js";
import { checkTree, errorsAmong } from "../../tree/check.js";
import { loadTree } from "../../tree/load.js";
import { protocolsNamed, requireProtocols } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import { UsageError } from "../../tree/usage-error.js";
import { obstacles } from "../../tree/workflow.js";
import { print } from "../print.js";
import { projectFrom } from "../project.js";
import { refuseOn, tellFindings } from "../refusal.js";
import { publishRecord } from "./publish-record.js";
import { inSession, NOTHING, refuseFor } from "./publish-session.js";
import { withRegistry } from "./sync-client.js";
import type { PublishArguments } from "./sync-commands.js";

function forecast({ protocol, subject, pending }: Plan, findings: readonly Finding[], withBreaks: boolean): string[] {
  const refusals = errorsAmong(findings).filter(({ rule }) => rule === "registry-would-refuse");
  return pending.map(({ version }) => {
    const what = `${protocol.name} v${version} under ${quoted(subject)}`;
    if (!refusals.some((refusal) => refusal.version === version)) return `Would register ${what}.`;
    return withBreaks ? `Would register ${what}, in spite of its breaks.` : `The registry would refuse ${what}.`;
  });
}

async function publishTree(client: RegistryClient, tree: Tree, argv: PublishArguments): Promise<void> {
  const withBreaks = argv["with-breaks"] ?? false;
  const protocols = argv.protocol?.length ? protocolsNamed(tree, argv.protocol) : tree.protocols;
  const names = new Set(protocols.map(({ name }) => name));
  const faults = obstacles(tree, checkTree(tree)).filter(
    ({ protocol }) => protocol === undefined || names.has(protocol),
  );
  refuseOn(tree, faults, NOTHING);

  const plans = await readPlans(client, tree, { protocols });
  const open = plans.filter(({ pending }) => pending.length > 0);
  const settled = plans.filter(({ pending }) => pending.length === 0);
  const total = open.reduce((sum, { pending }) => sum + pending.length, 0);
  // That a subject with nothing to send is ahead of the tree is no fault: an older release may be deployed again.
  const findings = findingsOf(tree, settled).filter(({ severity }) => severity !== "error");
  for (const plan of open) {
    const found = findingsOf(tree, [plan]);
    if (argv["dry-run"]) print(...forecast(plan, found, withBreaks));
    findings.push(...found.filter(({ rule }) => !withBreaks || rule !== "registry-would-refuse"));
  }
  refuseOn(tree, errorsAmong(findings), NOTHING);
  if (findings.some(({ severity }) => severity === "warning")) tellFindings(tree, findings);
  const modes = await readModes(
    client,
    open.map(({ subject }) => subject),
  );
  refuseFor([...modes].filter(([, { effective }]) => effective !== "READWRITE").map((one) => modeObstacle(...one)));

  if (total === 0) print(`${client.url} is up to date.`);
  else if (argv["dry-run"]) print(`Would publish ${count(total, "version")} to ${client.url}.`);
  else {
    await inSession(client, total, async (session) => {
      for (const plan of open) await publish(session, plan, { withBreaks });
    });
    print(`Published ${count(total, "version")} to ${client.url}.`);
  }
}

export async function run(argv: PublishArguments): Promise<void> {
  const tree = loadTree(projectFrom(argv));
  if (!argv["keep-ids"]) {
    requireProtocols(tree);
    return withRegistry(argv.registry, tree, (client) => publishTree(client, tree, argv));
  }
  if (argv.protocol?.length)
    throw new UsageError("--keep-ids copies all that `pull` recorded, so it takes no protocol.");
  return withRegistry(argv.registry, tree, (client) => publishRecord(client, tree, argv));
}
