/** The only source of chance in a run. */
export class Random {
  private state: number;

  constructor(seed: number) {
    this.state = mix(mix(seed) + 1);
  }

  /** Returns a whole number that is at least 0 and less than `limit`. */
  below(limit: number) {
    this.state = (this.state + 0x9e3779b9) | 0;
    return Math.floor((mix(this.state) / 2 ** 32) * limit);
  }

  between(least: number, most: number) {
    return least + this.below(most - least + 1);
  }

  chance(odds = 0) {
    return odds > 0 && this.below(2 ** 30) < odds * 2 ** 30;
  }

  pick<T>(items: readonly T[]) {
    return items[this.below(items.length)];
  }
}

/** This is MurmurHash3's finalizer. */
function mix(bits: number) {
  bits = Math.imul(bits ^ (bits >>> 16), 0x85ebca6b);
  bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
  return (bits ^ (bits >>> 16)) >>> 0;
}
