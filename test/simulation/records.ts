import { compileCodec } from "../../src/codec/compile.js";
import { world } from "./machine/world.js";

export const STORE = "items";
export const MAX_MESSAGE_BYTES = 1024;

const fields = ["id", "origin", "filler"].map((name) => ({ name, type: "string" }));
const schema = JSON.stringify({ type: "record", name: "Item", fields });

export interface Item {
  readonly id: string;
  /** This differs for every write. */
  readonly origin: string;
  readonly filler: string;
}

const { encode, decode } = compileCodec<Item>(schema);
export const Item = {
  version: 1,
  versions: [1],
  schema,
  options: {},
  encode,
  decode: (bytes: Uint8Array) => decode(bytes),
};
export const keys = compileCodec<string>('"string"');

/** Makes an item. One in eight is large enough to need chunks. */
export function newItem(id: string, origin: string): Item {
  const length = world.random.chance(1 / 8) ? world.random.between(700, 2500) : world.random.below(40);
  return { id, origin, filler: origin.repeat(length / origin.length) };
}

/** A put, or a delete if `value` is null. */
export interface Write {
  readonly key: string;
  readonly value: Item | null;
}

export function describe({ key, value }: Write) {
  return value ? `${key} = ${value.origin} (${value.filler.length})` : `${key} deleted`;
}

export function isSame(a: Write | undefined, b: Write | undefined) {
  return a?.key === b?.key && a.value?.origin === b.value?.origin && a.value?.filler === b.value?.filler;
}
