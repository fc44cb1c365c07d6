// The primitive types of Kafka's protocol, from which messages.ts builds its requests and responses.

/** A position in a message that is being read or written. "Flexible" versions have varint lengths and tagged fields. */
class Position {
  bytes: Buffer;
  offset = 0;
  readonly version: number;
  readonly isFlexible: boolean;

  constructor(bytes: Buffer, version: number, isFlexible: boolean) {
    this.bytes = bytes;
    this.version = version;
    this.isFlexible = isFlexible;
  }

  /** Moves past the next `count` bytes, and returns the offset at which they begin. */
  take(count: number): number {
    if (this.offset + count > this.bytes.length) throw new RangeError("The broker's answer is cut short");
    return (this.offset += count) - count;
  }

  /** Does as `take` does, but grows the buffer if need be, so it may replace `bytes`. */
  reserve(count: number): number {
    const end = this.offset + count;
    if (end > this.bytes.length) {
      const larger = Buffer.allocUnsafe(Math.max(end + 256, 2 * this.bytes.length));
      this.bytes.copy(larger, 0, 0, this.offset);
      this.bytes = larger;
    }
    return this.take(count);
  }
}

export interface Type<T> {
  read(at: Position): T;
  write(at: Position, value: T): void;
}

export type ValueOf<T> = T extends Type<infer Value> ? Value : never;

function fixed<T>(
  size: number,
  read: (bytes: Buffer, offset: number) => T,
  write: (bytes: Buffer, value: T, offset: number) => unknown,
): Type<T> {
  return {
    read: (at) => read(at.bytes, at.take(size)),
    write(at, value) {
      const offset = at.reserve(size);
      write(at.bytes, value, offset);
    },
  };
}

function integer(size: number): Type<number> {
  return fixed(
    size,
    (bytes, offset) => bytes.readIntBE(offset, size),
    (bytes, value, offset) => bytes.writeIntBE(value, offset, size),
  );
}

/** The result is exact up to 2 ** 53, which no offset or timestamp reaches. */
export function readInt64(bytes: Buffer, offset: number): number {
  return bytes.readInt32BE(offset) * 2 ** 32 + bytes.readUint32BE(offset + 4);
}

export function writeInt64(bytes: Buffer, value: number, offset: number): void {
  bytes.writeInt32BE(Math.floor(value / 2 ** 32), offset);
  bytes.writeUint32BE(value >>> 0, offset + 4);
}

export const int8 = integer(1);
export const int16 = integer(2);
export const int32 = integer(4);
export const int64 = fixed(8, readInt64, writeInt64);
export const boolean = fixed(
  1,
  (bytes, offset) => bytes[offset] !== 0,
  (bytes, value, offset) => bytes.writeUint8(Number(value), offset),
);
/** A UUID is read and written in the base64url form that Kafka's own tools print. */
export const uuid = fixed(
  16,
  (bytes, offset) => bytes.toString("base64url", offset, offset + 16),
  (bytes, value, offset) => bytes.write(value, offset, 16, "base64url"),
);

const varint: Type<number> = {
  read(at) {
    const byte = at.bytes[at.take(1)]!;
    return byte < 0x80 ? byte : byte - 0x80 + 0x80 * varint.read(at);
  },
  write(at, value) {
    const offset = at.reserve(1);
    at.bytes[offset] = value < 0x80 ? value : (value & 0x7f) | 0x80;
    if (value >= 0x80) varint.write(at, value >>> 7);
  },
};

/** The type of a length prefix, in which -1 stands for null. */
function length(plain: Type<number>): Type<number> {
  return {
    read: (at) => (at.isFlexible ? varint.read(at) - 1 : plain.read(at)),
    write(at, value) {
      if (at.isFlexible) varint.write(at, value + 1);
      else plain.write(at, value);
    },
  };
}

const [shortLength, longLength] = [length(int16), length(int32)];

