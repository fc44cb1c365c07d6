// A cache of map keys, which mostly repeat. V8 hashes each new string that becomes a key, and that costs more than all
// the rest of the entry. A cached key has its hash already.
import type { Reader } from "./reader.js";
import { decodeText } from "./text.js";

const SLOT_BITS = 10;
/** A slot holds the key's size, and then its bytes. */
const SLOT_WORDS = 17;
const MAX_SIZE = 4 * (SLOT_WORDS - 1) - 1;

const slotWords = /* @__PURE__ */ new Int32Array(SLOT_WORDS << SLOT_BITS);
const slotKeys = /* @__PURE__ */ Array.from({ length: 1 << SLOT_BITS }, () => "");
/** The hash of the key that was last looked up in each slot. */
const lastHashes = /* @__PURE__ */ new Int32Array(1 << SLOT_BITS);

export function readKey(r: Reader, p: number): string {
  const { words } = r;
  const offset = r.base + p;
  const start = r.sized(p);
  const size = (r.pos - start) | 0;
  if (size > MAX_SIZE) return r.stringFrom(offset, start);

  const last = (start + (size & ~3)) | 0;
  const tail = words.getInt32(last, true) & ((1 << ((size & 3) << 3)) - 1);
  let hash = size;
  for (let q = start | 0; q < last; q = (q + 4) | 0) hash = (Math.imul(hash, 31) + words.getInt32(q, true)) | 0;
  hash = Math.imul(hash ^ (hash >>> 15) ^ tail, 0x9e3779b1);
  const slot = hash >>> (32 - SLOT_BITS);

  let at = slot * SLOT_WORDS;
  let differences = slotWords[at++]! ^ size;
  for (let q = start | 0; q < last; q = (q + 4) | 0) differences |= slotWords[at++]! ^ words.getInt32(q, true);
  if (differences === 0 && slotWords[at] === tail) return slotKeys[slot]!;

  // A key is cached only when it comes a second time, so that unique keys cost little.
  const isRepeated = lastHashes[slot] === hash;
  lastHashes[slot] = hash;
  const key = isRepeated ? decodeText(r.window, start, r.pos) : undefined;
  if (key === undefined) return r.stringFrom(offset, start);
  at = slot * SLOT_WORDS;
  slotWords[at++] = size;
  for (let q = start; q < last; q += 4) slotWords[at++] = words.getInt32(q, true);
  slotWords[at] = tail;
  return (slotKeys[slot] = key);
}
