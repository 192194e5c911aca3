import { expect } from "vitest";
import { API_KEY } from "../support/api-handle.ts";
import { until } from "../support/until.ts";
import { agentStep, chain, graph, toolStep } from "../support/workflows.ts";
import { echo, gate, scenarios, storedCounts, times } from "./scenario.ts";

const test = scenarios();

const ARCFLOW = { authorization: undefined, "x-arcflow-api-key": API_KEY };
const start = (fleet, definition: object, query = "", headers = {}) =>
  fleet.request("POST", `/v1/runs${query}`, { body: { input: "go", ...definition }, headers });

test("a run is acknowledged at once, and a wait that runs out gives it as it stands", async ({ fleet, tools }) => {
  tools.hold("a");
  const created = await start(fleet, { ...chain("a"), metadata: { ticket: 7 } });
  const location = created.headers.get("location");
  await tools.untilCalled("a");

  expect(created.status).toBe(201);
  expect(Object.keys(created.body)).toEqual(["run_id", "trace_id", "status"]);
  expect((await fleet.request("GET", `${location}?wait=0.05`)).body).toEqual({
    ...created.body,
    status: "Running",
    workflow_name: "test",
    created_at: expect.stringMatching(/\+00:00$/),
    metadata: { ticket: 7 },
    usage: { prompt_tokens: 0, completion_tokens: 0, cost_usd: 0 },
  });

  const waiting = fleet.request("GET", `${location}?wait=100`);
  tools.release("a");
  expect((await waiting).body).toMatchObject({ status: "Completed", completed_at: expect.any(String) });
});

test.for([
  ["?wait=", "?wait=100", {}],
  ["an ArcFlow client's header", "", ARCFLOW],
] as const)("%s holds creation and approval until the run pauses or ends", async ([, query, headers], { fleet }) => {
  const created = await start(fleet, chain(agentStep("a", gate("ok")), "b"), query, headers);
  expect(created).toMatchObject({ status: 201, body: { status: "Interrupted", interrupt: { approval_key: "ok" } } });

  const path = `/v1/runs/${created.body.run_id}/approve/ok${query}`;
  const approved = await fleet.request("POST", path, { body: { approved: true, data: {} }, headers });
  expect(approved.body).toMatchObject({ status: "Completed", message: expect.any(String), result: { output: "b" } });
});

test("an ArcFlow client whose wait is cut short gets a 504 that names the run", async ({ fleet, tools }) => {
  tools.hold("a");
  const api = await fleet.startApi();
  const waiting = start(api, chain("a"), "", ARCFLOW);
  const { runId } = await tools.untilCalled("a");

  expect((await api.kill("SIGTERM")).stdout).not.toContain("Gave up");

  expect(await waiting).toMatchObject({
    status: 504,
    body: { error: { code: "WaitTimeout", message: expect.stringContaining(runId) } },
  });
  expect((await start(fleet, chain("a"), "?wait=0", ARCFLOW)).status).toBe(201);
  await tools.untilCalled("a", 2);
});