/** Length-prefixed bytes. Null is read as empty, here and in strings and arrays. */
function sized(size: Type<number>): Type<Buffer> {
  return {
    read: (at) => at.bytes.subarray(at.take(Math.max(0, size.read(at))), at.offset),
    write(at, value) {
      size.write(at, value.length);
      const offset = at.reserve(value.length);
      at.bytes.set(value, offset);
    },
  };
}

export const bytes = sized(longLength);
const shortBytes = sized(shortLength);
export const string: Type<string> = {
  read: (at) => shortBytes.read(at).toString(),
  write: (at, value) => {
    shortBytes.write(at, Buffer.from(value));
  },
};

export function array<T>(item: Type<T>): Type<readonly T[]> {
  return {
    read(at) {
      const items: T[] = [];
      for (let count = longLength.read(at); count > 0; count--) items.push(item.read(at));
      return items;
    },
    write(at, items) {
      longLength.write(at, items.length);
      for (const each of items) item.write(at, each);
    },
  };
}

/** A field of a request in which null means something other than empty. */
export function nullable<T>(type: Type<T>): Type<T | null> {
  return {
    read: (at) => type.read(at),
    write(at, value) {
      if (value !== null) type.write(at, value);
      else (type === (string as unknown) ? shortLength : longLength).write(at, -1);
    },
  };
}

/** A field that exists only in the versions from `first` to `last`. */
export function since<T>(first: number, type: Type<T>, last = Infinity): Type<T | undefined> {
  return {
    read: (at) => (at.version >= first && at.version <= last ? type.read(at) : undefined),
    write(at, value) {
      if (at.version >= first && at.version <= last) type.write(at, value as T);
    },
  };
}

/** A field that is always written with this value, so the caller leaves it out. */
export function always<T>(type: Type<T>, value: T): Type<undefined> {
  return {
    read: (at) => void type.read(at),
    write(at) {
      type.write(at, value);
    },
  };
}

/** avrolve needs no tagged fields, so it sends none and skips any that it receives. */
const taggedFields: Type<undefined> = {
  read(at) {
    for (let count = at.isFlexible ? varint.read(at) : 0; count > 0; count--) {
      varint.read(at);
      at.take(varint.read(at));
    }
    return undefined;
  },
  write(at) {
    if (at.isFlexible) varint.write(at, 0);
  },
};

type Fields = Record<string, Type<unknown>>;
type Struct<F extends Fields> = {
  readonly [K in keyof F as undefined extends ValueOf<F[K]> ? never : K]: ValueOf<F[K]>;
} & { readonly [K in keyof F as undefined extends ValueOf<F[K]> ? K : never]?: ValueOf<F[K]> };

export function struct<F extends Fields>(fields: F): Type<Struct<F>> {
  const entries = Object.entries(fields);
  return {
    read(at) {
      const value: Record<string, unknown> = {};
      for (const [name, type] of entries) value[name] = type.read(at);
      taggedFields.read(at);
      return value as Struct<F>;
    },
    write(at, value) {
      for (const [name, type] of entries) type.write(at, (value as Record<string, unknown>)[name]);
      taggedFields.write(at, undefined);
    },
  };
}

export function structs<F extends Fields>(fields: F): Type<readonly Struct<F>[]> {
  return array(struct(fields));
}

/** The buffer is reused, since growing a new one for each large request would leave twice its size in garbage. */
let scratch: Buffer = Buffer.alloc(0);
const MAX_SCRATCH_BYTES = 8 * 2 ** 20;

/** Encodes a message. In a flexible version it begins with the tagged fields of its header. */
export function encode<T>(type: Type<T>, value: T, version = 0, isFlexible = false): Buffer {
  const at = new Position(scratch, version, isFlexible);
  taggedFields.write(at, undefined);
  type.write(at, value);
  if (at.bytes.length <= MAX_SCRATCH_BYTES) scratch = at.bytes;
  return Buffer.from(at.bytes.subarray(0, at.offset));
}

export function decode<T>(type: Type<T>, message: Buffer, version = 0, isFlexible = false): T {
  const at = new Position(message, version, isFlexible);
  taggedFields.read(at);
  return type.read(at);
}
