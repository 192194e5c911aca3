import { expect } from "vitest";
import { testWithFleet } from "../support/fleet.ts";
import type { Proxy } from "../support/proxy.ts";
import { chain, fanOut, toolStep } from "../support/workflows.ts";
import { callCounts, expectRedisToEmpty, itemsOf, NO_SWEEP } from "./inspect.ts";

const test = testWithFleet({ workers: 0 });

/** Postgres carries out the next statement that matches, and the connection breaks before it can say so. */
async function loseAnswer(proxy: Proxy, statement: RegExp): Promise<void> {
  (await proxy.holdReply(statement).untilHeld()).cut();
}

/** Does `act`, and loses the answer to the statement that this causes. */
async function losingAnswer<Result>(proxy: Proxy, statement: RegExp, act: () => Promise<Result>): Promise<Result> {
  const [, result] = await Promise.all([loseAnswer(proxy, statement), act()]);
  return result;
}

const COMMIT = /commit\0/;

test("a worker that does not hear of its commit repeats the write, and not the step", async ({ fleet, tools }) => {
  const proxy = await fleet.proxyToPostgres();
  await fleet.startWorker({ ...NO_SWEEP, DATABASE_URL: proxy.url });
  tools.script(({ args }) => {
    if (args.step === "fatal") throw new Error("the result of fatal");
    return `the result of ${args.step}`;
  });
  const cases = [
    { workflow: chain("first", "second"), lostAt: "first", status: "Completed" },
    { workflow: chain("last"), lostAt: "last", status: "Completed" },
    { workflow: fanOut(["a", "b"]), lostAt: "b", status: "Completed" },
    { workflow: chain("fatal"), lostAt: "fatal", status: "Failed" },
  ];

  for (const { workflow, lostAt, status } of cases) {
    const run = await losingAnswer(proxy, new RegExp(`the result of ${lostAt}`), () => fleet.submit(workflow));
    expect(await run.untilSettled()).toMatchObject({ status });
  }

  await expectRedisToEmpty(fleet);
  expect(callCounts(tools)).toEqual({ first: 1, second: 1, last: 1, split: 1, a: 1, b: 1, join: 1, fatal: 1 });
  expect(await fleet.sql("select from abandoned_attempts")).toEqual([]);
});

test("runs go on when the answer to their admission is lost", async ({ fleet, tools }) => {
  const proxy = await fleet.proxyToPostgres();
  const { batch_id } = await fleet.client.batches.submit({ ...fanOut(["a", "b"]), items: itemsOf(5) });

  await losingAnswer(proxy, /admissions \+ 1/, () => fleet.startWorker({ DATABASE_URL: proxy.url }));

  expect(await fleet.client.batches.wait(batch_id)).toMatchObject({ counts: { completed: 5 } });
  expect(callCounts(tools)).toEqual({ split: 5, a: 5, b: 5, join: 5 });
});

test("a run leaves Redis even when the answer to its parking is lost", async ({ fleet }) => {
  const proxy = await fleet.proxyToPostgres();
  await fleet.startWorker({ DATABASE_URL: proxy.url, DROVER_SWEEP_SECONDS: "0.1" });
  const gated = fanOut(["a", "b"], { joinInto: toolStep("send", { hitl: { approval_key: "send" } }) });

  const { batch_id } = await losingAnswer(proxy, /set status = given\.status/, () => {
    return fleet.client.batches.submit({ ...gated, items: itemsOf(1) });
  });

  expect(await fleet.client.batches.get(batch_id)).toMatchObject({ counts: { interrupted: 1 } });
  await expectRedisToEmpty(fleet);
});

test("an API that does not hear of its commit answers as if it had", async ({ fleet, tools }) => {
  const proxy = await fleet.proxyToPostgres();
  const [api] = await Promise.all([fleet.startApi({ DATABASE_URL: proxy.url }), fleet.startWorker()]);
  const post = (path: string, body?: object) => () => api.request("POST", path, { body });
  const gated = chain(toolStep("send", { hitl: { approval_key: "send" } }));

  const created = await losingAnswer(proxy, /insert into runs/, post("/v1/runs", { ...gated, input: "go" }));
  const run = fleet.runOf(created.body.run_id);
  await run.untilStatus("Interrupted");
  const cancelled = await losingAnswer(proxy, /update "runs"/, post(`/v1/runs/${run.id}/cancel`));
  const redriven = await losingAnswer(proxy, /update "runs"/, post(`/v1/runs/${run.id}/redrive`));
  await run.untilStatus("Interrupted");
  const approved = await losingAnswer(proxy, COMMIT, post(`/v1/runs/${run.id}/approve/send`, { approved: true }));
  const batch = await losingAnswer(proxy, COMMIT, post("/v1/batches", { ...chain("item"), items: itemsOf(3) }));

  expect([created, cancelled, redriven, approved, batch].map(({ status }) => status)).toEqual([
    201, 200, 200, 200, 201,
  ]);
  await run.untilStatus("Completed");
  expect(await fleet.client.batches.wait(batch.body.batch_id)).toMatchObject({ counts: { completed: 3 } });
  expect(await fleet.sql("select generation from runs where id >= $1 order by id", run.id)).toEqual(
    [1, 0, 0, 0].map((generation) => ({ generation })),
  );
  expect(callCounts(tools)).toEqual({ send: 1, item: 3 });
});

test("a caller whose API dies just after the commit gets the same run from another", async ({ fleet, tools }) => {
  const proxy = await fleet.proxyToPostgres();
  const [doomed] = await Promise.all([fleet.startApi({ DATABASE_URL: proxy.url }), fleet.startWorker()]);
  const request = { body: { ...chain("once"), input: "go" }, headers: { "idempotency-key": "order-7" } };

  const trap = proxy.holdReply(/insert into runs/);
  const unanswered = doomed.request("POST", "/v1/runs", request).catch(() => "no answer");
  await trap.untilHeld();
  await doomed.kill("SIGKILL");
  expect(await unanswered).toBe("no answer");
  const { runId } = await tools.untilCalled("once");

  expect(await fleet.request("POST", "/v1/runs", request)).toMatchObject({ body: { run_id: runId } });
  expect(await fleet.runOf(runId).untilSettled()).toMatchObject({ status: "Completed" });
  expect(callCounts(tools)).toEqual({ once: 1 });
});
