// The library's errors advise on its options. A store's commands have flags for some, and keep to the others' defaults.
import { DEFAULT_MAX_DEPTH, DEFAULT_MAX_ZERO_WIDTH_ITEMS } from "../../wire/codec.js";

const SET_RAW = 'set logicalTypes to "raw"';
export const PASS_RAW = "pass --logical-types raw";

export function inTermsOfFlags(message: string): string {
  return message
    .replace(SET_RAW, PASS_RAW)
    .replace("raise maxBlockBytes", "raise --max-block-bytes")
    .replace("see maxDepth", `a store takes ${DEFAULT_MAX_DEPTH} levels`)
    .replace("see maxZeroWidthItems", `a store takes ${DEFAULT_MAX_ZERO_WIDTH_ITEMS}`)
    .replace("; lower maxDepth", "");
}

/** A store has no value options: each command and program that uses it has its own. */
export function forStoreUsers(fix: string): string {
  return fix.replace(SET_RAW, `${PASS_RAW} to push, write, get and dump, and ${SET_RAW} for generated code`);
}
