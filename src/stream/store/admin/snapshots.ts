// A snapshot saves a command from reading the whole admin topic, and a repair restores the stores from one. A snapshot
// that cannot be trusted is skipped.
import { createHash } from "node:crypto";
import { gunzipSync, gzipSync } from "node:zlib";
import { AdminOperation } from "../../../generated/AdminOperation.js";
import { AdminSnapshot } from "../../../generated/AdminSnapshot.js";
import { StoreMetaValue } from "../../../generated/StoreMetaValue.js";
import { copyOf } from "../../../wire/native.js";
import { LogError } from "../../errors.js";
import type { Log } from "../../log/log.js";
import { readLatest, writeLatest } from "../latest-value.js";
import { SNAPSHOT_TOPIC } from "../names.js";
import { Catalog, type Entry } from "../state/catalog.js";

/** Raise this number whenever the same operations come to produce a different catalog. */
const FOLD_REVISION = 1;
/** Several snapshots are retained, so that each build in a mixed fleet finds one of its own. */
const RETAINED_MESSAGES = 3;

export interface Snapshot {
  /** The id of the admin topic. */
  readonly topicId: string;
  readonly checkpoint: Uint8Array;
  readonly wholeFrom: number;
  readonly catalog: Catalog;
}

let foldKey: Uint8Array | undefined;

/** Identifies this build's snapshots. A build with other protocols may have applied other operations or fields. */
function keyOfFold(): Uint8Array {
  const parts = [FOLD_REVISION, AdminOperation.schema, StoreMetaValue.schema, AdminSnapshot.schema];
  return (foldKey ??= copyOf(createHash("sha256").update(parts.join("\n")).digest()));
}

/** Serializes a snapshot. Gzip also gives it a checksum. */
export function packSnapshot({ topicId, checkpoint, wholeFrom, catalog }: Snapshot): Uint8Array {
  const entries = Array.from(catalog.all, ([key, entry]) => ({
    key,
    store: entry.store && StoreMetaValue.serialize(entry.store),
    definition: entry.definition.map((operation) => AdminOperation.serialize(operation)),
    updateIds: [...entry.updateIds],
    realTimeLogIds: [...entry.realTimeLogIds],
    lendsRealTime: entry.lendsRealTime,
    deletions: [...entry.deletions],
  }));
  return copyOf(gzipSync(AdminSnapshot.serialize({ topicId, checkpoint, wholeFrom: BigInt(wholeFrom), entries })));
}

export function unpackSnapshot(bytes: Uint8Array, logId: string): Snapshot {
  const { topicId, checkpoint, wholeFrom, entries } = AdminSnapshot.deserialize(gunzipSync(bytes));
  const opened = entries.map(({ key, store, definition, ...rest }): [string, Entry] => [
    key,
    {
      ...rest,
      store: store && StoreMetaValue.deserialize(store),
      definition: definition.map((operation) => AdminOperation.deserialize(operation)),
    },
  ]);
  return { topicId, checkpoint, wholeFrom: Number(wholeFrom), catalog: new Catalog(logId, opened) };
}

/** Loads the newest intact snapshot that a build like this one made of this same admin topic. */
export function loadSnapshot(log: Log, logId: string, topicId: string): Promise<Snapshot | undefined> {
  return readLatest(log, SNAPSHOT_TOPIC, RETAINED_MESSAGES, ({ key, value }) => {
    if (!key || !value || Buffer.compare(key, keyOfFold()) !== 0) return undefined;
    const snapshot = unpackSnapshot(value, logId);
    return snapshot.topicId === topicId ? snapshot : undefined;
  }).catch(() => undefined);
}

/** Loads the newest intact snapshot, from any build and of any admin topic. */
export function loadAnySnapshot(log: Log, logId: string): Promise<Snapshot | undefined> {
  return readLatest(log, SNAPSHOT_TOPIC, RETAINED_MESSAGES, ({ value }) =>
    value ? unpackSnapshot(value, logId) : undefined,
  ).catch((error: unknown) => {
    // An outage must not be mistaken for a log that never had stores.
    if (error instanceof LogError && error.code === "LOG_UNAVAILABLE") throw error;
    return undefined;
  });
}

/** Saves a snapshot. It ignores errors, since a reader may lack the permission to write. */
export async function saveSnapshot(log: Log, snapshot: Snapshot): Promise<void> {
  const message = { key: keyOfFold(), value: packSnapshot(snapshot), headers: [] };
  await writeLatest(log, SNAPSHOT_TOPIC, RETAINED_MESSAGES, message)
    // Too short a retention is only a warning, since a snapshot that expires is better than none.
    .then(() => log.checkRetention?.(SNAPSHOT_TOPIC, Infinity, true))
    .catch(() => undefined);
}
