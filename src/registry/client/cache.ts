import { RegistryError } from "./error.js";

const FAILURE_MILLIS = 1000;

/** A cache of the most recently used values. Concurrent misses share one load, and a failed load is not cached. */
export class Cache<K, V extends object | number> {
  private readonly capacity: number;
  private readonly loading = new Map<K, Promise<V>>();
  /** The oldest entry comes first. A hit only sets a flag, which is far cheaper than moving the entry. */
  private readonly entries = new Map<K, { readonly value: V; used: boolean }>();

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  peek(key: K): V | undefined {
    const entry = this.entries.get(key);
    if (entry) entry.used = true;
    return entry?.value;
  }

  get(key: K, load: () => Promise<V>): Promise<V> {
    const known = this.peek(key);
    if (known !== undefined) return Promise.resolve(known);
    let pending = this.loading.get(key);
    if (!pending) {
      pending = load()
        .then((value) => this.store(key, value))
        .finally(() => this.loading.delete(key));
      this.loading.set(key, pending);
    }
    return pending;
  }

  private store(key: K, value: V): V {
    for (const [oldest, entry] of this.entries) {
      if (this.entries.size < this.capacity) break;
      this.entries.delete(oldest);
      if (entry.used) this.entries.set(oldest, { value: entry.value, used: false });
    }
    this.entries.set(key, { value, used: false });
    return value;
  }
}

/** Wraps `load` so that it runs on the first call, and again only after a failure. */
export function once<V extends object>(load: () => Promise<V>): () => Promise<V> {
  const cache = new Cache<0, V>(1);
  return () => cache.get(0, load);
}

/** Caches failures for a second, so that a run of messages with the same fault costs one look-up. */
export class RecentFailures<K> {
  private readonly capacity: number;
  /** The oldest entry comes first. */
  private readonly entries = new Map<K, { readonly error: RegistryError; readonly at: number }>();

  constructor(capacity: number) {
    this.capacity = capacity;
  }

  /** Runs `load`, unless it has just failed for this key. A retryable failure is not cached. */
  async attempt<V>(key: K, load: () => Promise<V>): Promise<V> {
    const last = this.entries.get(key);
    // The clock may be set back.
    if (last && Math.abs(Date.now() - last.at) < FAILURE_MILLIS) throw last.error;
    this.entries.delete(key);
    try {
      return await load();
    } catch (error) {
      if (error instanceof RegistryError && !error.retryable) {
        if (this.entries.size >= this.capacity) this.entries.delete(this.entries.keys().next().value!);
        this.entries.set(key, { error, at: Date.now() });
      }
      throw error;
    }
  }
}
