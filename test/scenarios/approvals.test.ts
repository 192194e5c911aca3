import { expect } from "vitest";
import { until } from "../support/until.ts";
import { agentStep, chain, fanOut, graph, retrying, toolStep } from "../support/workflows.ts";
import { answer, echo, gate, scenarios } from "./scenario.ts";

const test = scenarios();

const post = (fleet, run, key: string, body: object) =>
  fleet.request("POST", `/v1/runs/${run.id}/approve/${key}`, { body });
const refusal = (status: number, code: string) => ({ status, body: { error: { code } } });

test("an agent pauses after it runs, and what the person saw is what goes on", async ({ fleet, model }) => {
  answer(model, { draft: ["First draft", "Second draft"] });
  const send = echo("send", ["{{ previous }}", "{{ steps.draft.approval }}"]);
  const run = await fleet.submit(chain("a", agentStep("draft", gate("ok")), send));

  const paused = await run.untilSettled();
  const interrupt = { approval_key: "ok", step_id: "draft", step_index: 1, output: "First draft" };
  expect(paused).toMatchObject({
    status: "Interrupted",
    completed_at: expect.any(String),
    interrupt,
    interrupts: [interrupt],
  });
  await run.approve("ok", { data: { by: "Ada" } });

  const ended = await run.untilSettled();
  expect(ended).toMatchObject({ result: { output: '["First draft",{"by":"Ada"}]' }, usage: { prompt_tokens: 10 } });
  expect(ended).not.toHaveProperty("interrupt");
  expect(model.calls).toHaveLength(1);
});

test("a tool pauses before it runs, and each attempt gets the arguments that the person saw", async ({
  fleet,
  tools,
}) => {
  tools.script(() => Promise.reject(new Error("Down")));
  const run = await fleet.submit(
    chain(toolStep("pay", { args: { at: "{{ Date.now() }}" }, ...gate("ok"), ...retrying(2) })),
  );

  const { interrupt } = await run.untilSettled();
  expect(tools.calls).toEqual([]);
  await run.approve("ok");

  expect((await run.untilSettled()).status).toBe("Failed");
  expect(interrupt?.args).toMatchObject({ input: "go", at: expect.any(Number) });
  expect(tools.calls.map(({ args }) => args)).toEqual([interrupt?.args, interrupt?.args]);
});

test("`when` overrides the side, `interrupt: false` does not pause, and gates follow each other", async ({
  fleet,
  model,
}) => {
  const run = await fleet.submit(
    chain(
      agentStep("a", gate("one", { when: "before" })),
      toolStep("b", gate("off", { interrupt: false })),
      toolStep("c", gate("two", { when: "after" })),
    ),
  );

  expect((await run.untilSettled()).interrupt).toMatchObject({ approval_key: "one", args: "## Run input\ngo" });
  expect(model.calls).toEqual([]);
  expect(await post(fleet, run, "two", { approved: true })).toMatchObject(refusal(404, "ApprovalNotFound"));
  await run.approve("one");
  expect((await run.untilSettled()).interrupt).toMatchObject({ approval_key: "two", output: "c" });
  await run.approve("two");
  expect((await run.untilSettled()).result?.output).toBe("c");
});

test("a fallback's output waits for the approval that its step's would have", async ({ fleet, model, tools }) => {
  answer(model, { draft: { status: 400 } });
  const run = await fleet.submit(
    chain(agentStep("draft", { ...gate("ok"), fallback_step_id: "spare" }), "send", agentStep("spare")),
  );

  expect(await run.untilSettled()).toMatchObject({
    status: "Interrupted",
    interrupt: { approval_key: "ok", output: "spare" },
  });
  expect(tools.calls).toEqual([]);
  await run.approve("ok");

  expect((await run.untilSettled()).status).toBe("Completed");
  expect(tools.calls.map(({ args }) => args.previous)).toEqual(["spare"]);
});

test("a refusal fails the run with no retry or fallback, and a redrive asks again", async ({ fleet, tools }) => {
  const run = await fleet.submit(
    chain(toolStep("pay", { ...gate("ok"), ...retrying(3), fallback_step_id: "spare" }), "spare"),
  );
  await run.untilSettled();
  await run.approve("ok", { approved: false });

  expect((await run.untilSettled()).error).toMatchObject({ code: "HumanRejected", step_id: "pay" });
  expect((await run.trace()).status).toBe("Failed");
  await run.redrive();
  expect((await run.untilSettled()).status).toBe("Interrupted");
  expect(tools.calls).toEqual([]);
});

