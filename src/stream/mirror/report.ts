// A mirror's reports lie in a topic of their own, which is trimmed, since the admin topic keeps all for ever.
import { MirrorReport } from "../../generated/MirrorReport.js";
import { copyOf } from "../../wire/native.js";
import { crc32 } from "../bytes.js";
import type { Log } from "../log/log.js";
import { readLatest, writeLatest } from "../store/latest.js";
import { mirrorReportTopic } from "../store/names.js";
import type { MirrorStatus } from "../store/summary.js";

/** Enough that a reader is not overtaken by the trimming. */
const KEPT = 3;

function keyOf(value: Uint8Array): Buffer {
  return Buffer.from(crc32(value).toString(16));
}

export async function readMirrorReport(log: Log, storeName: string): Promise<MirrorStatus | null> {
  const report = await readLatest(log, mirrorReportTopic(storeName), KEPT, ({ key, value }) =>
    key && value && keyOf(value).equals(key) ? MirrorReport.deserialize(value) : undefined,
  );
  return report ? { ...report, lagMessages: Number(report.lagMessages) } : null;
}

export function writeMirrorReport(log: Log, storeName: string, status: MirrorStatus): Promise<void> {
  const value = MirrorReport.serialize({ ...status, lagMessages: BigInt(status.lagMessages) });
  return writeLatest(log, mirrorReportTopic(storeName), KEPT, { key: copyOf(keyOf(value)), value, headers: [] });
}
