import { expect } from "vitest";
import { testWithFleet } from "../support/fleet.ts";
import { fanOut } from "../support/workflows.ts";
import { callCounts, expectAllToComplete, expectRedisToEmpty, times } from "./inspect.ts";

const test = testWithFleet();

test.for([
  { what: "a step's output", table: "attempts", allowed: (id) => `run_id <> '${id}' or output is null` },
  { what: "every row of a run", table: "attempts", allowed: (id) => `run_id <> '${id}'` },
  { what: "a run's output", table: "runs", allowed: (id) => `id <> '${id}' or output is null` },
])("when Postgres refuses $what, that run alone fails and nothing is repeated", async (refusal, { fleet, tools }) => {
  tools.hold("join");
  const [refused, ...others] = await times(20, () => fleet.submit(fanOut(["a", "b"])));
  await tools.untilCalled("join", 20);
  await fleet.sql(`alter table ${refusal.table} add check (${refusal.allowed(refused.id)}) not valid`);

  // Together, so that their rows share a commit.
  tools.release("join");

  await expectAllToComplete(others);
  expect(await refused.untilSettled()).toMatchObject({ status: "Failed", error: { code: "InternalError" } });
  await expectRedisToEmpty(fleet);
  expect(callCounts(tools)).toEqual({ split: 20, a: 20, b: 20, join: 20 });
});
