// A mirror's reports lie in a topic of their own, which is trimmed, since the admin topic keeps all for ever.
import { MirrorReport } from "../../generated/MirrorReport.js";
import type { Log } from "../log/log.js";
import { checksummedMessage, readLatest, verifiedValue, writeLatest } from "../store/latest-value.js";
import { mirrorReportTopic } from "../store/names.js";

/** A mirror's last word. The times are by its clock. */
export interface MirrorStatus {
  /** The name of the log that it copies from. */
  readonly source: string;
  /** A mirror that follows reports every five seconds, so an older time means that none is running. */
  readonly reportedAt: Date;
  readonly reachedSourceAt: Date;
  /** What it had yet to copy then. */
  readonly lagMessages: number;
  /** The copy has all that the source had at this time. */
  readonly completeAsOf: Date;
}

/** Enough that a reader is not overtaken by the trimming. */
const RETAINED_MESSAGES = 3;

export async function readMirrorReport(log: Log, storeName: string): Promise<MirrorStatus | null> {
  const report = await readLatest(log, mirrorReportTopic(storeName), RETAINED_MESSAGES, (message) => {
    const value = verifiedValue(message);
    return value && MirrorReport.deserialize(value);
  });
  return report ? { ...report, lagMessages: Number(report.lagMessages) } : null;
}

export function writeMirrorReport(log: Log, storeName: string, status: MirrorStatus): Promise<void> {
  const value = MirrorReport.serialize({ ...status, lagMessages: BigInt(status.lagMessages) });
  return writeLatest(log, mirrorReportTopic(storeName), RETAINED_MESSAGES, checksummedMessage(value));
}
