import { type Codec, compileCodec, refuseStaleCode } from "../../codec/compile.js";
import type { Protocol } from "../../wire/protocol.js";
import { type ReplicaSnapshot, ReplicaReader } from "./raw-replica.js";
import type { StoredRecord } from "./storage/storage.js";

/** Reads what a folder serves. `K` is the type of the key field. It needs no log, and sees each new version as soon as an ingest serves it. */
export interface Replica<T, K = unknown> {
  /** The store version that is served now, if any. */
  storeVersion(): number | undefined;
  /** Undefined where the key is absent. It rejects where that cannot be known: nothing is served, or the partition is elsewhere. */
  get(key: K): Promise<T | undefined>;
  /** Every record of one version, in no useful order. Where the folder holds only a share, it needs `partial`. */
  entries(options?: { readonly partial?: boolean | undefined }): AsyncIterable<[K, T]>;
  close(): Promise<void>;
}

/** Rows hold other records too, and may lie in memory that LMDB or Node uses again. */
const COPYING = { copyBytes: true };

/** Reads a store's values as a generated protocol's value type, whichever of the store's schemas wrote them. */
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
          // Before any wait, and once, as the caller may go on to change the key.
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
