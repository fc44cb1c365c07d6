// Snapshots spare a command the reading of the whole admin topic, and are what a repair restores the stores from.
// Any that is in doubt is passed over.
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

/** Raise it when the same operations come to fold to something else. */
const FOLD_REVISION = 1;
/** So that the builds of a mixed fleet each find one of their own. */
const RETAINED_MESSAGES = 3;

export interface Snapshot {
  /** Of the admin topic. */
  readonly topicId: string;
  readonly checkpoint: Uint8Array;
  readonly wholeFrom: number;
  readonly catalog: Catalog;
}

let foldKey: Uint8Array | undefined;

/** A build with other protocols, older or newer, may have skipped what this one heeds, or the other way round. */
function keyOfFold(): Uint8Array {
  const parts = [FOLD_REVISION, AdminOperation.schema, StoreMetaValue.schema, AdminSnapshot.schema];
  return (foldKey ??= copyOf(createHash("sha256").update(parts.join("\n")).digest()));
}

/** Gzip brings a checksum, too. */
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

/** The newest sound one that this fold made of this very admin topic. */
export function loadSnapshot(log: Log, logId: string, topicId: string): Promise<Snapshot | undefined> {
  return readLatest(log, SNAPSHOT_TOPIC, RETAINED_MESSAGES, ({ key, value }) => {
    if (!key || !value || Buffer.compare(key, keyOfFold()) !== 0) return undefined;
    const snapshot = unpackSnapshot(value, logId);
    return snapshot.topicId === topicId ? snapshot : undefined;
  }).catch(() => undefined);
}

/** The newest sound one, by whichever build and of whichever admin topic. */
export function loadAnySnapshot(log: Log, logId: string): Promise<Snapshot | undefined> {
  return readLatest(log, SNAPSHOT_TOPIC, RETAINED_MESSAGES, ({ value }) =>
    value ? unpackSnapshot(value, logId) : undefined,
  ).catch((error: unknown) => {
    // An outage must not pass for a log that never had stores.
    if (error instanceof LogError && error.code === "LOG_UNAVAILABLE") throw error;
    return undefined;
  });
}

/** Does nothing where the log refuses, as it does a reader without the right to write. */
export async function saveSnapshot(log: Log, snapshot: Snapshot): Promise<void> {
  const message = { key: keyOfFold(), value: packSnapshot(snapshot), headers: [] };
  await writeLatest(log, SNAPSHOT_TOPIC, RETAINED_MESSAGES, message)
    // Only a warning, since a snapshot that expires is better than none.
    .then(() => log.checkRetention?.(SNAPSHOT_TOPIC, Infinity, true))
    .catch(() => undefined);
}
