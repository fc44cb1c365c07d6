// A fault in the admin topic stops every reader, until an operator decides to skip the message. That decision is stored
// in the topic itself, as a delete whose key names the offset.
import { AdminOperation } from "../../../generated/AdminOperation.js";
import { MessageError } from "../../errors.js";
import type { Log } from "../../log/log.js";
import { openConsumer } from "../../read/consumer.js";
import { openWriter } from "../../write/writer.js";
import { ADMIN_TOPIC } from "../names.js";

/** This prefix cannot clash with a store's name, which has no slash. */
const SKIP = "skip/";

/** Collects the faults that a reader has met, and drops those that a later message says to skip. */
export class AdminFaults {
  /** The faults, by the key of the delete that would skip each. */
  private readonly unskipped = new Map<string, MessageError>();

  get faults(): MessageError[] {
    return [...this.unskipped.values()];
  }

  /** An intact message that this build cannot read is not damage, so it is thrown and cannot be skipped. */
  readonly onFault = (fault: MessageError): void => {
    if (fault.code === "UNREADABLE_RECORD") throw fault;
    this.unskipped.set(`${SKIP}${fault.offset}`, fault);
  };

  onDelete(key: string): void {
    this.unskipped.delete(key);
  }

  throwIfAny(): void {
    const [first] = this.unskipped.values();
    if (!first) return;
    throw new MessageError(first.code, first, `${first.problem} Run avrolve store repair.`, { cause: first });
  }
}

export async function findAdminFaults(log: Log): Promise<MessageError[]> {
  if (!(await log.extents(ADMIN_TOPIC))) return [];
  const tracker = new AdminFaults();
  const changes = await openConsumer(log, ADMIN_TOPIC, AdminOperation, { follow: false, onFault: tracker.onFault });
  for await (const { type, key } of changes) if (type === "delete") tracker.onDelete(key);
  return tracker.faults;
}

export async function skipAdminFaults(log: Log, faults: readonly MessageError[]): Promise<void> {
  const writer = await openWriter(log, ADMIN_TOPIC, AdminOperation);
  for (const { offset } of faults) await writer.delete(`${SKIP}${offset}`);
  await writer.close();
}
