// publish --keep-ids
import type { RegistryClient } from "../../registry/client/index.js";
import { planCopy } from "../../registry/sync/copy-plan.js";
import { copy, describeLevel, describeStep } from "../../registry/sync/copy.js";
import { readRecord, recordFile } from "../../registry/sync/record.js";
import { count } from "../../report/count.js";
import type { Tree } from "../../tree/model.js";
import { UsageError } from "../../tree/usage-error.js";
import { print } from "../print.js";
import { inSession, refuseFor } from "./publish-session.js";
import type { PublishArguments } from "./sync-commands.js";

export async function publishRecord(client: RegistryClient, tree: Tree, argv: PublishArguments): Promise<void> {
  const file = tree.display(recordFile(tree));
  const record = readRecord(tree);
  if (!record)
    throw new UsageError(`--keep-ids takes the ids from ${file}, which is missing. \`avrolve pull\` writes it.`);
  const plan = await planCopy(client, record);
  refuseFor(plan.obstacles);
  const total = plan.levels.size + Number(plan.reserved !== undefined) + plan.steps.length;
  if (argv["dry-run"]) {
    for (const level of plan.levels) print(`Would set ${describeLevel(...level)}.`);
    if (plan.reserved !== undefined) print(`Would reserve the ids up to ${plan.reserved}.`);
    for (const step of plan.steps)
      print(`Would ${step.action === "import" ? "import" : "soft-delete"} ${describeStep(step)}.`);
    if (total > 0) return;
  } else await inSession(client, total, (session) => copy(session, plan));
  print(`${client.url} has the ${count(record.subjects.size, "subject")} of ${file}, with their ids.`);
}
