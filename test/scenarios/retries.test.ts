import { expect } from "vitest";
import { agentStep, chain, retrying, toolStep } from "../support/workflows.ts";
import { answer, echo, scenarios } from "./scenario.ts";

const test = scenarios();

const failing = (id: string, fields = {}) => agentStep(id, fields, { role: "__fail__" });
const stubs = (stub_responses: object, more = {}) => ({ exec_config: { test: { stub_responses }, ...more } });
const policy = (attempts: number) => attempts && retrying(attempts).retry_policy;

test.for([
  [{ backoff: { kind: "exponential", base_ms: 3, multiplier: 2.5, max_ms: 40, jitter_ms: 0 } }, [3, 7, 18, 40]],
  [{ backoff: { kind: "exponential", base_ms: 2 } }, [2, 4, 8, 16]],
  [{ backoff: { kind: "linear", base_ms: 5, increment_ms: 7, max_ms: 20, jitter_ms: 0 } }, [5, 12, 19, 20]],
  [{ backoff: { kind: "linear", base_ms: 4, multiplier: 2 } }, [4, 12, 20, 28]],
  [{ backoff: { kind: "constant", delay_ms: 6, jitter_ms: 0 } }, [6, 6, 6, 6]],
  [{ backoff: { kind: "fixed", base_ms: 9 } }, [9, 9, 9, 9]],
  [{ backoff_ms: 5, max_backoff_ms: 25 }, [5, 10, 20, 25]],
  [{ backoff_ms: 0, max_backoff_ms: 0 }, [0, 0, 0, 0]],
] as const)("the back-off %j", async ([backoff, waitsMs], { fleet }) => {
  const run = await fleet.submit(chain(failing("a", { retry_policy: { max_attempts: 5, ...backoff } })));

  expect((await run.untilSettled()).error?.code).toBe("StepExecutionFailed");
  expect(await run.events("RetryAttempted")).toMatchObject(
    waitsMs.map((backoff_ms, index) => ({ attempt_number: index + 1, max_attempts: 5, backoff_ms })),
  );
  expect(await run.events("RetryExhausted")).toMatchObject([{ total_attempts: 5 }]);
});

test("jitter is added after the cap, and each wait is kept", async ({ fleet, model }) => {
  answer(model, { a: { status: 503 } });
  const retry_policy = { max_attempts: 10, backoff: { base_ms: 20, max_ms: 20, jitter_ms: 30 } };
  const run = await fleet.submit(chain(agentStep("a", { retry_policy })));
  await run.untilSettled();

  const waitsMs = (await run.events("RetryAttempted")).map(({ backoff_ms }) => Number(backoff_ms));
  expect(waitsMs.filter((waitMs) => waitMs >= 20 && waitMs < 50)).toHaveLength(9);
  expect(new Set(waitsMs).size).toBeGreaterThan(1);
  for (const [index, waitMs] of waitsMs.entries()) {
    expect(model.calls[index + 1].receivedAt - model.calls[index].receivedAt).toBeGreaterThanOrEqual(waitMs);
  }
});

test.for([
  ["an agent takes its step's policy first", "agent", [2, 3, 4], 2],
  ["then exec_config's", "agent", [0, 3, 4], 3],
  ["then the workflow's", "agent", [0, 0, 4], 4],
  ["and with none has one attempt", "agent", [0, 0, 0], 1],
  ["a tool is repeated under its step's policy", "tool", [2, 3, 4], 2],
  ["and under no other", "tool", [0, 3, 4], 1],
] as const)("%s", async ([, type, limits, attempts], { fleet }) => {
  const [own, retry, retry_policy] = limits.map((limit) => policy(limit) || null);
  const step = type === "agent" ? failing("a") : toolStep("a", { tool: "fail" });
  const { workflow, agents } = chain({ ...step, retry_policy: own });
  const run = await fleet.submit({ workflow: { ...workflow, retry_policy }, agents, exec_config: { retry } });
  await run.untilSettled();

  expect(await run.steps()).toMatchObject([{ status: "Failed", attempts }]);
});

test("a chain of fallbacks is followed, each with its own attempts, and stands in for the step", async ({
  fleet,
  model,
}) => {
  answer(model, { a: { status: 500 }, b: { status: 500 } });
  const run = await fleet.submit(
    chain(
      agentStep("a", { ...retrying(2), fallback_step_id: "b", save_as: "draft" }),
      echo("next", ["{{ previous }}", "{{ steps.a.output }}", "{{ state.draft }}"]),
      agentStep("b", { ...retrying(3), fallback_step_id: "c" }),
      agentStep("c"),
    ),
  );

  expect((await run.untilSettled()).result).toMatchObject({ output: '["c","c","c"]', step_count: 2 });
  expect(model.calls.map(({ system }) => system).join("")).toBe("aabbbc");
  expect((await run.steps())[0]).toMatchObject({ step_id: "a", fallback_step_id: "c", attempts: 6, output: "c" });
  expect(await run.events("StepFallbackActivated")).toMatchObject([
    { step_id: "a", primary_agent_name: "a", fallback_agent_name: "b" },
    { step_id: "a", primary_agent_name: "b", fallback_agent_name: "c" },
  ]);
});

test("when the last fallback fails, the error names the step and the fallback", async ({ fleet }) => {
  const run = await fleet.run(chain(failing("a", { fallback_step_id: "b" }), toolStep("b", { tool: "fail" })));

  expect(run.error).toMatchObject({
    code: "ToolExecutionFailed",
    step_id: "a",
    message: expect.stringContaining('"b"'),
  });
});

test.for([
  ["by id", stubs({ a: { output: " as is " } }), " as is "],
  ["by order before id", stubs({ a: { output: "id" }, step_1: { output: "order" } }), "order"],
  ["under `steps`", { exec_config: { test: { steps: { a: { output: "stubbed" } } } } }, "stubbed"],
  ["with no failures", stubs({ a: { fail_times: 0, output: "first", then_output: "then" } }), "then"],
  ["that uses attempts", stubs({ a: { fail_times: 2, then_output: "third" } }, { retry: policy(3) }), "third"],
  ["that outlasts them", stubs({ a: { fail_times: 3, then_output: "never" } }, { retry: policy(3) }), "spare"],
] as const)("a test stub %s", async ([, fields, output], { fleet, model }) => {
  const run = await fleet.run(chain(agentStep("a", { fallback_step_id: "spare" }), echo("spare", "spare")), fields);

  expect(run).toMatchObject({ simulated: true, result: { output } });
  expect(model.calls).toEqual([]);
});

test("a step without a stub really runs, and a stubbed one needs no handler", async ({ fleet, model }) => {
  const run = await fleet.run(
    chain(toolStep("a", { tool: "absent" }), agentStep("b")),
    stubs({ a: { output: { n: 1 } } }),
  );

  expect(run.result?.step_outputs).toEqual({ a: { n: 1 }, b: "ok" });
  expect(model.calls).toHaveLength(1);
});

test("the role __fail__ fails whatever the stubs say", async ({ fleet }) => {
  const run = await fleet.run(chain(failing("a")), stubs({ a: { output: "fine" } }));

  expect(run.error?.code).toBe("StepExecutionFailed");
});

test("the stub model echoes its context, costs nothing and marks the run", async ({ fleet }) => {
  const run = await fleet.run(chain(agentStep("a", {}, { model: "stub", role: "author" })));

  expect(run).toMatchObject({
    simulated: true,
    usage: { prompt_tokens: 0, completion_tokens: 0, cost_usd: 0 },
    result: { output: "[author] processed: ## Run input\ngo (step: a, prior_steps: 0)" },
  });
});
