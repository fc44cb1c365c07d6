import type { StoreVersion } from "../../generated/StoreMetaValue.js";
import { requireLog } from "../arguments.js";
import { StreamError, type StreamErrorCode } from "../errors.js";
import type { Log } from "../log/log.js";
import type { Admin } from "../store/admin/admin.js";
import { UNKNOWN_PUSH, versionOf } from "../store/store-version.js";

export const TICKET_FORMAT = 1;

/** Holds all that a task needs to take part in a push. It is plain JSON with no secret in it. Pass it on unchanged. */
export interface PushTicket {
  readonly format: typeof TICKET_FORMAT;
  readonly storeName: string;
  readonly storeVersion: number;
  /** @internal */
  readonly logId: string;
  /** @internal */
  readonly logName: string;
  /** @internal */
  readonly pushId: string;
  /** @internal */
  readonly valueSchemaVersion: number;
  /** @internal */
  readonly newKey?: true;
}

export function nameOfPush({ storeName, storeVersion }: Pick<PushTicket, "storeName" | "storeVersion">): string {
  return `${storeName} v${storeVersion}`;
}

/** Refuses a malformed ticket, or one from another log, as when a task is configured for the wrong cluster. */
export async function checkTicket(log: Log, ticket: PushTicket): Promise<void> {
  const format = (ticket as { format?: unknown } | null | undefined)?.format;
  if (typeof format === "number" && format > TICKET_FORMAT) {
    const problem = `The ticket has format ${format}, but this avrolve reads format ${TICKET_FORMAT}.`;
    throw new StreamError("BAD_TICKET", `${problem} Upgrade it. Nothing was written.`);
  }
  if (format !== TICKET_FORMAT) throw new StreamError("BAD_TICKET", "The ticket is not what beginPush returns.");
  if ((await requireLog(log).id()) === ticket.logId) return;
  const problem = `The push of ${nameOfPush(ticket)} began on ${ticket.logName}, and ${log.name} is another log.`;
  throw new StreamError("WRONG_LOG", `${problem} Nothing was written. Check the connection settings.`);
}

/** Returns the ticket's version as last read, and throws if that version will never be served. */
export function liveVersion(admin: Admin, ticket: PushTicket): StoreVersion {
  const store = admin.store(ticket.storeName);
  const version = versionOf(store, ticket.storeVersion);
  const name = nameOfPush(ticket);
  const wasDeleted = admin.entry(ticket.storeName).deletions.length > 0;
  const isForeign = version
    ? version.pushId !== ticket.pushId && version.pushId !== UNKNOWN_PUSH
    : ticket.storeVersion > store.lastStoreVersion;
  if (wasDeleted && isForeign) {
    throw new StreamError("NO_SUCH_STORE", `The store of ${name} was deleted. Another store has its name now.`);
  }
  if (version?.pushId !== ticket.pushId || version.status === "RETIRED") {
    throw new StreamError("PUSH_SUPERSEDED", `${name} was retired, since a later push is being served.`);
  }
  if (!version.failure && version.rolledBack) {
    const advice = version.status === "READY" ? ` To serve it, run avrolve store rollback with --to.` : "";
    throw new StreamError("PUSH_ROLLED_BACK", `${name} was rolled back, so it is not served.${advice}`);
  }
  if (!version.failure) return version;
  const served = store.servingVersion === null ? "No version is served" : `v${store.servingVersion} is still served`;
  throw new StreamError(
    version.failure.code as StreamErrorCode,
    `The push of ${name} failed. ${version.failure.message} ${served}.`,
  );
}
