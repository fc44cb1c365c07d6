import type { Finding } from "../../compat/finding.js";
import { type RegistryClient, RegistryError } from "../../registry/client/index.js";
import { readPlans } from "../../registry/sync/compare.js";
import { copy, describeLevel, describeStep } from "../../registry/sync/copy.js";
import { planCopy } from "../../registry/sync/copy-plan.js";
import { findingsOf } from "../../registry/sync/findings.js";
import { quoted } from "../../registry/sync/model.js";
import type { Plan } from "../../registry/sync/plan.js";
import { isIncompatible, publish } from "../../registry/sync/publish.js";
import { readRecord, recordFile } from "../../registry/sync/record.js";
import { modeObstacle, readModes, type Session } from "../../registry/sync/session.js";
import { count } from "../../report/count.js";
import { checkTree, errorsAmong } from "../../tree/check.js";
import { loadTree } from "../../tree/load.js";
import { protocolsNamed, requireProtocols } from "../../tree/lookup.js";
import type { Tree } from "../../tree/model.js";
import { UsageError } from "../../tree/usage-error.js";
import { obstacles } from "../../tree/workflow.js";
import { Failure } from "../failure.js";
import { print, tell } from "../print.js";
import { projectFrom } from "../project.js";
import { refuseOn, tellFindings } from "../refusal.js";
import { withRegistry } from "./sync-client.js";
import type { PublishArguments } from "./sync-commands.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
const NOTHING = "Nothing was published.";

/** A first signal ends the run after the step in hand; a second of its kind, at once. */
async function inSession(
  client: RegistryClient,
  total: number,
  action: (session: Session) => Promise<void>,
): Promise<void> {
  const controller = new AbortController();
  const interrupt = (): void => {
    controller.abort(new Error("Interrupted."));
  };
  let done = 0;
  const report = (line: string): void => {
    done++;
    print(line);
  };
  for (const signal of SIGNALS) process.once(signal, interrupt);
  try {
    await action({ client, signal: controller.signal, report, warn: tell });
  } catch (error) {
    if (!(error instanceof RegistryError) && error !== controller.signal.reason) throw error;
    const advice = isIncompatible(error) ? " With --with-breaks, it registers that version nonetheless." : "";
    const message = `${(error as Error).message}\nStopped after ${done} of ${count(total, "change")}. The same command goes on from there.${advice}`;
    const isRefusal = error instanceof RegistryError && [409, 422].includes(error.status ?? 0);
    throw isRefusal ? new Failure(message) : new UsageError(message);
  } finally {
    for (const signal of SIGNALS) process.off(signal, interrupt);
  }
}

function refuseFor(reasons: readonly string[]): void {
  if (reasons.length > 0) throw new Failure([...reasons, NOTHING].join("\n"));
}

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

async function publishRecord(client: RegistryClient, tree: Tree, argv: PublishArguments): Promise<void> {
  const file = tree.display(recordFile(tree));
  const record = readRecord(tree);
  if (!record)
    throw new UsageError(`--keep-ids takes the ids from ${file}, which is missing. \`avrolve pull\` writes it.`);
  const plan = await planCopy(client, record);
  refuseFor(plan.obstacles);
  const total = plan.levels.size + plan.steps.length;
  if (argv["dry-run"]) {
    for (const level of plan.levels) print(`Would set ${describeLevel(...level)}.`);
    for (const step of plan.steps)
      print(`Would ${step.action === "import" ? "import" : "soft-delete"} ${describeStep(step)}.`);
    if (total > 0) return;
  } else await inSession(client, total, (session) => copy(session, plan));
  print(`${client.url} has the ${count(record.subjects.size, "subject")} of ${file}, with their ids.`);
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
