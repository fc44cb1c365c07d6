/** A call into Node costs as much as comparing this many bytes here. */
const NATIVE_FROM_BYTES = 64;

export function sameBytes(a: Uint8Array | undefined, b: Uint8Array | undefined): boolean {
  if (!a || a.length !== b?.length) return a === b;
  if (a.length >= NATIVE_FROM_BYTES) return Buffer.compare(a, b) === 0;
  for (let at = 0; at < a.length; at++) if (a[at] !== b[at]) return false;
  return true;
}
