/** Stores many similar lists in little room, by recording only how each differs from the one before. */
export interface SharedLists<Item> {
  /** Each distinct item, once. */
  readonly items: readonly Item[];
  /** For each list, the indexes of the items that it has and the one before lacks, or the other way round. */
  readonly toggles: readonly (readonly number[])[];
}

/** Collects distinct items. Two items are the same if their JSON is. */
export class Pool<Item> {
  readonly items: Item[] = [];
  private readonly indexes = new Map<string, number>();

  /** Gives the item's index, and adds the item first if it is new. */
  indexOf(item: Item): number {
    const key = JSON.stringify(item);
    if (!this.indexes.has(key)) this.indexes.set(key, this.items.push(item) - 1);
    return this.indexes.get(key)!;
  }
}

export class ListSharer<Item> {
  private readonly pool = new Pool<Item>();
  private readonly toggles: number[][] = [];
  private last = new Set<number>();

  add(list: readonly Item[]): void {
    const next = new Set(list.map((item) => this.pool.indexOf(item)));
    const gone = [...this.last].filter((index) => !next.has(index));
    this.toggles.push([...gone, ...[...next].filter((index) => !this.last.has(index))]);
    this.last = next;
  }

  finish(): SharedLists<Item> {
    return { items: this.pool.items, toggles: this.toggles };
  }
}

/** Rebuilds one list. Its items come in the order in which they first appeared in any list. */
export function listAt<Item>({ items, toggles }: SharedLists<Item>, position: number): Item[] {
  const present = new Uint8Array(items.length);
  for (const indexes of toggles.slice(0, position + 1)) for (const index of indexes) present[index]! ^= 1;
  return items.filter((_, index) => present[index] === 1);
}