test("requests that share an idempotency key, even at once, make one run", async ({ fleet, tools }) => {
  const headers = { "idempotency-key": "once" };
  const answers = await Promise.all(times(20, () => start(fleet, chain("a"), "?wait=100", headers)));

  expect(answers.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([...times(19, () => 200), 201]);
  expect(new Set(answers.map(({ body }) => body.run_id)).size).toBe(1);
  const reordered = await fleet.request("POST", "/v1/runs", { body: { ...chain("a"), input: "go" }, headers });
  expect(reordered).toMatchObject({ status: 200, body: { run_id: answers[0].body.run_id, status: "Completed" } });
  expect(tools.calls).toHaveLength(1);
});

test.for([
  ["/v1/runs", { input: "go" }],
  ["/v1/batches", { items: [{ input: "go" }] }],
] as const)("on %s, a key belongs to the first body that was accepted", async ([path, work], { fleet }) => {
  const send = (api, definition: object) =>
    api.request("POST", path, { body: { ...definition, ...work }, headers: { "idempotency-key": "mine" } });
  expect((await send(fleet, chain(toolStep("a", { tool: "absent" })))).status).toBe(400);
  const first = await send(fleet, chain(echo("a", 1)));
  const before = await storedCounts(fleet);

  expect(await send(fleet, chain(echo("a", path)))).toMatchObject({
    status: 409,
    body: { error: { code: "IdempotencyConflict" } },
  });
  expect(await storedCounts(fleet)).toEqual(before);

  const repeat = await send(await fleet.startApi({ TEST_WITHOUT_TOOL: "echo" }), chain(echo("a", 1)));
  expect([repeat.status, repeat.headers.get("location")]).toEqual([200, first.headers.get("location")]);
});

test("runs are listed newest first, by workflow, a page at a time", async ({ fleet }) => {
  const named = { workflow: { name: "listed", steps: [echo("a", 1)] } };
  const ids: string[] = [];
  for (const definition of [named, named, chain(echo("a", 1)), named, named])
    ids.push((await fleet.submit(definition)).id);

  const first = await fleet.client.runs.list({ workflow: "listed", limit: 2 });
  await fleet.submit(named);
  const second = await fleet.client.runs.list({ workflow: "listed", limit: 2, cursor: first.next_cursor! });

  expect([...first.runs, ...second.runs].map(({ run_id }) => run_id)).toEqual([ids[4], ids[3], ids[1], ids[0]]);
  expect(second.next_cursor).toBeNull();
});

test("steps come with their outputs, a page at a time, the one in flight last", async ({ fleet, tools }) => {
  tools.hold("c");
  const { id } = await fleet.submit(chain(echo("a", { n: 1 }), "b", "c", "d"));
  await tools.untilCalled("c");

  const first = await fleet.client.runs.steps(id, { limit: 2 });
  const second = await fleet.client.runs.steps(id, { limit: 2, cursor: first.next_cursor! });

  expect(first.steps).toMatchObject([{ output: { n: 1 } }, { output: "b" }]);
  expect(second).toMatchObject({ steps: [{ step_index: 2, step_id: "c", status: "InProgress" }], next_cursor: null });
});

test("a trace tells the run in one rising sequence, in ArcFlow's shape", async ({ fleet, tools }) => {
  tools.hold("b");
  const run = await fleet.submit(
    graph([agentStep("a", {}, { name: "Writer", role: "author" }), "b"], { edges: ["a -> b"] }),
  );
  await tools.untilCalled("b");
  expect(await run.trace()).toMatchObject({ status: "Partial", completed_at: null, duration_ms: null });
  tools.release("b");
  await until(async () => (await run.trace()).status === "Completed");

  const { events, steps } = await run.trace();
  const tokens = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
  const [ms, call] = [expect.any(Number), { step_id: "a", provider_id: "scripted", model_id: "small" }];
  expect(events).toMatchObject(
    [
      { kind: "WorkflowStarted", workflow_name: "test", step_count: 2 },
      { kind: "GraphNodeStarted", node_id: "a" },
      { kind: "StepStarted", step_id: "a", step_index: 0, agent_name: "Writer", agent_role: "author" },
      { kind: "ProviderRequestSent", ...call, prompt_size_bytes: 16 },
      { kind: "ProviderResponseReceived", ...call, tokens, latency_ms: ms },
      { kind: "TokensConsumed", agent_name: "Writer", tokens },
      { kind: "StepCompleted", step_index: 0, duration_ms: ms, tokens, output_size_bytes: 4 },
      { kind: "GraphNodeCompleted", node_id: "a" },
      { kind: "GraphNodeStarted", node_id: "b" },
      { kind: "StepStarted", step_id: "b", step_index: 1 },
      { kind: "ToolCallStarted", tool_name: "remote", input_schema_hash: "" },
      { kind: "ToolCallCompleted", tool_name: "remote", duration_ms: ms, output_size_bytes: 3 },
      { kind: "StepCompleted", step_index: 1 },
      { kind: "GraphNodeCompleted", node_id: "b" },
      { kind: "WorkflowCompleted", duration_ms: ms, total_tokens: tokens },
    ].map((kind, sequence) => ({
      trace_id: run.id,
      sequence,
      timestamp: expect.stringMatching(/Z$/),
      kind: { run_id: run.id, ...kind },
    })),
  );
  expect(steps).toMatchObject([
    { tokens, tool_calls: [] },
    { tool_calls: [{ tool_name: "remote", status: "Success" }] },
  ]);
  expect((await fleet.client.runs.get(run.id, { includeTrace: true })).trace).toEqual(events);
});

test("the trace of a failed run names the step and the specific code", async ({ fleet }) => {
  const run = await fleet.submit(chain("a", toolStep("b", { tool: "fail" })));
  await run.untilSettled();

  const error_code = "ToolExecutionFailed";
  expect(await run.trace()).toMatchObject({
    status: "Failed",
    steps: [{ error: null }, { status: "Failed", error: { error_code } }],
  });
  expect((await run.events()).slice(-3)).toMatchObject([
    { kind: "ToolCallFailed", error_code },
    { kind: "StepFailed", step_id: "b", error_code },
    { kind: "WorkflowFailed", failed_step_index: 1, error_code },
  ]);
});
