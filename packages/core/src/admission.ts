/** What capacity is shared between: a batch, or an API key's single runs. The numbers count its runs. */
export interface Lane {
  id: string;
  isBatch: boolean;
  pending: number;
  running: number;
  /** Parked for a long back-off. */
  retrying: number;
  /** Its weight against other lanes; 1 if left out. */
  priority?: number;
  /** The most that it may be granted now. */
  allowance?: number;
  /** Its runs are waiting for a model, hold no slots, and so do not count against other lanes. */
  isThrottled?: boolean;
}

export interface Grant {
  lane: string;
  runs: number;
}

/** How far past the window the fleet may go while lanes that hold more than their share run down. */
const MAX_OVERDRAFT = 2;

/**
 * Shares out a window of admitted runs, granting at most `limit`. Lanes are filled to one level, weighted by priority,
 * so a lane that is alone gets all of it. Ties go to the earlier lane.
 *
 * What a lane holds above that level does not count against the others. Otherwise a newcomer would have to wait for
 * those runs to end, however long they are or however long they back off.
 */
export function shareWindow(lanes: readonly Lane[], window: number, limit: number): Grant[] {
  const room = Math.min(limit, MAX_OVERDRAFT * window - sum(lanes.map(occupied)));
  const topPriority = lanes.reduce((top, { priority = 1 }) => Math.max(top, priority), 1);
  const filledTo = (level: number, { priority = 1 }: Lane) => Math.ceil((level * priority) / topPriority);
  const shareAt = (level: number, lane: Lane) =>
    Math.max(0, Math.min(wanted(lane, window), filledTo(level, lane) - lane.running));
  const spareAt = (level: number) => {
    const granted = sum(lanes.map((lane) => shareAt(level, lane)));
    const held = sum(lanes.map((lane) => Math.min(occupied(lane), filledTo(level + 1, lane))));
    return Math.min(room, window - held) - granted;
  };

  let [level, tooHigh] = [0, window * topPriority + 1];
  while (level + 1 < tooHigh) {
    const middle = Math.floor((level + tooHigh) / 2);
    if (spareAt(middle) >= 0) level = middle;
    else tooHigh = middle;
  }

  let spare = spareAt(level);
  return lanes
    .map((lane) => {
      const runs = shareAt(level, lane);
      return { lane: lane.id, runs: runs < shareAt(level + 1, lane) && spare-- > 0 ? runs + 1 : runs };
    })
    .filter(({ runs }) => runs > 0);
}

function wanted({ pending, running, retrying, isBatch, allowance = Infinity }: Lane, window: number): number {
  // A batch whose runs keep backing off must not have its whole backlog admitted, to fail in the same way.
  return Math.min(pending, allowance, window - running - (isBatch ? retrying : 0));
}

function occupied({ running, isThrottled }: Lane): number {
  return isThrottled ? 0 : running;
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
