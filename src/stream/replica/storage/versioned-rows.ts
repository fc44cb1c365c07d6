import type { FramedProtocol } from "../../../wire/protocol.js";
import type { Rows } from "../../log/engine.js";
import { shortSchema, Versions } from "../../versions.js";

/** Stores a protocol's values together with their schema, so that an older build can read them after a downgrade. */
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

/** Returns the key of the row that holds a serialized value's schema, from the value's magic byte and version. */
export function schemaKey(bytes: Uint8Array): Buffer {
  return Buffer.from(`schema/${bytes[0]!}/${bytes[1]!}`);
}
