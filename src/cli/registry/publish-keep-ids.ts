// The `publish --keep-ids` command, which copies what `pull` recorded to another registry.
import type { RegistryClient } from "../../registry/client/index.js";
import { copyContentsOf, reformattedGuids } from "../../registry/sync/copy/contents.js";
import { copy, describeStep, verifyCopy } from "../../registry/sync/copy/copy.js";
import { planCopy } from "../../registry/sync/copy/plan.js";
import { quoted } from "../../registry/sync/model.js";
import { readRecord, recordFile } from "../../registry/sync/record.js";
import { count } from "../../report/terminal.js";
import type { Tree } from "../../tree/model.js";
import { UsageError } from "../../tree/usage-error.js";
import { Failure } from "../failure.js";
import { print, tell } from "../print.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { publishCommand } from "./commands.js";
import { inSession, refuseFor } from "./publish-session.js";

const LEAVE_OUT = "To copy the rest nonetheless, pass --leave-out.";

export async function publishKeepingIds(
  client: RegistryClient,
  tree: Tree,
  argv: ArgumentsOf<typeof publishCommand>,
): Promise<void> {
  const file = tree.display(recordFile(tree));
  const recorded = readRecord(tree);
  if (!recorded)
    throw new UsageError(`--keep-ids takes the ids from ${file}, which is missing. \`avrolve pull\` writes it.`);
  const { record, leftOut, faults } = copyContentsOf(
    recorded,
    client.context,
    await reformattedGuids(client, recorded),
  );
  const mayLeaveOut = argv.leaveOut ?? false;
  refuseFor(faults);
  if (!mayLeaveOut && leftOut.length > 0) refuseFor([...leftOut.map((one) => `A copy would lack ${one}`), LEAVE_OUT]);
  for (const one of leftOut) tell(`Leaving out ${one}`);

  const plan = await planCopy(client, record);
  refuseFor(plan.obstacles);
  if (argv.dryRun) {
    for (const step of plan.steps) print(`Would ${describeStep(step)}.`);
    if (plan.steps.length > 0) return;
  } else await inSession(client, plan.steps.length, (session) => copy(session, plan));

  const { ids, guids, unsupportedGuids, mismatches } = await verifyCopy(client, record);
  if (mismatches.length > 0) {
    const verdict = `${client.url} differs from ${file}. Do not point clients at it.`;
    throw new Failure([...mismatches, verdict].join("\n"));
  }
  if (unsupportedGuids > 0) {
    const loss = `${client.url} cannot resolve ${count(unsupportedGuids, "guid")} of ${file}: it has no guids, or has those schemas with rules.`;
    if (!mayLeaveOut) throw new Failure(`${loss} If no message carries one in a header, pass --leave-out.`);
    tell(loss);
  }
  for (const { name, mode } of record.subjects.values()) {
    if (mode && plan.modes.get(name)?.own !== mode)
      tell(`${quoted(name)} was in ${mode} mode. Modes are not copied, so set it again once the move is done.`);
  }
  print(
    `${client.url} has the ${count(record.subjects.size, "subject")} of ${file}, with their ids.`,
    `Asked it for ${count(ids, "id")} and ${count(guids, "guid")}, and each gave the recorded schema.`,
  );
}
