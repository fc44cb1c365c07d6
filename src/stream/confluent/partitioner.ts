// The default partitioner of Kafka's Java client.
const SEED = 0x9747b28c;
const MULTIPLIER = 0x5bd1e995;

/** Computes the 32-bit MurmurHash2. */
function murmur2(bytes: Uint8Array): number {
  const { length } = bytes;
  const whole = length & ~3;
  let hash = SEED ^ length;
  for (let at = 0; at < whole; at += 4) {
    const word = Math.imul(
      bytes[at]! | (bytes[at + 1]! << 8) | (bytes[at + 2]! << 16) | (bytes[at + 3]! << 24),
      MULTIPLIER,
    );
    hash = Math.imul(hash, MULTIPLIER) ^ Math.imul(word ^ (word >>> 24), MULTIPLIER);
  }
  for (let at = whole; at < length; at++) hash ^= bytes[at]! << (8 * (at - whole));
  if (whole < length) hash = Math.imul(hash, MULTIPLIER);
  hash = Math.imul(hash ^ (hash >>> 13), MULTIPLIER);
  return hash ^ (hash >>> 15);
}

/** Chooses the partition as Java's client does, so that a key's records stay in order whichever client writes them. */
export function javaPartitionOf(key: Uint8Array, partitionCount: number): number {
  return (murmur2(key) & 0x7fffffff) % partitionCount;
}
