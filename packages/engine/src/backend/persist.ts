import { setTimeout as sleep } from "node:timers/promises";
import { isUnavailable } from "@drover/store";

export type Persist = <Result>(operation: () => Promise<Result>) => Promise<Result>;

export interface Patience {
  /** How long to go on trying. A worker holds results that cost money, so it never gives up. */
  patienceMs: number;
  closed: AbortSignal;
  onOutage: (error: Error) => void;
}

/** Repeats an operation through an outage of Postgres. It may have been committed already, and must allow for that. */
export function persisting({ patienceMs, closed, onOutage }: Patience): Persist {
  return async (operation) => {
    const giveUpAt = Date.now() + patienceMs;
    for (let pauseMs = 25; ; pauseMs = Math.min(pauseMs * 2, 1000)) {
      try {
        return await operation();
      } catch (error) {
        if (!isUnavailable(error) || closed.aborted || Date.now() >= giveUpAt) throw error;
        onOutage(error);
        await sleep(pauseMs);
      }
    }
  };
}
