import { expect } from "vitest";
import { until } from "../support/until.ts";
import { agentStep, chain, fanOut, graph, retrying, toolStep } from "../support/workflows.ts";
import { answer, echo, gate, scenarios, times } from "./scenario.ts";

const test = scenarios({ DROVER_CONCURRENCY: "2" });

const stepsCalled = (tools) => tools.calls.map(({ args }) => args.step).toSorted();

test("a run shows each status, can be listed by it, and can be cancelled in any but the last", async ({
  fleet,
  tools,
}) => {
  tools.hold("held");
  const definitions = {
    Completed: chain("a"),
    Failed: chain(toolStep("a", { tool: "fail" })),
    Interrupted: chain(toolStep("a", gate("ok"))),
    Retrying: chain(toolStep("a", { tool: "fail", ...retrying(2, 3_600_000) })),
    Running: chain("held"),
  } as const;
  const runs = {};
  for (const [status, definition] of Object.entries(definitions)) {
    runs[status] = await fleet.submit(definition);
    await runs[status].untilStatus(status);
  }
  const backlog = await Promise.all(times(40, () => fleet.submit(chain("held"))));
  const Pending = await fleet.submit(chain("never"));

  for (const [status, run] of Object.entries({ Pending, ...runs })) {
    const listed = await fleet.request("GET", `/v1/runs?status=${status.toLowerCase()}`);
    expect(listed.body.runs).toContainEqual(expect.objectContaining({ run_id: run.id, status }));
    expect(listed.body.runs.every((other) => other.status === status)).toBe(true);

    const hasEnded = status === "Completed" || status === "Failed";
    expect((await fleet.request("POST", `/v1/runs/${run.id}/redrive`)).status).toBe(status === "Failed" ? 200 : 409);
    if (status === "Failed") continue;
    expect((await fleet.request("POST", `/v1/runs/${run.id}/cancel`)).status).toBe(hasEnded ? 409 : 200);
    expect((await run.get()).status).toBe(hasEnded ? status : "Cancelled");
  }
  tools.release("held");
  await Promise.all(backlog.map((run) => run.untilSettled()));
  expect(tools.callsFor("never")).toEqual([]);
});

test("cancelling aborts the call in flight, and neither later steps nor a retry start", async ({
  fleet,
  model,
  tools,
}) => {
  answer(model, { thinking: { stall: "body" }, flaky: { status: 500 } });
  tools.hold("deaf");
  const steps = [
    "s",
    agentStep("thinking"),
    agentStep("flaky", retrying(2, 3_600_000)),
    toolStep("deaf", { tool: "deaf" }),
    "next",
  ];
  const run = await fleet.submit(graph(steps, { edges: ["s -> thinking -> next", "s -> flaky", "s -> deaf -> next"] }));
  const deaf = await tools.untilCalled("deaf");
  await until(async () => model.calls.length === 2 && (await run.events("RetryAttempted")).length === 1);

  expect((await run.cancel()).status).toBe("Cancelled");
  await until(() => model.callsFor("thinking")[0].aborted);
  deaf.reply("too late");
  await fleet.run(chain(echo("later", 1)));

  expect((await run.cancel()).status).toBe("Cancelled");
  expect(await run.get()).not.toHaveProperty("result");
  expect((await run.events()).at(-1)?.kind).toBe("WorkflowCancelled");
  expect([model.calls.length, stepsCalled(tools)]).toEqual([2, ["deaf", "s"]]);
});

test("a redrive repeats the failed step afresh, under the same key, and no finished one", async ({ fleet, tools }) => {
  tools.script(({ args }) => {
    if (args.step === "b" && tools.callsFor("b").length < 4) throw new Error("Down");
    return args.step;
  });
  const run = await fleet.submit(chain("a", toolStep("b", retrying(2)), "c"));
  expect((await run.untilSettled()).status).toBe("Failed");

  await run.redrive();
  const redriven = await run.untilSettled();

  expect(redriven.result).toMatchObject({ output: "c", step_count: 3 });
  expect(redriven).not.toHaveProperty("error");
  expect(stepsCalled(tools).join("")).toBe("abbbbc");
  expect(new Set(tools.callsFor("b").map(({ idempotencyKey, args }) => idempotencyKey + args.previous)).size).toBe(1);
  expect(await run.events("WorkflowRecoveryStarted")).toMatchObject([{ resume_from_step: 1 }]);
  expect(await run.events("WorkflowRecoveryCompleted")).toMatchObject([{ steps_re_executed: 2 }]);
});

test.for(["failed", "cancelled"])(
  "a redrive of a %s fan-out repeats only what had not finished",
  async (how, { fleet, tools }) => {
    tools.hold("b", "c");
    const run = await fleet.submit(fanOut(["a", "b", "c"]));
    const [b, c] = await Promise.all([tools.untilCalled("b"), tools.untilCalled("c")]);
    await until(async () => (await run.steps()).some(({ output }) => output === "a"));
    if (how === "failed") b.fail("Down");
    else await run.cancel();
    await until(() => c.aborted && (how === "failed" || b.aborted));

    const answers = await Promise.allSettled([run.redrive(), run.redrive()]);
    tools.release("b", "c");

    expect(answers.map(({ status }) => status)).toContain("fulfilled");
    expect((await run.untilSettled()).status).toBe("Completed");
    expect(stepsCalled(tools)).toEqual(["a", "b", "b", "c", "c", "join", "split"]);
    expect(tools.callsFor("c")[1].idempotencyKey).toBe(c.idempotencyKey);
    expect(tools.callsFor("join")[0].args.previous).toEqual(["a", "b", "c"]);
  },
);
