export class PairSet<First, Second> {
  size = 0;
  private readonly byFirst = new Map<First, Set<Second>>();

  has(first: First, second: Second): boolean {
    return this.byFirst.get(first)?.has(second) ?? false;
  }

  /** Returns whether the pair is new. */
  add(first: First, second: Second): boolean {
    let seconds = this.byFirst.get(first);
    if (!seconds) this.byFirst.set(first, (seconds = new Set()));
    if (seconds.has(second)) return false;
    seconds.add(second);
    this.size++;
    return true;
  }
}
