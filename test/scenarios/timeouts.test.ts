import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import { until } from "../support/until.ts";
import { agentStep, chain, fanOut, graph, retrying, toolStep } from "../support/workflows.ts";
import { answer, echo, gate, scenarios } from "./scenario.ts";

const test = scenarios();

const HOUR_MS = 3_600_000;
const within = (seconds: number) => ({ exec_config: { workflow_timeout_secs: seconds } });

test("a reply that goes silent is cut off at each attempt's timeout", async ({ fleet, model }) => {
  answer(model, { a: { stall: "body" } });
  const run = await fleet.submit(chain(agentStep("a", { timeout_seconds: 1, ...retrying(2) })));

  expect((await run.untilSettled()).error).toMatchObject({ code: "Timeout", step_id: "a" });
  const enforced = { timeout_type: "step", configured_ms: 1000 };
  expect(await run.events("TimeoutEnforced")).toMatchObject([enforced, enforced]);
  await until(() => model.calls.every(({ aborted }) => aborted));
});

test.for([
  [{}, 50],
  [{ timeout_seconds: 0.1 }, 100],
] as const)(
  "a tool that ignores its signal is left behind, and the fallback runs: %j",
  async ([own, limitMs], { fleet, tools }) => {
    tools.hold("a");
    const steps = [
      toolStep("a", { tool: "deaf", fallback_step_id: "b", ...own }),
      echo("b", "b", { timeout_seconds: 600 }),
    ];
    const run = await fleet.submit(chain(...steps), { exec_config: { step_timeout_secs: 0.05 } });

    expect((await run.untilSettled()).result?.output).toBe("b");
    expect(await run.events("TimeoutEnforced")).toMatchObject([{ configured_ms: limitMs }]);
    await tools.untilCalled("a");
  },
);

test("the step timeout does not count a back-off", async ({ fleet }) => {
  const exec_config = { step_timeout_secs: 0.2, test: { steps: { a: { fail_times: 1, output: "second" } } } };

  const run = await fleet.run(chain(agentStep("a", retrying(2, 400))), { exec_config });

  expect(run.result?.output).toBe("second");
});

test("limits of months do not overflow a timer", async ({ fleet }) => {
  const exec_config = { step_timeout_secs: 30_000_000, workflow_timeout_secs: 30_000_000 };

  expect((await fleet.run(chain("a", "b"), { exec_config })).status).toBe("Completed");
});

test("the workflow timeout aborts every branch, and no retry, fallback or edge rescues it", async ({
  fleet,
  tools,
}) => {
  tools.hold("a", "b");
  const steps = ["s", toolStep("a", { ...retrying(3), fallback_step_id: "rescue" }), "b", "rescue"];
  const edges = ["s -> a", "s -> b", { from: "a", to: "rescue", on: "failure" }];
  const run = await fleet.submit(graph(steps, { edges }), within(1));

  expect((await run.untilSettled()).error?.code).toBe("Timeout");
  expect(await run.events("TimeoutEnforced")).toContainEqual(
    expect.objectContaining({ timeout_type: "workflow", configured_ms: 1000 }),
  );
  expect(await run.events("RetryAttempted")).toEqual([]);
  expect(tools.callsFor("rescue")).toEqual([]);
  await until(() => tools.calls.every(({ args, aborted }) => aborted || args.step === "s"));
});

test.for([
  ["a back-off", { status: 500 }, chain, 0.5],
  ["a 429's pause", { status: 429, headers: { "retry-after": "3600" } }, chain, 0.5],
  ["a branch's back-off so long that the run is parked", { status: 500 }, (step) => fanOut([step, "b"]), 2],
] as const)("the workflow timeout strikes during %s", async ([, reply, build, seconds], { fleet, model }) => {
  answer(model, { a: reply });

  const run = await fleet.submit(build(agentStep("a", retrying(2, HOUR_MS))), within(seconds));

  expect((await run.untilSettled()).error?.code).toBe("Timeout");
  expect((await run.events("ProviderRequestSent")).length).toBeLessThan(2);
});

test("the workflow's clock stands still while a person is asked, and then goes on", async ({ fleet, tools }) => {
  tools.hold("b");
  const run = await fleet.submit(chain(toolStep("b", gate("ok"))), within(1));
  await run.untilStatus("Interrupted");
  await sleep(1100);
  await run.approve("ok");

  expect((await run.untilSettled()).error?.code).toBe("Timeout");
  expect((await run.trace()).duration_ms).toBeGreaterThanOrEqual(2000);
});

test("a redrive gives a run that timed out its whole time again", async ({ fleet, tools }) => {
  tools.hold("a");
  const run = await fleet.submit(chain("a"), within(0.5));
  await run.untilSettled();
  const redrivenAt = Date.now();
  await run.redrive();

  const { error, completed_at } = await run.untilSettled();
  expect(error?.code).toBe("Timeout");
  expect(Date.parse(completed_at!) - redrivenAt).toBeGreaterThanOrEqual(490);
});
