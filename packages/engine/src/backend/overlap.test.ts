import { setImmediate as nextTurn } from "node:timers/promises";
import { expect, test } from "vitest";
import { coalescing, joining } from "./overlap.ts";

/** Work that goes on until the test settles it. */
function manual() {
  const rounds: PromiseWithResolvers<string>[] = [];
  const work = () => rounds[rounds.push(Promise.withResolvers()) - 1]!.promise;
  return { rounds, work };
}

test("joining shares the work under way for a key, and keeps nothing after it", async () => {
  const { rounds, work } = manual();
  const underWay = new Map();
  const join = joining<string>(underWay);
  const calls = Promise.allSettled([join("a", work), join("a", work), join("b", work), join("b", work)]);
  expect(rounds).toHaveLength(2);
  rounds[0]!.resolve("done");
  rounds[1]!.reject("broke");
  expect(await calls).toMatchObject([{ value: "done" }, { value: "done" }, { reason: "broke" }, { reason: "broke" }]);
  expect(underWay.size).toBe(0);
  expect(await join("b", async () => "again")).toBe("again");
});

test.each(["resolve", "reject"] as const)(
  "coalescing gives those who came during a round one new round after it, should it %s",
  async (settle) => {
    const { rounds, work } = manual();
    const coalesce = coalescing<string>();
    const first = coalesce("a", work).catch((reason: unknown) => reason);
    await nextTurn();
    const latecomers = Promise.all([coalesce("a", work), coalesce("a", work)]);
    expect(await coalesce("b", async () => "other")).toBe("other");
    await nextTurn();
    expect(rounds).toHaveLength(1);

    rounds[0]![settle]("stale");
    await nextTurn();
    expect(rounds).toHaveLength(2);
    rounds[1]!.resolve("fresh");
    expect([await first, ...(await latecomers)]).toEqual(["stale", "fresh", "fresh"]);
  },
);

test("at whichever tick a call comes, its result is from work that began later, and rounds never overlap", async () => {
  const coalesce = coalescing<number>();
  let [clock, running] = [0, 0];
  async function work() {
    const beganAt = ++clock;
    expect(++running).toBe(1);
    for (let tick = 0; tick < beganAt % 7; tick++) await Promise.resolve();
    running--;
    return beganAt;
  }
  const calls = [];
  for (let tick = 0; tick < 200; tick++) {
    const calledAt = ++clock;
    calls.push(coalesce("a", work).then((beganAt) => beganAt > calledAt));
    await Promise.resolve();
  }
  expect(await Promise.all(calls)).not.toContain(false);
});
