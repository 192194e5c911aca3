import * as fc from "fast-check";
import { expect, test } from "vitest";
import { shareWindow, type Lane } from "./admission.ts";

const lanesOf = (given: Partial<Lane>[]): Lane[] =>
  given.map((lane, id) => ({ id: String(id), isBatch: true, pending: 1000, running: 0, retrying: 0, ...lane }));

function share(lanes: Lane[], window: number, limit = Infinity): number[] {
  const grants = shareWindow(lanes, window, limit);
  return lanes.map(({ id }) => grants.find(({ lane }) => lane === id)?.runs ?? 0);
}

const sum = (numbers: number[]) => numbers.reduce((total, number) => total + number, 0);

test.for<[string, Partial<Lane>[], number[]]>([
  ["a lone lane gets all", [{}], [12]],
  ["equals share equally", [{}, {}, {}], [4, 4, 4]],
  ["lanes are levelled", [{ running: 4 }, {}], [2, 6]],
  ["what one does not want goes to the rest", [{ pending: 2 }, {}], [2, 10]],
  ["priority is a weight", [{ priority: 3 }, {}], [9, 3]],
  ["the lowest priority still moves", [{ priority: 100 }, {}], [11, 1]],
  ["a low priority gets what a high one leaves", [{ priority: 100, pending: 1 }, {}], [1, 11]],
  ["an allowance is kept, and its rest is used", [{ allowance: 1 }, {}], [1, 11]],
  ["a stopped lane gets nothing", [{ allowance: 0 }], [0]],
  ["a newcomer gets its share of a full window", [{ running: 12 }, {}], [0, 6]],
  ["the overdraft has an end", [{ running: 12 }, { running: 10 }, {}], [0, 0, 2]],
  ["a throttled lane takes nothing from others", [{ running: 12, isThrottled: true }, {}], [0, 12]],
  ["a batch's parked runs count against it", [{ retrying: 10 }], [2]],
  ["a key's do not", [{ retrying: 10, isBatch: false }], [12]],
])("%s", ([, lanes, expected]) => {
  expect(share(lanesOf(lanes), 12)).toEqual(expected);
});

test("more lanes than room do not overdraw the window", () => {
  expect(share(lanesOf([{}, {}, {}]), 2)).toEqual([1, 1, 0]);
  expect(share(lanesOf([{ running: 1 }, { running: 1 }, {}]), 2)).toEqual([0, 0, 0]);
});

const count = fc.nat(60);
const window = fc.integer({ min: 1, max: 80 });
const anyLanes = (running: fc.Arbitrary<number>) => {
  const allowance = fc.oneof(count, fc.constant(Infinity));
  const lane = fc.record({ pending: count, running, allowance, priority: fc.integer({ min: 1, max: 100 }) });
  return fc.array(lane, { maxLength: 6 }).map(lanesOf);
};

test("no grant passes a lane's wishes, the limit or twice the window", () => {
  const property = fc.property(anyLanes(count), window, count, (lanes, size, limit) => {
    const runs = share(lanes, size, limit);
    for (const [place, { pending, allowance = Infinity, running }] of lanes.entries()) {
      expect(runs[place]).toBeLessThanOrEqual(Math.max(0, Math.min(pending, allowance, size - running)));
    }
    expect(sum(runs)).toBeLessThanOrEqual(Math.min(limit, Math.max(0, 2 * size - sum(lanes.map((l) => l.running)))));
  });
  fc.assert(property, { seed: 1, numRuns: 1000 });
});

test("a window that is wanted is filled", () => {
  const property = fc.property(anyLanes(count), window, (lanes, size) => {
    const held = sum(lanes.map(({ running }) => running));
    const wanted = sum(lanes.map(({ pending, allowance = Infinity }) => Math.min(pending, allowance)));
    expect(held + sum(share(lanes, size))).toBeGreaterThanOrEqual(Math.min(size, held + wanted));
  });
  fc.assert(property, { seed: 2, numRuns: 1000 });
});

test("an empty window is shared by priority, to within a run, and asking again adds nothing", () => {
  const property = fc.property(anyLanes(fc.constant(0)), window, (lanes, size) => {
    const runs = share(lanes, size);
    const after = lanes.map((lane, place) => {
      const { pending, allowance = Infinity } = lane;
      return { ...lane, running: runs[place], pending: pending - runs[place], allowance: allowance - runs[place] };
    });
    expect(sum(runs)).toBeLessThanOrEqual(size);
    for (const hungry of after.filter(({ pending, allowance }) => pending > 0 && allowance > 0)) {
      const deserved = (hungry.running + 1) / hungry.priority!;
      for (const other of after) expect((other.running - 1) / other.priority!).toBeLessThanOrEqual(deserved);
    }
    expect(sum(share(after, size))).toBe(0);
  });
  fc.assert(property, { seed: 3, numRuns: 1000 });
});
