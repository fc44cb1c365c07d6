import { type Codec, compileCodec, refuseStaleCode } from "../../codec/compile.js";
import type { Protocol } from "../../wire/protocol.js";
import { type ReplicaSnapshot, ReplicaReader } from "./raw-replica.js";
import type { StoredRecord } from "./storage/storage.js";

/** Reads what a folder serves. `K` is the type of the key field. It needs no log, and sees each new version as soon as an ingest serves it. */
export interface Replica<T, K = unknown> {
  /** Returns the store version that is served now, if any. */
  storeVersion(): number | undefined;
  /**
   * Resolves with a key's value, or undefined if the key is absent. It rejects if the folder cannot know, because it
   * serves nothing or lacks the key's partition.
   */
  get(key: K): Promise<T | undefined>;
  /**
   * Yields every record of one version, in no particular order. If the folder holds only some partitions, it needs
   * `partial`.
   */
  entries(options?: { readonly partial?: boolean | undefined }): AsyncIterable<[K, T]>;
  close(): Promise<void>;
}

/** Decoded bytes are copied, since a row's buffer may hold other records, and LMDB or Node may reuse it. */
const COPYING = { copyBytes: true };

/**
 * Opens a replica, which reads values as the generated protocol's type, whichever of the store's schemas wrote them.
 */
export async function openReplica<T, K = unknown>(
  folder: string,
  storeName: string,
  protocol: Protocol<T, never>,
): Promise<Replica<T, K>> {
  refuseStaleCode(protocol);
  const served = await ReplicaReader.open(folder, storeName);
  const keyCodecs = new Map<string, Codec<K>>();
  const keysOf = ({ keySchema }: { readonly keySchema: string }): Codec<K> => {
    if (!keyCodecs.has(keySchema))
      keyCodecs.set(keySchema, compileCodec<K>(keySchema, { ...protocol.options, ...COPYING }));
    return keyCodecs.get(keySchema)!;
  };
  const decoders = new WeakMap<ReplicaSnapshot, (record: StoredRecord) => unknown>();
  const valueOf = (snapshot: ReplicaSnapshot, stored: StoredRecord): T => {
    if (!decoders.has(snapshot)) decoders.set(snapshot, snapshot.valueDecoder(protocol, COPYING));
    return decoders.get(snapshot)!(stored) as T;
  };
  return {
    storeVersion: () => served.storeVersion(),
    get(key) {
      let encoded: { readonly keys: Codec<K>; readonly bytes: Uint8Array } | undefined;
      return served.read(
        (snapshot) => {
          const stored = snapshot.get(encoded!.bytes);
          return stored && valueOf(snapshot, stored);
        },
        (version) => {
          const keys = keysOf(version);
          // The key is encoded once and before any await, since the caller may go on to mutate it.
          if (encoded?.keys !== keys) encoded = { keys, bytes: keys.encode(key) };
        },
      );
    },
    async *entries({ partial = false } = {}) {
      const { snapshot, release } = await served.pin();
      try {
        const keys = keysOf(snapshot);
        for (const stored of snapshot.records({ partial })) yield [keys.decode(stored.key), valueOf(snapshot, stored)];
      } finally {
        release();
      }
    },
    close: () => served.close(),
  };
}
