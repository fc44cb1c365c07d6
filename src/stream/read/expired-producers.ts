import type { PartitionState } from "../../generated/PartitionState.js";
import { fromHex, toHex } from "../../wire/hex.js";

const GROUP_SIZE = 512;
/** At least this many of the most recently expired producers are remembered by a fingerprint of their id. */
export const MIN_FINGERPRINTS = 4 * GROUP_SIZE;
const FINGERPRINT_BYTES = 6;
const MAX_SPANS = 16;

/** The last message that was seen from a producer. */
export interface LastMessage {
  segment: number;
  sequence: number;
  /** The offset of the first chunk of the value that the producer is in the middle of, if any. */
  firstChunkOffset: number | undefined;
}

/** A range of message timestamps, including both ends. */
type Span = readonly [from: number, to: number];

/** Producers that expired one after another, by fingerprint, and the times at which they wrote. */
interface Group {
  readonly producers: Map<string, LastMessage>;
  spans: Span[];
}

function fingerprintOf(producer: string): string {
  const folded = new Uint8Array(FINGERPRINT_BYTES);
  fromHex(producer).forEach((byte, at) => (folded[at % FINGERPRINT_BYTES]! ^= byte));
  return toHex(folded);
}

/** Merges spans into at most MAX_SPANS that cover them all. It closes the narrowest gaps first. */
function mergeSpans(spans: Span[]): Span[] {
  const merged: Span[] = [];
  for (const [from, to] of spans.sort((a, b) => a[0] - b[0])) {
    const last = merged.at(-1);
    if (last && from <= last[1]) merged[merged.length - 1] = [last[0], Math.max(last[1], to)];
    else merged.push([from, to]);
  }
  while (merged.length > MAX_SPANS) {
    const gaps = merged.slice(1).map(([from], at) => from - merged[at]![1]);
    const at = gaps.indexOf(Math.min(...gaps));
    merged.splice(at, 2, [merged[at]![0], merged[at + 1]![1]]);
  }
  return merged;
}

export function isAtOrBefore(one: Omit<LastMessage, "firstChunkOffset">, other: LastMessage): boolean {
  return one.segment < other.segment || (one.segment === other.segment && one.sequence <= other.sequence);
}

/**
 * Remembers expired producers in bounded space. It keeps a fingerprint of each recent one, and for the rest only the
 * times at which they wrote. An unknown producer that matches neither cannot be an expired one, whatever its clock
 * shows.
 */
export class ExpiredProducers {
  /** The times at which producers wrote whose fingerprints have been dropped. */
  private anonymous: Span[];
  /** The oldest group comes first. */
  private readonly groups: Group[];

  constructor(state: PartitionState["forgotten"]) {
    const groups = state.map(({ producers, spans }): Group => ({
      producers: new Map(
        producers.map(({ fingerprint, segment, sequence, firstChunkOffset: offset }) => [
          toHex(fingerprint),
          { segment, sequence, firstChunkOffset: offset === null ? undefined : Number(offset) },
        ]),
      ),
      spans: spans.map(({ from, to }) => [from.getTime(), to.getTime()]),
    }));
    this.anonymous = groups.shift()?.spans ?? [];
    this.groups = groups;
  }

  lastOf(producer: string): LastMessage | undefined {
    if (this.groups.length === 0) return undefined;
    const fingerprint = fingerprintOf(producer);
    return this.groups.findLast(({ producers }) => producers.has(fingerprint))?.producers.get(fingerprint);
  }

  /** Tells whether a producer whose fingerprint has been dropped may have written at this time. */
  covers(sentAt: number): boolean {
    return this.anonymous.some(([from, to]) => from <= sentAt && sentAt <= to);
  }

  add(producer: string, { segment, sequence, firstChunkOffset }: LastMessage, span: Span): void {
    const [given, earlier] = [{ segment, sequence, firstChunkOffset }, this.lastOf(producer)];
    if ((this.groups.at(-1)?.producers.size ?? GROUP_SIZE) >= GROUP_SIZE) {
      if (this.groups.length * GROUP_SIZE > MIN_FINGERPRINTS) this.addAnonymous(...this.groups.shift()!.spans);
      this.groups.push({ producers: new Map(), spans: [] });
    }
    const group = this.groups.at(-1)!;
    // The later position is kept, since a reported replay may have stopped short of the producer's real last message.
    group.producers.set(fingerprintOf(producer), earlier && isAtOrBefore(given, earlier) ? earlier : given);
    if (group.spans.push(span) > 4 * MAX_SPANS) group.spans = mergeSpans(group.spans);
  }

  addAnonymous(...spans: Span[]): void {
    this.anonymous = mergeSpans([...this.anonymous, ...spans]);
  }

  snapshot(): PartitionState["forgotten"] {
    if (this.anonymous.length + this.groups.length === 0) return [];
    const groups: Group[] = [{ producers: new Map(), spans: this.anonymous }, ...this.groups];
    return groups.map(({ producers, spans }) => ({
      producers: Array.from(producers, ([fingerprint, { segment, sequence, firstChunkOffset }]) => ({
        fingerprint: fromHex(fingerprint),
        segment,
        sequence,
        firstChunkOffset: firstChunkOffset === undefined ? null : BigInt(firstChunkOffset),
      })),
      spans: mergeSpans(spans).map(([from, to]) => ({ from: new Date(from), to: new Date(to) })),
    }));
  }
}
