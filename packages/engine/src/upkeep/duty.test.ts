import { setImmediate as nextTurn } from "node:timers/promises";
import { pino } from "pino";
import { expect, test } from "vitest";
import { Duty } from "./duty.ts";

/** A duty whose rounds go on until the test settles them. */
function manual() {
  const rounds: PromiseWithResolvers<void>[] = [];
  const logged: string[] = [];
  const log = pino({}, { write: (line) => logged.push(JSON.parse(line).msg) });
  const duty = new Duty("Sweeping", log, () => rounds[rounds.push(Promise.withResolvers()) - 1]!.promise);
  return { duty, rounds, logged };
}

test("any number of requests during a round make one more round after it", async () => {
  const { duty, rounds } = manual();
  for (let count = 0; count < 3; count++) duty.request();
  await nextTurn();
  duty.request();
  expect(rounds).toHaveLength(1);
  for (const place of [0, 1]) {
    rounds[place]!.resolve();
    await nextTurn();
    expect(rounds).toHaveLength(2);
  }
});

test("a round that fails is logged, and the duty goes on", async () => {
  const { duty, rounds, logged } = manual();
  duty.request();
  await nextTurn();
  rounds[0]!.reject(new Error("broke"));
  await nextTurn();
  duty.request();
  await nextTurn();
  expect(logged).toEqual(["Sweeping failed"]);
  expect(rounds).toHaveLength(2);
});

test("stopping waits for the present round, starts no other and keeps quiet about its failure", async () => {
  const { duty, rounds, logged } = manual();
  duty.request();
  await nextTurn();
  duty.request();
  const stopped = duty.stop();
  expect(await Promise.race([stopped, nextTurn("waiting")])).toBe("waiting");
  rounds[0]!.reject(new Error("The pool is closed"));
  await stopped;
  duty.request();
  await nextTurn();
  expect(rounds).toHaveLength(1);
  expect(logged).toEqual([]);
});

test("a round that asks for another at once is not overtaken by it", async () => {
  let started = 0;
  const duty: Duty = new Duty("Sweeping", pino({ enabled: false }), () => {
    if (++started === 1) duty.request();
    return new Promise(() => {});
  });
  duty.request();
  await nextTurn();
  expect(started).toBe(1);
});
