import { at } from "./plan/plan.ts";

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

/**
 * Shares out the free part of a window of admitted runs, at most `limit` of them. Room goes to the lanes with the
 * fewest running for their priority, so they level out, and a lane that is alone gets all of it. Ties go to the earlier lane.
 */
export function shareWindow(lanes: readonly Lane[], window: number, limit: number): Grant[] {
  const room = Math.min(limit, window - sum(lanes.map(({ running, isThrottled }) => (isThrottled ? 0 : running))));
  // A batch whose runs keep backing off must not have its whole backlog admitted, to fail in the same way.
  const wanted = (lane: Lane) =>
    Math.min(lane.pending, lane.allowance ?? window, lane.isBatch ? window - lane.running - lane.retrying : window);
  const topPriority = lanes.reduce((top, { priority = 1 }) => Math.max(top, priority), 1);
  const filledTo = (level: number, { priority = 1 }: Lane) => Math.ceil((level * priority) / topPriority);
  const shareAt = (level: number) =>
    lanes.map((lane) => Math.max(0, Math.min(wanted(lane), filledTo(level, lane) - lane.running)));

  let [level, tooHigh] = [0, window * topPriority + 1];
  while (level + 1 < tooHigh) {
    const middle = Math.floor((level + tooHigh) / 2);
    if (sum(shareAt(middle)) <= room) level = middle;
    else tooHigh = middle;
  }

  const [shares, higher] = [shareAt(level), shareAt(level + 1)];
  let spare = room - sum(shares);
  return lanes
    .map(({ id }, place) => {
      const runs = at(shares, place);
      return { lane: id, runs: runs < at(higher, place) && spare-- > 0 ? runs + 1 : runs };
    })
    .filter(({ runs }) => runs > 0);
}

function sum(numbers: number[]): number {
  return numbers.reduce((total, number) => total + number, 0);
}
