// The `store rollback`, `store delete` and `store repair` commands.
import { count } from "../../report/terminal.js";
import { deleteStore, repairStores, rollbackStore } from "../../stream/index.js";
import { UsageError } from "../../tree/usage-error.js";
import { Failure } from "../failure.js";
import { print, tell } from "../print.js";
import { withLog, withLogsAt } from "../stream/logs.js";
import { adminOptionsFrom, numberFrom } from "../stream/values.js";
import type { ArgumentsOf } from "../usage/command.js";
import type { storeDeleteCommand, storeRepairCommand, storeRollbackCommand } from "./commands.js";

export function runRollback(argv: ArgumentsOf<typeof storeRollbackCommand>): Promise<void> {
  const options = { ...adminOptionsFrom(argv), to: numberFrom("to", argv.to) };
  return withLog(argv.log, async (log) => {
    const { from, to, warnings } = await rollbackStore(log, argv.name, options);
    for (const warning of warnings) tell(`warning: ${warning}`);
    if (from === to) print(`${argv.name} serves v${to} already.`);
    else if (from === null) print(`Replicas and mirrors of ${argv.name} are now to serve v${to}.`);
    else print(`${argv.name} now serves v${to} in place of v${from}. Replicas and mirrors that are running follow.`);
  });
}

export function runDelete(argv: ArgumentsOf<typeof storeDeleteCommand>): Promise<void> {
  const { name, source = [], lostSource: lostSourceLogIds } = argv;
  if (!argv.yes)
    throw new UsageError(`This deletes ${name} with all its data, for good. If that is meant, pass --yes.`);
  const options = { ...adminOptionsFrom(argv), lostSourceLogIds };
  return withLog(argv.log, async (log) => {
    await withLogsAt(source, {}, (sources) => deleteStore(log, name, { ...options, sources }));
    print(`Deleted ${name} from ${log.name}. A mirror's copy stays until it is deleted in its own log.`);
  });
}

export function runRepair({ log: location, skip }: ArgumentsOf<typeof storeRepairCommand>): Promise<void> {
  return withLog(location, async (log) => {
    const { faults, stores } = await repairStores(log, { skip });
    if (faults.length === 0) {
      print(`The admin topic of ${log.name} needs no repair.`);
      return;
    }
    // Under its code, a loss that has just been repaired would read as a failure.
    for (const { code, message } of faults)
      print(`${skip && code === "ADMIN_HISTORY_LOST" ? "Repaired" : code}: ${message}`);
    const next = skip ? "Now" : "After --skip,";
    if (stores) print(`Stores that are still known whole: ${stores.kept.join(", ") || "none"}.`);
    if (stores?.outdated.length) {
      const advice = `Any later changes are lost. ${next} check their settings and schemas, and push again if a push is missing.`;
      print(`Stores that are known as of an earlier time: ${stores.outdated.join(", ")}. ${advice}`);
    }
    if (stores?.lost.length) {
      print(`Stores that are lost: ${stores.lost.join(", ")}. ${next} delete each, create it and push again.`);
    }
    if (!skip) {
      const isHarmless = faults.length === 1 && stores?.outdated.length === 0 && stores.lost.length === 0;
      const risk = isHarmless
        ? "No store loses anything by that."
        : "What was lost or damaged then stays lost, so restore the log instead if you have a copy.";
      throw new Failure(`Nothing was changed. With --skip, every reader goes on without these messages. ${risk}`);
    }
    print(`Every reader now skips ${count(faults.length, "fault")}. Check the stores with avrolve store status.`);
  });
}
