import { expect } from "vitest";
import { testWithFleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { chain, fanOut } from "../support/workflows.ts";
import { callCounts, expectRedisToEmpty, itemsOf } from "./inspect.ts";

const test = testWithFleet({ ownPostgres: true });

test("no step is repeated when Postgres restarts and crashes under load", async ({ fleet, tools }) => {
  const total = 300;
  const { batch_id } = await fleet.client.batches.submit({ ...fanOut(["a", "b"]), items: itemsOf(total) });

  await until(() => tools.calls.length > 200);
  await fleet.postgres.restart();
  await until(() => tools.calls.length > 600);
  await fleet.postgres.restart({ crash: true });

  expect(await fleet.client.batches.wait(batch_id)).toMatchObject({ counts: { completed: total } });
  await expectRedisToEmpty(fleet);
  expect(callCounts(tools)).toEqual({ split: total, a: total, b: total, join: total });
  expect(await fleet.sql("select from abandoned_attempts")).toEqual([]);
});

test("while Postgres is down the API answers 503, and a worker keeps the result in its hands", async ({
  fleet,
  tools,
}) => {
  tools.hold("paid");
  const run = await fleet.submit(chain("paid", "next"));
  const call = await tools.untilCalled("paid");

  await fleet.postgres.halt({ crash: true });
  call.reply("the only copy");
  const answers = await Promise.all([
    fleet.request("POST", "/v1/runs", { body: { ...chain("refused"), input: "go" } }),
    fleet.request("GET", `/v1/runs/${run.id}`),
    fleet.request("GET", "/ready"),
    fleet.request("GET", "/health"),
  ]);
  expect(answers).toMatchObject([
    { status: 503, body: { error: { code: "Unavailable" } } },
    { status: 503, body: { error: { code: "Unavailable" } } },
    { status: 503, body: { reason: "postgres_unavailable" } },
    { status: 200 },
  ]);
  expect(callCounts(tools)).toEqual({ paid: 1 });
  await fleet.postgres.resume();

  expect(await run.untilSettled()).toMatchObject({ result: { step_outputs: { paid: "the only copy" } } });
  expect(await fleet.run(chain("accepted"))).toMatchObject({ status: "Completed" });
  expect(callCounts(tools)).toEqual({ paid: 1, next: 1, accepted: 1 });
});
