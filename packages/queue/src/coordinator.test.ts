import { randomUUID } from "node:crypto";
import { entryTask, frontierAt, replay, type Plan } from "@drover/core";
import * as fc from "fast-check";
import { afterAll, expect, test } from "vitest";
import { anyGraphs, fanOut } from "../../../test/support/graphs.ts";
import { edgesOf, planOfSketch } from "../../../test/support/plans.ts";
import { byLuck, orders, play, roll, rowOf, type Move } from "../../../test/support/play.ts";
import { throwawayValkey } from "../../../test/support/servers.ts";
import { connectRedis, Coordinator, NO_TOKEN, type RunKey } from "./index.ts";

const server = await throwawayValkey();
const redis = connectRedis(server.url, () => {});
const coordinator = new Coordinator(redis);

afterAll(async () => {
  redis.disconnect();
  await server.stop();
});

async function launch(plan: Plan): Promise<RunKey> {
  const run = { runId: randomUUID(), generation: 0 };
  expect(await coordinator.install(run, plan, { frontier: frontierAt(entryTask(plan)), retired: [] }, NO_TOKEN)).toBe(
    true,
  );
  return run;
}

/** The calls share a connection, so they arrive in order. */
function retireAll(run: RunKey, plan: Plan, moves: Move[]) {
  return Promise.all(moves.map(({ task, to }) => coordinator.retire(run, plan, task, to)));
}

function rebuild(run: RunKey, plan: Plan, moves: Move[], token: string) {
  const replayed = replay(
    plan,
    moves.map((move) => rowOf(plan, move)),
  );
  if (replayed.kind !== "open") throw new Error("The run is over");
  return coordinator.install(run, plan, replayed, token);
}

async function contents() {
  const keys = (await redis.keys("*")).toSorted();
  return Promise.all(keys.map((key) => redis.hgetall(key)));
}

const answersTo = (moves: Move[]) => moves.map(({ advance }) => advance);

function played(sketch: Parameters<typeof planOfSketch>[0], luck = 0, order: Parameters<typeof play>[2] = "oldest") {
  const plan = planOfSketch(sketch);
  return { plan, moves: [...play(plan, byLuck(plan, luck), order)] };
}

const RUNS = { seed: 2, numRuns: 150 };

test("the script answers as the core does, and the same again without changing anything", async () => {
  await fc.assert(
    fc.asyncProperty(anyGraphs, fc.nat(), orders, async (sketch, luck, order) => {
      const { plan, moves } = played(sketch, luck, order);
      await redis.flushall();
      const run = await launch(plan);
      const stuttering = moves.flatMap((move, place) => [move, moves[roll(place + 1, luck, place)]]);
      expect(await retireAll(run, plan, stuttering)).toEqual(answersTo(stuttering));

      const before = await contents();
      expect(await retireAll(run, plan, moves)).toEqual(answersTo(moves));
      expect(await contents()).toEqual(before);
    }),
    RUNS,
  );
});

test("emptied at any point, Redis knows no task and stores nothing, and goes on from a replay", async () => {
  await fc.assert(
    fc.asyncProperty(anyGraphs, fc.nat(), orders, async (sketch, luck, order) => {
      const { plan, moves } = played(sketch, luck, order);
      const cut = roll(moves.length, luck);
      const [past, future] = [moves.slice(0, cut), moves.slice(cut)];
      const run = await launch(plan);
      await retireAll(run, plan, past);

      await redis.flushall();
      expect(await retireAll(run, plan, moves)).toEqual(moves.map(() => ({ kind: "unknown" })));
      expect(await redis.dbsize()).toBe(0);

      expect(await rebuild(run, plan, past, NO_TOKEN)).toBe(true);
      const opened = past.flatMap(({ advance }) => (advance.kind === "ready" ? advance.tasks : []));
      expect(await coordinator.liveTasks(run)).toBe(1 + opened.length - past.length);
      expect(await retireAll(run, plan, past)).toEqual(past.map(() => ({ kind: "ready", tasks: [] })));
      expect(await retireAll(run, plan, future)).toEqual(answersTo(future));
    }),
    RUNS,
  );
});

test("a rebuild counts every live task of a node that runs for several branches", async () => {
  const { plan, moves } = played({ edges: edgesOf("a>b>d a>c>d>join"), joins: { join: ["d"] } });
  for (const cut of moves.keys()) {
    const run = await launch(plan);
    expect(await rebuild(run, plan, moves.slice(0, cut), await coordinator.token(run))).toBe(true);
    expect(await retireAll(run, plan, moves.slice(cut))).toEqual(answersTo(moves.slice(cut)));
  }
});

test("a Redis that has fallen behind does not know a later task, until a rebuild replaces what it has", async () => {
  const { plan, moves } = played(fanOut(3));
  const run = await launch(plan);
  await retireAll(run, plan, moves.slice(0, 2));
  const before = await contents();
  expect(await retireAll(run, plan, moves.slice(-1))).toEqual([{ kind: "unknown" }]);
  expect(await contents()).toEqual(before);

  expect(await rebuild(run, plan, moves.slice(0, -1), await coordinator.token(run))).toBe(true);
  expect(await retireAll(run, plan, moves.slice(-1))).toEqual(answersTo(moves.slice(-1)));
});

test("a rebuild does not undo a branch that finished after its token was read", async () => {
  const { plan, moves } = played(fanOut(2));
  const run = await launch(plan);
  await retireAll(run, plan, moves.slice(0, 1));
  const token = await coordinator.token(run);
  await retireAll(run, plan, moves.slice(1, 2));

  expect(await rebuild(run, plan, moves.slice(0, 1), token)).toBe(false);
  expect(await rebuild(run, plan, [], NO_TOKEN)).toBe(false);
  expect(await retireAll(run, plan, moves.slice(2))).toEqual(answersTo(moves.slice(2)));
});

test("of two rebuilds from one token the first is installed, and none is once the run is forgotten", async () => {
  const { plan } = played(fanOut(2));
  const run = await launch(plan);
  const token = await coordinator.token(run);
  expect([await rebuild(run, plan, [], token), await rebuild(run, plan, [], token)]).toEqual([true, false]);

  const latest = await coordinator.token(run);
  await coordinator.forget(run);
  expect(await rebuild(run, plan, [], latest)).toBe(false);
  expect(await coordinator.liveTasks(run)).toBeUndefined();
});

test("a redriven run shares nothing with its earlier self", async () => {
  const { plan, moves } = played(fanOut(2));
  const run = await launch(plan);
  expect(await retireAll({ ...run, generation: 1 }, plan, moves.slice(0, 1))).toEqual([{ kind: "unknown" }]);
});

test("the widest join that the limits allow fires once, across a rebuild", async () => {
  const { plan, moves } = played(fanOut(998), 0, 5);
  const run = await launch(plan);
  const [past, future] = [moves.slice(0, 600), moves.slice(600)];
  expect(await retireAll(run, plan, past)).toEqual(answersTo(past));
  expect(await rebuild(run, plan, past, await coordinator.token(run))).toBe(true);
  expect(await retireAll(run, plan, future)).toEqual(answersTo(future));
  expect(moves.at(-1)!.task.parents).toHaveLength(998);
});
