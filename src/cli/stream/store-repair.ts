import { count } from "../../report/count.js";
import { adminFaults, skipAdminFaults } from "../../stream/store/damage.js";
import type { Log } from "../../stream/log/log.js";
import { Failure } from "../failure.js";
import { print } from "../print.js";
import { withStreamFailures } from "./failure.js";
import type { RepairArguments } from "./store-commands.js";
import { withLogsAt } from "./store-session.js";

async function repair(log: Log, skip: boolean): Promise<void> {
  const faults = await adminFaults(log);
  if (faults.length === 0) {
    print(`The admin topic of ${log.name} needs no repair.`);
    return;
  }
  for (const { code, message } of faults) print(`${code}: ${message}`);
  if (!skip) {
    const risk = "An operation that was damaged is then lost, so restore the log instead if you have a copy.";
    throw new Failure(`Nothing was changed. With --skip, every reader goes on without these messages. ${risk}`);
  }
  await skipAdminFaults(log, faults);
  print(`Every reader now skips ${count(faults.length, "fault")}. Check the stores with avrolve store status.`);
}

export function runRepair(argv: RepairArguments): Promise<void> {
  return withStreamFailures(() => withLogsAt([argv.log], {}, ([log]) => repair(log!, argv.skip ?? false)));
}
