// Stores a mirror's reports in a topic of their own, which is trimmed. The admin topic would keep them for ever.
import { MirrorReport } from "../../generated/MirrorReport.js";
import type { Log } from "../log/log.js";
import { checksummedMessage, readLatest, verifiedValue, writeLatest } from "../store/latest-value.js";
import { mirrorReportTopic } from "../store/names.js";

/** A mirror's latest report. Its times are by the mirror's clock. */
export interface MirrorStatus {
  /** The name of the log that the mirror copies from. */
  readonly source: string;
  /** A mirror that follows reports every five seconds, so an older time means that none is running. */
  readonly reportedAt: Date;
  readonly reachedSourceAt: Date;
  /** The number of messages that were still to be copied at `reachedSourceAt`. */
  readonly lagMessages: number;
  /** The copy has all that the source had at this time. */
  readonly completeAsOf: Date;
}

/** A few reports are retained, so that trimming does not remove the one that a reader is about to read. */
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
