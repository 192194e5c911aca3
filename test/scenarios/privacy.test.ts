import { expect } from "vitest";
import { API_KEY } from "../support/api-handle.ts";
import { agentStep, chain, fanOut, graph, retrying, toolStep } from "../support/workflows.ts";
import { echo, gate, MODEL_KEY, scenarios } from "./scenario.ts";

const test = scenarios({ DROVER_LOG_LEVEL: "trace" });

const secretive = (id: string, fields = {}) =>
  agentStep(id, { prompt: "MARKER prompt {{ input }}", ...fields }, { model: "keyed/m", instructions: `MARKER ${id}` });
const labels = ["a", "b"].map((condition) => ({ from: "router", condition }));

const DEFINITIONS = {
  Completed: fanOut([secretive("talk", gate("ok")), toolStep("act", { args: { card: "MARKER" }, ...gate("ok") })]),
  ToolExecutionFailed: chain(toolStep("a", { tool: "fail", args: { message: "MARKER error" }, ...retrying(2, 1) })),
  InvalidToolArguments: chain({ id: "a", type: "tool", tool: "refund", args: { order: "1", MARKER: "MARKER" } }),
  ProviderAuthFailed: chain(secretive("unauthorised")),
  ModelRefused: chain(secretive("refusing")),
  NoRouteMatched: graph([secretive("router")], { edges: labels }),
  ExpressionError: chain(echo("a", "{{ state[input] }}"), echo("b", "{{ JSON.parse(input) }}")),
};

test("nothing that a user, a model or a tool wrote, and no key, reaches a trace, a log or Redis", async ({
  fleet,
  model,
  tools,
}) => {
  const monitor = await fleet.redis.monitor();
  const commands: string[] = [];
  monitor.on("monitor", (_time, args: string[]) => commands.push(args.join(" ")));
  tools.script(() => ({ MARKER: "MARKER output" }));
  model.script(({ system }) => {
    if (system.endsWith("unauthorised")) return { status: 401, error: `MARKER: the key ${MODEL_KEY} is wrong` };
    return system.endsWith("refusing") ? { refusal: "MARKER refusal" } : "MARKER reply";
  });

  const fields = { input: "MARKER input", state: { MARKER: "MARKER" }, metadata: { MARKER: "MARKER" } };
  const traces: string[] = [];
  for (const [ending, definition] of Object.entries(DEFINITIONS)) {
    const headers = { "idempotency-key": `MARKER ${ending}` };
    const run = fleet.runOf(
      (await fleet.request("POST", "/v1/runs", { body: { ...definition, ...fields }, headers })).body.run_id,
    );
    for (const { id } of (await run.untilSettled()).interrupts ?? [])
      await run.approve("ok", { interrupt_id: id, data: "MARKER" });

    const ended = await run.untilStatus("Completed", "Failed");
    expect(ended.error?.code ?? ended.status).toBe(ending);
    expect(JSON.stringify([ended, await run.steps()])).not.toContain(MODEL_KEY);
    traces.push(JSON.stringify(await run.trace()));
  }
  await fleet.request("POST", "/v1/runs", { body: '{"input": MARKER}' });
  await fleet.request("GET", "/v1/runs", { headers: { authorization: "Bearer MARKER" } });
  await fleet.redis.echo("all done");
  await expect.poll(() => commands).toContain("echo all done");
  monitor.disconnect();

  const logs = [fleet.api, ...fleet.workers].flatMap(({ printed }) => printed().split("\n"));
  expect(commands.join()).toContain(tools.calls[0].runId);
  expect([...traces, ...logs, ...commands].filter((text) => text.includes("MARKER") || text.includes(API_KEY))).toEqual(
    [],
  );
});
