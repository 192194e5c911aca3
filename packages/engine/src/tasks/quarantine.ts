export const MAX_CRASHES = 5;

/** How many tasks that were present at this many crashes may run side by side in one process. */
const ROOM_BY_CRASHES = new Map([
  [2, 256],
  [3, 16],
  [4, 1],
]);

/**
 * A task that crashes its worker takes every task beside it along, and they come back together. Without this they
 * would all use up their crashes together. Each crash narrows the company, and the last try is made alone, so only the
 * culprit reaches the limit.
 */
export class Quarantine {
  readonly #running = new Map<number, number>();

  /** Runs `work`, or answers `full` at once if too many with the same record are running. */
  async admit<Result>(crashes: number, work: () => Promise<Result>): Promise<Result | "full"> {
    const room = ROOM_BY_CRASHES.get(crashes);
    if (room === undefined) return work();
    if (this.#count(crashes, 0) >= room) return "full";
    this.#count(crashes, 1);
    try {
      return await work();
    } finally {
      this.#count(crashes, -1);
    }
  }

  #count(crashes: number, change: number): number {
    const running = (this.#running.get(crashes) ?? 0) + change;
    this.#running.set(crashes, running);
    return running;
  }
}
