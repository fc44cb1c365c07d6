// Decides what happens to the copy of a version that the source has failed, retired or rolled back. It does no I/O.
import type { Failure } from "../../generated/AdminOperation.js";
import type { StoreMetaValue, StoreVersion } from "../../generated/StoreMetaValue.js";
import { type AdminChange, extension } from "../store/admin/admin.js";
import { isLive, partitionsOf, versionOf } from "../store/store-version.js";
import { VERSION_RETIRED } from "../store/version-status.js";

/** A mirror uses this as its replica id when it reports that a version has failed at the source. */
const MIRROR = "mirror";

/** Returns the source's version of the same number, if it is the same push. */
export function originOf(source: StoreMetaValue, { storeVersion, pushId }: StoreVersion): StoreVersion | undefined {
  const origin = versionOf(source, storeVersion);
  return origin?.pushId === pushId ? origin : undefined;
}

/**
 * Returns the number of the last rollback's target if the copy needs it and no longer has it. A version that failed at
 * the destination is copied once more for each rollback.
 */
export function missingRollbackTarget(copy: StoreMetaValue): number | undefined {
  const number = copy.rollback?.storeVersion;
  if (number === undefined || number <= (copy.servingVersion ?? 0)) return undefined;
  const version = versionOf(copy, number);
  const hasFailedAgain = version?.status === "FAILED" && version.copiedAgainFor === copy.rollbackCount;
  return isLive(version) || hasFailedAgain ? undefined : number;
}

export function copyAgain(origin: StoreVersion, rollbackCount: number): AdminChange {
  const { storeVersion, pushId, partitionCount, keyField, keySchema, taskCount } = origin;
  const { startedAt, maxMessageBytes, hybrid } = origin;
  const logId = hybrid?.leaderLogId ?? null;
  const push = { storeVersion, pushId, partitionCount, keyField, keySchema, taskCount, logId };
  const replay = { replaySince: hybrid?.replaySince ?? null, sourceLogIds: hybrid?.sourceLogIds ?? [] };
  return extension("copyAgain", { push, startedAt, maxMessageBytes, ...replay, rollbackCount });
}

interface BothStores {
  readonly source: StoreMetaValue;
  readonly sourceName: string;
  readonly isSourceCopy: boolean;
  readonly copy: StoreMetaValue;
  readonly copyLogId: string;
}

/**
 * Lists the operations that tell the destination which versions will get no more data, so that nobody there waits for
 * them or takes them for current.
 */
export function lostVersionChanges({ source, sourceName, isSourceCopy, copy, copyLogId }: BothStores): AdminChange[] {
  const atSource = ({ code, message }: Failure): Failure => ({
    code,
    message: `At the source, ${sourceName}: ${message}`,
  });
  return copy.versions.flatMap((version): AdminChange[] => {
    const { storeVersion, pushId, status, hybrid } = version;
    const origin = originOf(source, version);
    if (status === "PUSHING") {
      const abort = (failure: Failure): AdminChange[] => [
        { type: "AbortPush", value: { storeVersion, pushId, failure: atSource(failure) } },
      ];
      if (!isLive(origin)) {
        return abort(origin?.failure ?? { code: "PUSH_SUPERSEDED", message: "It was retired before it was copied." });
      }
      // A pusher never completes a version that is rolled back, and new replicas of the copy would wait for its writes.
      const isAbandoned = hybrid && !isSourceCopy && origin.rolledBack && origin.status === "PUSHING";
      return isAbandoned
        ? abort({ code: "PUSH_ROLLED_BACK", message: "It was rolled back before it was complete." })
        : [];
    }
    // A source that is itself a copy is about to get this version again, unless its own source has lost it too.
    const isLostUpstream = origin?.reports.some(({ replicaId }) => replicaId === MIRROR);
    if (!hybrid || (isSourceCopy && !isLostUpstream && missingRollbackTarget(source) === storeVersion)) return [];
    if (status === "PUSHED" && !isLive(origin)) {
      const failure = atSource(
        origin?.failure ?? { code: "PUSH_SUPERSEDED", message: "It was retired before it was ready here." },
      );
      const report = { logId: copyLogId, replicaId: MIRROR, partition: 0, phase: "FAILED", failure } as const;
      return [{ type: "ReportPartition", value: { storeVersion, pushId, report } }];
    }
    const isCutOff = !isLive(origin) || origin.faults.some(({ failure }) => failure.code === VERSION_RETIRED);
    if (storeVersion !== copy.servingVersion || !isCutOff) return [];
    const what = origin?.status === "FAILED" ? "has failed" : "is retired";
    const message = `v${storeVersion} ${what}, so it gets no more real-time writes. Only a later push brings them.`;
    const faulty = new Set(version.faults.map(({ partition }) => partition));
    const failure = atSource({ code: VERSION_RETIRED, message });
    return partitionsOf(version)
      .filter((partition) => !faulty.has(partition))
      .map((partition) => extension("reportFault", { storeVersion, pushId, partition, failure }));
  });
}
