import * as fc from "fast-check";
import { expect, test } from "vitest";
import { shareWindow, type Lane } from "./index.ts";

const lanesOf = (counts: Partial<Lane>[]): Lane[] =>
  counts.map((lane, place) => ({ id: String(place), isBatch: true, pending: 1000, running: 0, retrying: 0, ...lane }));

function shares(lanes: Lane[], window: number, limit: number): number[] {
  const grants = shareWindow(lanes, window, limit);
  expect(grants.filter(({ runs }) => runs < 1)).toEqual([]);
  return lanes.map(({ id }) => grants.find(({ lane }) => lane === id)?.runs ?? 0);
}

test.each<[string, Partial<Lane>[], number[]]>([
  ["a lane that is alone gets all the room", [{ running: 3 }], [7]],
  ["a newcomer is served before a lane that fills the window", [{ running: 8 }, {}], [0, 2]],
  ["what a small lane leaves goes to the others", [{ pending: 1 }, {}, {}], [1, 5, 4]],
  ["a window that has shrunk admits nothing", [{ running: 12 }, {}], [0, 0]],
  ["a batch that is backing off is held back", [{ retrying: 9 }, {}], [1, 9]],
  ["single runs are not", [{ retrying: 99, isBatch: false }], [10]],
])("%s", (_, counts, expected) => {
  expect(shares(lanesOf(counts), 10, 10)).toEqual(expected);
});

test("the shares are those of giving one run at a time to the lane with the fewest running", () => {
  const counts = fc.record({ isBatch: fc.boolean(), pending: fc.nat(30), running: fc.nat(12), retrying: fc.nat(30) });
  fc.assert(
    fc.property(fc.array(counts, { maxLength: 6 }).map(lanesOf), fc.nat(60), fc.nat(40), (lanes, window, limit) => {
      const now = lanes.map((lane) => ({ ...lane, given: 0 }));
      const total = (key: "running" | "given") => now.reduce((sum, lane) => sum + lane[key], 0);
      while (total("running") < window && total("given") < limit) {
        const [lane] = now
          .filter(({ pending, given }) => given < pending)
          .filter(({ isBatch, running, retrying }) => !isBatch || running + retrying < window)
          .toSorted((a, b) => a.running - b.running);
        if (!lane) break;
        lane.running++;
        lane.given++;
      }
      expect(shares(lanes, window, limit)).toEqual(now.map(({ given }) => given));
    }),
    { seed: 1, numRuns: 1000 },
  );
});
