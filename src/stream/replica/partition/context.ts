import type { StoreMetaValue, StoreVersion } from "../../../generated/StoreMetaValue.js";
import type { RecordSchema } from "../../../schema/model.js";
import { parseSchema } from "../../../schema/parse/parse.js";
import { DecodeError } from "../../../wire/errors.js";
import { partitionOf } from "../../envelope/keys.js";
import type { Log } from "../../log/log.js";
import { ChunkCache } from "../../read/chunk-cache.js";
import type { Entry } from "../../read/entry.js";
import { versionTopic } from "../../store/names.js";
import { type Decode, decoder, ValueDecoders } from "../decoders.js";
import type { StoredRecord, VersionStorage } from "../storage/storage.js";

/** A replica holds any valid Avro, even a time that no Date can hold. Conversions are left to each reader. */
const UNCONVERTED = { logicalTypes: "raw", copyBytes: false } as const;

interface VersionParts {
  readonly log: Log;
  readonly store: StoreMetaValue;
  readonly version: StoreVersion;
  /** Reads the admin topic to its end, and returns the store. */
  readonly currentStore: () => Promise<StoreMetaValue>;
}

export interface LoadParts extends VersionParts {
  readonly storage: VersionStorage;
}

/** Holds what the partitions of one version share. The default `Parts` are what leaders and followers need. */
export class VersionContext<Parts extends VersionParts = VersionParts & { readonly logId: string }> {
  readonly topic: string;
  readonly chunks = new ChunkCache();
  readonly parts: Parts;
  /** The store as of the last `update`. */
  store: StoreMetaValue;
  private readonly decodeKey: Decode<unknown>;
  private values: ValueDecoders;

  constructor(parts: Parts) {
    const { store, version } = parts;
    this.parts = parts;
    this.store = store;
    this.topic = versionTopic(store.storeName, version.storeVersion);
    this.decodeKey = decoder(version.keySchema, version.keySchema, UNCONVERTED);
    this.values = new ValueDecoders(store.valueSchemas, undefined, UNCONVERTED);
  }

  get producerMaxAgeMillis(): number | undefined {
    return this.store.producerMaxAgeMillis === null ? undefined : Number(this.store.producerMaxAgeMillis);
  }

  knows(valueVersion: number): boolean {
    return this.values.of(valueVersion) !== undefined;
  }

  update(store: StoreMetaValue): StoreMetaValue {
    if (store.valueSchemas.length > this.store.valueSchemas.length)
      this.values = new ValueDecoders(store.valueSchemas, undefined, UNCONVERTED);
    return (this.store = store);
  }

  async refresh(): Promise<StoreMetaValue> {
    return this.update(await this.parts.currentStore());
  }

  /** Returns the reason why `get` could not read the record back, if there is one. */
  problemWith(entry: Extract<Entry, { type: "put" | "delete" }>, partition: number): string | undefined {
    const home = partitionOf(entry.key, this.parts.version.partitionCount);
    if (home !== partition) return `the key belongs in partition ${home}.`;
    let part = "key";
    try {
      this.decodeKey(entry.key);
      if (entry.type !== "put") return undefined;
      const decode = this.values.of(entry.valueVersion);
      if (!decode) return `the store has no value schema ${entry.valueVersion}.`;
      part = "value";
      this.checkValue(decode, entry);
      return undefined;
    } catch (error) {
      return `the ${part} does not fit its schema. ${(error as Error).message}`;
    }
  }

  /**
   * Checks that a value decodes. Memory limits are left to each reader, so a value that is too large to decode here is
   * only checked to end where its bytes do.
   */
  private checkValue(
    decode: Decode<unknown>,
    { valueVersion, value }: Pick<StoredRecord, "valueVersion" | "value">,
  ): void {
    try {
      decode(value);
    } catch (error) {
      if (!(error instanceof DecodeError && error.option === "maxDecodedBytes")) throw error;
      const { schema } = this.store.valueSchemas[valueVersion - 1]!;
      const name = (parseSchema(schema) as RecordSchema).fullName;
      // A reader schema with no fields skips each of the writer's fields.
      decoder(JSON.stringify({ type: "record", name, fields: [] }), schema)(value);
    }
  }
}