test("on_reject: skip goes on without the step", async ({ fleet }) => {
  const draft = agentStep("draft", { ...gate("ok", { on_reject: "skip" }), save_as: "draft" });
  const run = await fleet.submit(chain("a", draft, echo("c", ["{{ previous }}", "{{ steps.draft }}"])));
  await run.untilSettled();
  await run.approve("ok", { approved: false, data: "Too rude" });

  const { result } = await run.untilSettled();
  expect(result?.step_outputs).toEqual({ a: "a", c: ["a", { output: null, error: null, approval: "Too rude" }] });
  expect(result?.state).toEqual({});
  expect((await run.steps()).map(({ status }) => status)).toEqual(["Completed", "Skipped", "Completed"]);
});

test("an approval that nobody answers fails the run by itself", async ({ fleet, tools }) => {
  const run = await fleet.submit(chain(toolStep("pay", gate("ok", { timeout_seconds: 0.3 }))));

  expect((await run.untilStatus("Failed")).error).toMatchObject({ code: "HumanTimeout", step_id: "pay" });
  expect(await post(fleet, run, "ok", { approved: true })).toMatchObject(refusal(410, "HumanTimeout"));
  expect(tools.calls).toEqual([]);
});

test("of two answers at once one is recorded, and a later, opposite one is refused", async ({ fleet, tools }) => {
  const run = await fleet.submit(chain(toolStep("pay", gate("ok"))));
  await run.untilSettled();

  const answers = await Promise.all([1, 2].map(() => post(fleet, run, "ok", { approved: true })));

  expect(answers.toSorted((a, b) => a.status - b.status)).toMatchObject([
    { status: 200 },
    refusal(409, "AlreadyApproved"),
  ]);
  expect((await run.untilSettled()).status).toBe("Completed");
  expect(await post(fleet, run, "ok", { approved: false })).toMatchObject(refusal(409, "AlreadyApproved"));
  expect(tools.calls).toHaveLength(1);
});

test("a cancelled run takes no answer", async ({ fleet }) => {
  const run = await fleet.submit(chain(toolStep("pay", gate("ok"))));
  await run.untilSettled();
  await run.cancel();

  expect(await post(fleet, run, "ok", { approved: true })).toMatchObject(refusal(409, "InvalidRunState"));
  expect(await run.get()).not.toHaveProperty("interrupts");
});

test("several approvals that share a key are told apart by id", async ({ fleet, tools }) => {
  const run = await fleet.submit(fanOut(["a", "b"].map((id) => toolStep(id, gate("ok")))));
  const { interrupts = [] } = await run.untilSettled();

  expect(interrupts.map(({ step_id }) => step_id)).toEqual(["a", "b"]);
  expect(await post(fleet, run, "ok", { approved: true })).toMatchObject(refusal(409, "InvalidRunState"));
  expect(await post(fleet, run, "ok", { approved: true, interrupt_id: "x" })).toMatchObject(
    refusal(404, "ApprovalNotFound"),
  );
  await run.approve("ok", { interrupt_id: interrupts[1].id });
  expect((await run.untilSettled()).interrupts).toMatchObject([{ step_id: "a" }]);
  await run.approve("ok");

  expect((await run.untilSettled()).status).toBe("Completed");
  expect(tools.calls.map(({ args }) => args.step)).toEqual(["split", "b", "a", "join"]);
});

test("a branch can be approved while another is still running", async ({ fleet, tools }) => {
  tools.hold("slow");
  const run = await fleet.submit(fanOut([toolStep("pay", gate("ok")), "slow"]));
  await tools.untilCalled("slow");
  expect(await until(() => run.get().then((view) => view.interrupt && view))).toMatchObject({ status: "Running" });

  await run.approve("ok");
  await tools.untilCalled("pay");
  tools.release("slow");

  expect((await run.untilSettled()).status).toBe("Completed");
  expect(tools.calls).toHaveLength(4);
});

test("a gate in a loop asks on each pass, and edges can read the answer", async ({ fleet, model }) => {
  const edges = [{ from: "draft", to: "draft", when: "steps.draft.approval == 'again'" }];
  answer(model, { draft: ["one", "two"] });
  const run = await fleet.submit(graph([agentStep("draft", gate("ok"))], { edges }));

  for (const [output, data] of Object.entries({ one: "again", two: "good" })) {
    expect((await run.untilSettled()).interrupt?.output).toBe(output);
    await run.approve("ok", { data });
  }

  expect((await run.untilSettled()).result?.output).toBe("two");
});
