import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { grouped, type GroupOptions } from "./group.ts";

const range = (length: number) => Array.from({ length }, (_, place) => place);

/** Doubles numbers, once `check` has let their group through. */
function doubler(check: (group: number[]) => unknown = () => {}, options: Partial<GroupOptions<number>> = {}) {
  const groups: number[][] = [];
  const send = async (group: number[]) => {
    groups.push(group);
    await check(group);
    return group.map((item) => 2 * item);
  };
  return { groups, double: grouped(send, { blamesAll: () => false, ...options }) };
}

test("the calls of one turn go together, and each gets its own result", async () => {
  const { groups, double } = doubler();
  expect(await Promise.all([3, 1, 2].map(double))).toEqual([6, 2, 4]);
  expect(await double(5)).toBe(10);
  expect(groups).toEqual([[3, 1, 2], [5]]);
});

test("what arrives while a group is in flight waits, and makes up the next", async () => {
  const answer = Promise.withResolvers<void>();
  const { groups, double } = doubler(() => answer.promise);
  const calls = [];
  for (const item of range(4)) {
    calls.push(double(item));
    await nextTurn();
  }
  expect(groups).toEqual([[0]]);
  answer.resolve();
  expect(await Promise.all(calls)).toEqual([0, 2, 4, 6]);
  expect(groups).toEqual([[0], [1, 2, 3]]);
});

test.each([[[0]], [[37]], [[5, 6, 63]]])("of 64 items, the bad ones %j fail alone, in few statements", async (bad) => {
  const accepted: number[] = [];
  const { groups, double } = doubler((group) => {
    if (group.some((item) => bad.includes(item))) throw new Error(`refused ${group.join()}`);
    accepted.push(...group);
  });
  const results = await Promise.all(range(64).map((item) => double(item).catch((error: unknown) => error.message)));
  expect(results).toEqual(range(64).map((item) => (bad.includes(item) ? `refused ${item}` : 2 * item)));
  expect(accepted).toEqual(range(64).filter((item) => !bad.includes(item)));
  expect(groups.length).toBeLessThanOrEqual(1 + 2 * 6 * bad.length);
});

test("an outage fails its group without a search, and not the next", async () => {
  const { groups, double } = doubler((group) => group.includes(0) && Promise.reject(new Error("down")), {
    blamesAll: () => true,
  });
  const results = await Promise.allSettled(range(3).map(double));
  expect(results.map(({ status }) => status)).toEqual(["rejected", "rejected", "rejected"]);
  expect(await double(4)).toBe(8);
  expect(groups).toEqual([[0, 1, 2], [4]]);
});

test("a group has at most 200 items", async () => {
  const { groups, double } = doubler();
  await Promise.all(range(401).map(double));
  expect(groups.map(({ length }) => length)).toEqual([200, 200, 1]);
  expect(groups.flat()).toEqual(range(401));
});

test("a group closes with the item that brings it to 4 MiB, however large that is", async () => {
  const { groups, double } = doubler(undefined, { weigh: (mebibytes) => mebibytes * 2 ** 20 });
  await Promise.all([1, 1, 2, 9, 3, 3, 1].map(double));
  expect(groups).toEqual([[1, 1, 2], [9], [3, 3], [1]]);
});
