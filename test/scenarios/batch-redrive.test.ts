import { expect } from "vitest";
import { numbered, submitBatch, testWithBatches } from "../support/batch-handle.ts";
import type { Fleet } from "../support/fleet.ts";
import { agentStep, chain, toolStep } from "../support/workflows.ts";

const test = testWithBatches({ workers: 2 });

const ITEMS = ["fine", "jam", "spam", "jam", "fine"].map((input, place) => ({
  id: `00${place}`,
  input,
  state: { place },
}));
const DEFINITION = chain(
  agentStep("ask", { prompt: "{{ input }}" }, { model: "scripted/dime" }),
  toolStep("file", { args: { place: "{{ state.place }}" } }),
);

/** The model refuses "spam" and the tool throws on "jam", until `mend` is called. */
async function partlyFailed(fleet: Fleet) {
  let isMended = false;
  fleet.model.script(({ user }) => (user.includes("spam") && !isMended ? { refusal: "No" } : "answer"));
  fleet.tools.script(({ args }) => {
    if (args.input === "jam" && !isMended) throw new Error("Jammed");
    return `${args.input} at ${args.place}`;
  });
  const batch = await submitBatch(fleet, DEFINITION, ITEMS);
  expect(await batch.untilAtRest()).toMatchObject({ status: "Completed", counts: { completed: 2, failed: 3 } });
  const outputs = async () => (await batch.results()).map(({ output, error }) => output ?? error?.code);
  return { batch, outputs, mend: () => void (isMended = true) };
}

test("failures are grouped by cause, the largest group first", async ({ fleet }) => {
  const { batch } = await partlyFailed(fleet);

  expect(await batch.failures()).toMatchObject([
    {
      code: "ToolExecutionFailed",
      count: 2,
      example: { id: "001", error: { message: expect.stringContaining("Jammed") } },
    },
    { code: "ModelRefused", count: 1, example: { id: "002" } },
  ]);
});

test("one group, and then all, go on from their failed steps", async ({ fleet, model }) => {
  const { batch, outputs, mend } = await partlyFailed(fleet);
  mend();

  expect(await batch.redrive({ error_code: "ToolExecutionFailed" })).toMatchObject({ redriven: 2 });
  expect(await batch.untilAtRest()).toMatchObject({ counts: { completed: 4, failed: 1 } });
  expect(model.calls).toHaveLength(5);

  expect(await batch.redrive()).toMatchObject({ redriven: 1 });
  expect(await batch.untilAtRest()).toMatchObject({ counts: { completed: 5 }, usage: { completion_tokens: 30 } });
  expect(await outputs()).toEqual(["fine at 0", "jam at 1", "spam at 2", "jam at 3", "fine at 4"]);
  expect(await batch.failures()).toEqual([]);
  expect(await batch.redrive()).toMatchObject({ redriven: 0, status: "Completed" });
});

test("corrected items start afresh in the failed ones' places", async ({ fleet }) => {
  const { batch, outputs } = await partlyFailed(fleet);
  const before = await batch.results();

  const items = [
    { id: "003", input: "ham", state: { place: 30 } },
    { id: "002", input: "eggs" },
  ];
  expect(await batch.redrive({ items })).toMatchObject({ redriven: 2, total: 5 });

  expect(await batch.untilAtRest()).toMatchObject({
    counts: { completed: 4, failed: 1 },
    usage: { completion_tokens: 35 },
  });
  expect(await outputs()).toEqual(["fine at 0", "ToolExecutionFailed", "eggs at 2", "ham at 30", "fine at 4"]);
  expect((await batch.results()).map(({ id }) => id)).toEqual(ITEMS.map(({ id }) => id));
  expect(await batch.failures()).toMatchObject([{ count: 1 }]);
  const replaced = fleet.runOf(before[2].run_id);
  expect(await replaced.get()).toMatchObject({ status: "Failed" });
  await expect(replaced.redrive()).rejects.toMatchObject({ code: "InvalidRunState" });
});

test("another version takes over the failed items only", async ({ fleet }) => {
  const { batch, outputs } = await partlyFailed(fleet);
  const mended = chain({ id: "say", type: "tool", tool: "echo", args: { value: "new {{ input }} {{ state.place }}" } });
  const published = await fleet.request("PUT", "/v1/workflows/test/versions/2.0.0", { body: mended });
  expect(published.status).toBeLessThan(300);

  expect(await batch.redrive({ workflow_ref: { name: "test", version: "2" } })).toMatchObject({ redriven: 3 });

  expect(await batch.untilAtRest()).toMatchObject({ counts: { completed: 5, failed: 0 } });
  expect(await outputs()).toEqual(["fine at 0", "new jam 1", "new spam 2", "new jam 3", "fine at 4"]);
});

test("a redrive that names anything wrong changes nothing", async ({ fleet }) => {
  const { batch } = await partlyFailed(fleet);
  const before = await batch.results();
  const good = { id: "001", input: "ham" };

  for (const [body, path] of [
    [{ items: [good, { id: "nobody" }] }, "/items/1/id"],
    [{ items: [good, { id: "000" }] }, "/items/1/id"],
    [{ items: [good, good] }, "/items/1/id"],
    [{ items: [good], error_code: "ModelRefused" }, "/items/0/id"],
    [{ error_code: "Jammed" }, "/error_code"],
  ] as const) {
    expect(await batch.request("POST", "/redrive", body)).toMatchObject({ body: { error: { details: [{ path }] } } });
  }

  expect(await batch.results()).toEqual(before);
});

test.for([
  { how: "from their failed steps", body: {} },
  { how: "afresh", body: chain("step") },
])("redrives at one moment take up each item once, $how", async ({ body }, { fleet, tools }) => {
  tools.script(() => Promise.reject(new Error("Jammed")));
  const batch = await submitBatch(fleet, chain("step"), numbered(40));
  await batch.untilAtRest();
  tools.reset();

  const answers = await Promise.all(Array.from({ length: 4 }, () => batch.redrive(body)));

  expect(answers.reduce((sum, { redriven }) => sum + redriven, 0)).toBe(40);
  expect(await batch.untilAtRest()).toMatchObject({ counts: { completed: 40, failed: 0, pending: 0 } });
  expect(await batch.results()).toHaveLength(40);
  expect(tools.calls).toHaveLength(40);
});

test("a pause that the last runs outlived does not hold back a redrive", async ({ fleet, tools }) => {
  tools.hold("step");
  const batch = await submitBatch(fleet, chain("step"), numbered(1));
  const call = await tools.untilCalled("step");
  await batch.pause();
  call.fail("Jammed");
  await batch.until(({ status }) => status === "Completed");
  tools.release("step");

  await batch.redrive();

  expect(await batch.untilAtRest()).toMatchObject({ status: "Completed", counts: { completed: 1 } });
});
