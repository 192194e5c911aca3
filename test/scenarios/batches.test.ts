import { expect } from "vitest";
import { until } from "../support/until.ts";
import { agentStep, chain, toolStep } from "../support/workflows.ts";
import { echo, gate, scenarios, times } from "./scenario.ts";

const test = scenarios({ DROVER_CONCURRENCY: "16" });

const numbered = (count: number) => times(count, (index) => ({ input: `item ${index}` }));

async function submitBatch({ client: { batches } }, definition: object, items: object[], fields = {}) {
  const { batch_id: id } = await batches.submit({ ...definition, items, ...fields });
  return {
    id,
    get: () => batches.get(id),
    untilEnded: () => batches.wait(id),
    results: (status?: string): Promise<any[]> => Array.fromAsync(batches.results(id, { status })),
  };
}

test("results come in input order, under their ids, whichever ended first", async ({ fleet, tools }) => {
  tools.hold("slow");
  tools.script(({ args }) => (args.step === "bad" ? Promise.reject(new Error("Unreadable")) : args.state));
  const items = [{ id: "first", input: "slow" }, { input: "bad" }, { id: 42, input: "quick", state: { tone: "dry" } }];
  const definition = chain(toolStep("a", { args: { step: "{{ input }}", state: "{{ state }}" } }));
  const batch = await submitBatch(fleet, definition, items, { exec_config: { initial_state: { tone: "warm", n: 1 } } });

  const counts = { pending: 0, running: 1, interrupted: 0, completed: 1, failed: 1, cancelled: 0 };
  await expect.poll(batch.get).toMatchObject({ status: "Running", total: 3, counts });
  tools.release("slow");

  expect(await batch.untilEnded()).toMatchObject({
    status: "Completed",
    counts: { ...counts, running: 0, completed: 2 },
  });
  expect(await batch.results()).toMatchObject([
    { id: "first", status: "Completed", output: '{"tone":"warm","n":1}', error: null },
    { id: "2", status: "Failed", output: null, error: { code: "ToolExecutionFailed" } },
    { id: "42", status: "Completed", output: '{"tone":"dry","n":1}' },
  ]);
  expect(await batch.results("Failed")).toMatchObject([{ id: "2" }]);
});

test("a batch's runs are listed, approved, cancelled and redriven like any other", async ({ fleet }) => {
  const batch = await submitBatch(fleet, chain(toolStep("a", gate("ok"))), numbered(3));
  await until(async () => (await batch.get()).counts.interrupted === 3);
  const runs = (await batch.results()).map(({ run_id }) => fleet.runOf(run_id));

  const first = await fleet.client.runs.list({ batch_id: batch.id, limit: 2 });
  const second = await fleet.client.runs.list({ batch_id: batch.id, cursor: first.next_cursor! });
  expect([...first.runs, ...second.runs].map(({ run_id }) => run_id)).toEqual(runs.map(({ id }) => id).toReversed());

  await Promise.all([runs[0].approve("ok"), runs[1].approve("ok", { approved: false }), runs[2].cancel()]);
  expect((await batch.untilEnded()).counts).toMatchObject({ completed: 1, failed: 1, cancelled: 1, interrupted: 0 });
  await runs[1].redrive();
  await expect.poll(batch.get).toMatchObject({ status: "Running", counts: { failed: 0, interrupted: 1 } });
});

test("requests that share an idempotency key make one batch", async ({ fleet, tools }) => {
  const request = { body: { ...chain("a"), items: numbered(5) }, headers: { "idempotency-key": "once" } };

  const answers = await Promise.all(times(4, () => fleet.request("POST", "/v1/batches", request)));

  expect(answers.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 200, 200, 201]);
  expect(new Set(answers.map(({ text }) => text)).size).toBe(1);
  await fleet.client.batches.wait(answers[0].body.batch_id);
  expect(tools.calls).toHaveLength(5);
});

test("U+0000 in one input, one reply and one error is kept, and harms none of 1,100 items", async ({
  fleet,
  model,
}) => {
  const items = numbered(1100).with(500, { input: "nul \0 in" });
  model.script(({ user }) => {
    if (user.endsWith("item 700")) return { status: 400, error: "nul \0 error" };
    return user.endsWith("item 600") ? "nul \0 out" : user.replace("## Run input\n", "");
  });
  const batch = await submitBatch(fleet, chain(agentStep("a")), items);

  expect((await batch.untilEnded()).counts).toMatchObject({ completed: 1099, failed: 1 });
  const results = await batch.results();
  const outputs = items.map(({ input }): string | null => input);
  expect(results.map(({ output }) => output)).toEqual(outputs.with(600, "nul \0 out").with(700, null));
  expect(results[700].error.message).toContain("nul \0 error");
  expect(model.calls).toHaveLength(1100);
});

test.for([
  ["a single run", async (fleet) => fleet.submit(chain("late"))],
  ["a second batch", async (fleet) => submitBatch(fleet, chain("late"), numbered(1))],
] as const)(
  "%s does not wait behind a large batch, which alone gets every slot",
  async ([, start], { fleet, tools }) => {
    tools.hold("bulk");
    const batch = await submitBatch(fleet, chain("bulk", echo("end", 1)), numbered(3000));
    await tools.untilCalled("bulk", 32);

    await start(fleet);
    tools.release("bulk");
    const late = await tools.untilCalled("late");

    expect(tools.calls.indexOf(late)).toBeLessThan(1000);
    // Nothing is learnt from the rest of the batch.
    await fleet.sql(
      "update runs set status = 'Cancelled', ended_at = now() where status = 'Pending' and batch_id = $1",
      batch.id,
    );
    await batch.untilEnded();
  },
);

test("two batches share the fleet", async ({ fleet, tools }) => {
  tools.hold("one", "two");
  const batches = [
    await submitBatch(fleet, chain("one"), numbered(500)),
    await submitBatch(fleet, chain("two"), numbered(500)),
  ];
  tools.release("one", "two");
  await Promise.all(batches.map((batch) => batch.untilEnded()));

  const firstHalf = tools.calls.slice(0, 500).filter(({ args }) => args.step === "two");
  expect(firstHalf.length).toBeGreaterThan(125);
  expect(firstHalf.length).toBeLessThan(375);
});
