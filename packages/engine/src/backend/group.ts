export interface GroupOptions<Item> {
  /** What an item adds to its group's statement, in bytes, for items that can be large. */
  weigh?: (item: Item) => number;
  /** Whether an error is one that no smaller group would avoid. */
  blamesAll: (error: unknown) => boolean;
}

/** With larger groups all of a worker's jobs fall into step, and it idles while they wait for the same store. */
const MAX_ITEMS = 200;
const MAX_BYTES = 4 * 1024 * 1024;

interface Waiter<Item, Result> {
  item: Item;
  resolve: (result: Result) => void;
  reject: (error: unknown) => void;
}

/**
 * Turns an operation on many items into one that each caller uses for its own. Whatever arrives while a group is in
 * flight goes into the next, so groups grow with the load, and an idle system waits for no timer.
 *
 * `send` answers with one result per item, in order, or with nothing. When it refuses a group, the halves are sent
 * apart, until the item to blame fails alone.
 */
export function grouped<Item, Result = void>(
  send: (items: Item[]) => Promise<Result[] | void>,
  { weigh, blamesAll }: GroupOptions<Item>,
): (item: Item) => Promise<Result> {
  const waiting: Waiter<Item, Result>[] = [];
  let busy = false;

  function takeGroup(): Waiter<Item, Result>[] {
    let [count, bytes] = [0, 0];
    for (const { item } of waiting) {
      bytes += weigh?.(item) ?? 0;
      if (++count === MAX_ITEMS || bytes >= MAX_BYTES) break;
    }
    return waiting.splice(0, count);
  }

  async function settle(group: Waiter<Item, Result>[]): Promise<void> {
    try {
      const results = await send(group.map(({ item }) => item));
      // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- `Result` is void when there are no results
      for (const [place, { resolve }] of group.entries()) resolve(results?.[place] as Result);
    } catch (error) {
      if (group.length === 1 || blamesAll(error)) {
        for (const { reject } of group) reject(error);
      } else {
        await settle(group.slice(0, group.length >> 1));
        await settle(group.slice(group.length >> 1));
      }
    }
  }

  // Each group waits for the end of the event loop's turn, to take along whatever else that turn produces.
  function sendNext(): void {
    busy = waiting.length > 0;
    if (busy) setImmediate(() => void settle(takeGroup()).then(sendNext));
  }

  return (item) =>
    new Promise((resolve, reject) => {
      waiting.push({ item, resolve, reject });
      if (!busy) sendNext();
    });
}
