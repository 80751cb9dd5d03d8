/** Works through a list in slices, a few at a time, so that git and Node are both busy and memory stays flat. */
export async function inBatches<T, R>(
  items: readonly T[],
  size: number,
  work: (batch: T[]) => Promise<R[]>,
): Promise<R[]> {
  const results: R[][] = [];
  let taken = 0;
  const worker = async () => {
    while (taken * size < items.length) {
      const index = taken++;
      results[index] = await work(items.slice(index * size, (index + 1) * size));
    }
  };
  await Promise.all([worker(), worker()]);
  return results.flat();
}
