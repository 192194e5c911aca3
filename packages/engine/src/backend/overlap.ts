type Keyed<Result> = (key: string, work: () => Promise<Result>) => Promise<Result>;

/** A call for a key that is already being worked on gets that work's result. */
export function joining<Result>(underWay = new Map<string, Promise<Result>>()): Keyed<Result> {
  return (key, work) => {
    const result = underWay.get(key) ?? work().finally(() => underWay.delete(key));
    underWay.set(key, result);
    return result;
  };
}

/**
 * Calls for a key that is already being worked on share one more round, which starts when the present one ends. So
 * each caller's result comes from work that began after its call, and saw what the caller had committed.
 */
export function coalescing<Result>(): Keyed<Result> {
  const underWay = new Map<string, Promise<Result>>();
  const join = joining(underWay);
  return async (key, work) => {
    await Promise.allSettled([underWay.get(key)]);
    return join(key, work);
  };
}
