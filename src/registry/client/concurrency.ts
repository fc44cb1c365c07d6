/** Maps items with limited concurrency, and keeps their order. After a failure, no further item is started. */
export async function mapConcurrently<T, R>(
  items: readonly T[],
  action: (item: T, index: number) => Promise<R>,
  atOnce = 8,
): Promise<R[]> {
  const results: R[] = [];
  let next = 0;
  const work = async (): Promise<void> => {
    try {
      for (let index = next++; index < items.length; index = next++)
        results[index] = await action(items[index]!, index);
    } finally {
      next = items.length;
    }
  };
  await Promise.all(Array.from({ length: atOnce }, work));
  return results;
}
