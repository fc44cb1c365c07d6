import type { FramedProtocol } from "../../../wire/protocol.js";
import type { Rows } from "../../log/engine.js";
import { shortSchema, Versions } from "../../versions.js";

/** Stores a protocol's values with their schema, so that an older build reads them after a rollback. */
export class VersionedRows<T> {
  private readonly protocol: FramedProtocol<T, never>;
  private readonly versions: Versions<T>;

  constructor(protocol: FramedProtocol<T, never>) {
    this.protocol = protocol;
    this.versions = new Versions(protocol);
  }

  put(rows: Rows<Buffer>, key: Buffer, value: T): Uint8Array {
    const bytes = this.protocol.serialize(value);
    const row = schemaKey(bytes);
    if (!rows.doesExist(row)) rows.putSync(row, Buffer.from(shortSchema(this.protocol)));
    rows.putSync(key, bytes);
    return bytes;
  }

  parse(rows: Rows<Buffer>, bytes: Uint8Array): T {
    const version = bytes[1]!;
    const schema = this.versions.knows(version) ? undefined : rows.get(schemaKey(bytes));
    if (schema) this.versions.learn({ version, schema: Buffer.from(schema).toString() });
    return this.versions.deserialize(bytes);
  }
}

/** By the magic byte and the version of a serialized value. */
export function schemaKey(bytes: Uint8Array): Buffer {
  return Buffer.from(`schema/${bytes[0]!}/${bytes[1]!}`);
}
