// avsc converts no logical type by itself. These give it the values that avrolve has, in the usual ways, unvalidated.
import avsc from "avsc";
import type { Duration } from "../../src/wire/index.js";

interface Attributes {
  readonly type: string;
  readonly size?: number;
  readonly scale: number;
}

type Convert = (value: never, attributes: Attributes) => unknown;

function logicalType(
  from: Convert,
  to: Convert,
): new (schema: avsc.Schema, options?: unknown) => avsc.types.LogicalType {
  return class extends avsc.types.LogicalType {
    private readonly attributes: Attributes;

    constructor(schema: avsc.Schema, options?: unknown) {
      super(schema, options);
      this.attributes = schema as Attributes;
    }

    protected override _fromValue(value: never): unknown {
      return from(value, this.attributes);
    }

    protected override _toValue(value: never): unknown {
      return to(value, this.attributes);
    }
  };
}

function decimalText(bytes: Buffer, { scale }: Attributes): string {
  const unscaled = bytes.length === 8 ? Number(bytes.readBigInt64BE()) : bytes.readIntBE(0, bytes.length);
  return (unscaled / 10 ** scale).toFixed(scale);
}

function decimalBytes(text: string, { size }: Attributes): Buffer {
  const unscaled = Number(text.replace(".", ""));
  const bytes = Buffer.allocUnsafe(size ?? ((32 - Math.clz32(unscaled < 0 ? ~unscaled : unscaled)) >> 3) + 1);
  if (size === 8) bytes.writeBigInt64BE(BigInt(unscaled));
  else bytes.writeIntBE(unscaled, 0, bytes.length);
  return bytes;
}

function durationBytes({ months, days, millis }: Duration): Buffer {
  const bytes = Buffer.allocUnsafe(12);
  bytes.writeUInt32LE(millis, bytes.writeUInt32LE(days, bytes.writeUInt32LE(months)));
  return bytes;
}

export const AVSC_LOGICAL_TYPES = {
  "timestamp-millis": logicalType(
    (millis: number) => new Date(millis),
    (date: Date) => date.getTime(),
  ),
  date: logicalType(
    (days: number) => new Date(days * 86_400_000).toISOString().slice(0, 10),
    (text: string) => Date.parse(text) / 86_400_000,
  ),
  uuid: logicalType(
    (id: string | Buffer) =>
      typeof id === "string" ? id : id.toString("hex").replace(/^(.{8})(.{4})(.{4})(.{4})/, "$1-$2-$3-$4-"),
    (text: string, { type }) => (type === "string" ? text : Buffer.from(text.replaceAll("-", ""), "hex")),
  ),
  decimal: logicalType(decimalText, decimalBytes),
  duration: logicalType(
    (bytes: Buffer) => ({ months: bytes.readUInt32LE(0), days: bytes.readUInt32LE(4), millis: bytes.readUInt32LE(8) }),
    durationBytes,
  ),
};
