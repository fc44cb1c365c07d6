import { compileCodec } from "../../codec/compile.js";
import type { Protocol } from "../../wire/protocol.js";
import type { KeyCodec } from "../envelope/keys.js";
import { ValueDecoders } from "./decoders.js";
import type { Stored } from "./rows.js";
import { Served, type Snapshot } from "./served.js";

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

interface Reader<T, K> {
  readonly keys: KeyCodec<K>;
  readonly valueOf: (stored: Stored) => T;
}

function newReader<T, K>({ store, version }: Snapshot, protocol: Protocol<T, never>): Reader<T, K> {
  const values = new ValueDecoders<T>(store.valueSchemas, protocol);
  return {
    keys: compileCodec<K>(version.keySchema, protocol.options),
    valueOf: ({ valueVersion, value }) => values.of(valueVersion)!(value),
  };
}

/** Reads a store's values as a generated protocol's value type, whichever of the store's schemas wrote them. */
export async function openReplica<T, K = unknown>(
  folder: string,
  storeName: string,
  protocol: Protocol<T, never>,
): Promise<Replica<T, K>> {
  const served = await Served.open(folder, storeName);
  const readers = new WeakMap<Snapshot, Reader<T, K>>();
  const readerOf = (snapshot: Snapshot): Reader<T, K> => {
    if (!readers.has(snapshot)) readers.set(snapshot, newReader(snapshot, protocol));
    return readers.get(snapshot)!;
  };
  return {
    storeVersion: () => served.storeVersion(),
    get: (key) =>
      served.read((snapshot) => {
        const { keys, valueOf } = readerOf(snapshot);
        const stored = snapshot.get(keys.encode(key));
        return stored && valueOf(stored);
      }),
    async *entries({ partial = false } = {}) {
      const { snapshot, release } = await served.pin();
      try {
        const { keys, valueOf } = readerOf(snapshot);
        for (const stored of snapshot.records(partial)) yield [keys.decode(stored.key), valueOf(stored)];
      } finally {
        release();
      }
    },
    close: () => served.close(),
  };
}
