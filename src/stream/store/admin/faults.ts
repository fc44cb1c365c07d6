// A fault in the admin topic stops every reader, until someone decides that all are to go on without the message.
// That decision is a delete in the topic itself, whose key names the offset.
import { AdminOperation } from "../../../generated/AdminOperation.js";
import { MessageError } from "../../errors.js";
import type { Log } from "../../log/log.js";
import { openConsumer } from "../../read/consumer.js";
import { openWriter } from "../../write/writer.js";
import { ADMIN_TOPIC } from "../names.js";

/** No store's name has a slash. */
const SKIP = "skip/";

/** The faults that a reader has met, less those that it has since been told to skip. */
export class AdminFaults {
  /** By the key that skips each. */
  private readonly unskipped = new Map<string, MessageError>();

  get faults(): MessageError[] {
    return [...this.unskipped.values()];
  }

  /** A sound message that this build cannot read is no damage. */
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
