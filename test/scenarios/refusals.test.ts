import { connect } from "node:net";
import { text } from "node:stream/consumers";
import { expect } from "vitest";
import { agentStep, chain, graph, toolStep } from "../support/workflows.ts";
import { echo, gate, scenarios, storedCounts, times } from "./scenario.ts";

const test = scenarios({
  DROVER_MAX_BODY_BYTES: "4000000",
  DROVER_MAX_VALUE_BYTES: "1000",
  DROVER_MAX_BATCH_ITEMS: "50",
});

async function expectRefusal(fleet, route: string, request: object, status: number, code: string, says = "") {
  const before = await storedCounts(fleet);
  const answer = await fleet.request(...route.split(" "), request);
  expect(answer).toMatchObject({ status, body: { error: { code, message: expect.stringContaining(says) } } });
  expect(await storedCounts(fleet)).toEqual(before);
  return answer.body.error.details?.map(({ path }) => path);
}

const VALID = { ...chain(echo("a", 1)), input: "go" };
const NO_RUN = "00000000-0000-4000-8000-000000000000";
const nested = (depth: number) => `{"state":{"a":${"[".repeat(depth)}${"]".repeat(depth)}}}`;

test.for([
  ["cut short", '{"input":', "not valid JSON"],
  ["empty", "", "Expected an object"],
  ["a list", "[]", "Expected an object"],
  ["not UTF-8", Buffer.from('{"input":"caf\xe9"}', "latin1"), "utf-8"],
  ["holding an infinite number", '{"state":{"n":1e999}}', "/state/n"],
  ["nested too deep", nested(63), "DROVER_MAX_JSON_DEPTH=64"],
  ["nested a million deep", nested(1_000_000), "at byte 76 is nested deeper than DROVER_MAX_JSON_DEPTH=64"],
] as const)("a body that is %s", async ([, body, says], { fleet }) => {
  for (const route of ["POST /v1/runs", "POST /v1/batches", "PUT /v1/workflows/w/versions/1.0.0"]) {
    await expectRefusal(fleet, route, { body }, 400, "InvalidRequest", says);
  }
});

test("a byte order mark, a charset and brackets inside text are no reason to refuse", async ({ fleet }) => {
  const body = `\uFEFF${JSON.stringify({ ...VALID, "x-note": ["\\", '"[{'.repeat(400_000)] })}`;
  const headers = { "content-type": "application/json; charset=utf-8" };

  expect((await fleet.request("POST", "/v1/runs", { body, headers })).status).toBe(201);
});

test.for([
  ["POST /v1/runs", { body: "{}", headers: { "content-type": "text/plain" } }, 415, "UnsupportedMediaType"],
  ["POST /v1/runs", { body: Buffer.from("{}"), headers: { "content-type": undefined } }, 415, "UnsupportedMediaType"],
  ["POST /v1/runs", { body: VALID, headers: { "idempotency-key": "k".repeat(257) } }, 400, "InvalidRequest"],
  ["POST /v1/runs?wait=soon", { body: VALID }, 400, "InvalidRequest"],
  ["POST /v1/runs?wiat=5", { body: VALID }, 400, "InvalidRequest"],
  ["POST /v1/runs", { body: { workflow_ref: { name: "absent" }, input: "go" } }, 404, "WorkflowNotFound"],
  ["GET /v1/runs?status=done", {}, 400, "InvalidRequest"],
  ["GET /v1/runs?limit=0", {}, 400, "InvalidRequest"],
  ["GET /v1/runs?cursor=%00", {}, 400, "InvalidRequest"],
  ["GET /v1/runs?workflow=%00", {}, 400, "InvalidRequest"],
  ["GET /v1/runs?batch_id=1", {}, 400, "InvalidRequest"],
  ["GET /v1/runs/%00", {}, 404, "RunNotFound"],
  ["GET /v1/runs/%ED%A0%80", {}, 400, "InvalidRequest"],
  [`GET /v1/runs/${NO_RUN}/trace`, {}, 404, "RunNotFound"],
  [`GET /v1/runs/${NO_RUN}/steps?cursor=-1`, {}, 400, "InvalidRequest"],
  [`POST /v1/runs/${NO_RUN}/approve/%00`, { body: { approved: true } }, 404, "RunNotFound"],
  [`POST /v1/runs/${NO_RUN}/approve/k`, { body: { approved: "yes" } }, 400, "InvalidRequest"],
  [`POST /v1/runs/${NO_RUN}/approve/k`, { body: { approved: true, data: "x".repeat(1001) } }, 400, "InvalidRequest"],
  ["GET /v1/batches/%00/results", {}, 404, "BatchNotFound"],
  ["PUT /v1/workflows/%00/versions/1.0.0", { body: chain("a") }, 400, "InvalidRequest"],
  ["PUT /v1/workflows/w/versions/v1.0.0", { body: chain("a") }, 400, "InvalidRequest"],
  ["PUT /v1/workflows/w/versions/1.0.0", { body: chain("a", "a") }, 400, "InvalidWorkflowDefinition"],
  ["GET /v1/workflows/w/versions/1.0.0", {}, 404, "WorkflowNotFound"],
  ["GET /v1/workflows/w/resolve?range=%00", {}, 400, "InvalidRequest"],
  ["POST /v1/workflows/w/aliases/live", { body: { version: "^1" } }, 400, "InvalidRequest"],
  ["POST /v1/workflows/w/aliases/live", { body: { version: "1.0.0" } }, 404, "WorkflowNotFound"],
  ["POST /v1/workflows/w/aliases/2.0.0", { body: { version: "1.0.0" } }, 400, "InvalidRequest"],
  ["POST /v1/workflows/run", { body: {} }, 404, "NotFound"],
] as const)("%s is refused (%#)", async ([route, request, status, code], { fleet }) => {
  await expectRefusal(fleet, route, request, status, code);
});

test.for([
  ["U+0000 in a header", "idempotency-key: a\0b", 400, "InvalidRequest"],
  ["headers too large", `x-filler: ${"x".repeat(20_000)}`, 413, "LimitExceeded"],
  ["a body too large", "content-length: 4000001", 413, "DROVER_MAX_BODY_BYTES=4000000"],
] as const)("%s gets an error of the usual shape", async ([, header, status, says], { fleet }) => {
  const socket = connect(Number(new URL(fleet.url).port), "127.0.0.1");
  const lines = [
    "POST /v1/runs HTTP/1.1",
    "host: x",
    "authorization: Bearer test-key",
    "content-type: application/json",
  ];
  socket.write([...lines, header, "\r\n"].join("\r\n"));

  const [head, body] = (await text(socket)).split("\r\n\r\n");

  expect(head).toContain(`HTTP/1.1 ${status}`);
  expect(JSON.parse(body)).toEqual({ error: { code: expect.any(String), message: expect.any(String) } });
  expect(body).toContain(says);
});

const STEP = "/workflow/steps/0";

test.for([
  ["a blank input", { input: " " }, "InvalidRequest", ["/input"]],
  ["too large an input", { input: "é".repeat(501) }, "InvalidRequest", ["/input"]],
  [
    "a negative timeout",
    { exec_config: { step_timeout_secs: -1 } },
    "InvalidRequest",
    ["/exec_config/step_timeout_secs"],
  ],
  [
    "a stub for no step",
    { exec_config: { test: { steps: { b: {} } } } },
    "InvalidRequest",
    ["/exec_config/test/steps/b"],
  ],
  ["an unknown agent", chain({ id: "a", agent_id: "nobody" }), "InvalidWorkflowDefinition", [`${STEP}/agent_id`]],
  ["a dangling edge", graph(["a"], { edges: ["a -> b"] }), "InvalidWorkflowDefinition", ["/workflow/graph/edges/0/to"]],
  [
    "a fallback cycle",
    chain(toolStep("a", { fallback_step_id: "a" })),
    "InvalidWorkflowDefinition",
    [`${STEP}/fallback_step_id`],
  ],
  [
    "a base URL",
    chain(agentStep("a", {}, { base_url: "http://127.0.0.1:1" })),
    "InvalidWorkflowDefinition",
    ["/agents/0/base_url"],
  ],
  [
    "approval keys that no URL can carry",
    chain(...["\ud800", "..", "k".repeat(257)].map((key, index) => toolStep(`${index}`, gate(key)))),
    "InvalidWorkflowDefinition",
    times(3, (index) => `/workflow/steps/${index}/hitl/approval_key`),
  ],
  [
    "several faults",
    { ...chain(echo("a", "{{ 1 + }}", { tiemout_seconds: 1 })), input: 5 },
    "InvalidWorkflowDefinition",
    ["/input", `${STEP}/tiemout_seconds`, `${STEP}/args/value`],
  ],
] as const)("a run with %s", async ([, fields, code, paths], { fleet }) => {
  expect(await expectRefusal(fleet, "POST /v1/runs", { body: { ...VALID, ...fields } }, 400, code, paths[0])).toEqual(
    paths,
  );
});

const fine = { id: "fine", instructions: "" };
const using = (agent: object, inside = false) => {
  const agents = [fine, fine, { id: "a", instructions: "", ...agent }];
  const workflow = { name: "w", steps: [{ agent_id: "a" }] };
  return inside ? { workflow: { ...workflow, agents } } : { workflow, agents };
};
const keyed = { provider_id: "keyed", model: "m" };
const binding = { id: "b", attach_to_step_id: "a" };

test.for([
  ["/agents/2/model", using({ model: "absent/m" }), 400, "ModelNotConfigured"],
  ["/workflow/agents/2/model", using({ model: "absent/m" }, true), 400, "ModelNotConfigured"],
  ["/agents/2/provider", using({ provider: "absent/m" }), 400, "ModelNotConfigured"],
  [
    "/agents/2/provider/provider_id",
    using({ provider: { provider_id: "Custom", model: "m" } }),
    400,
    "ModelNotConfigured",
  ],
  ["/agents/2/api_key_env", using({ provider: keyed, api_key_env: "HOME" }), 400, "ModelNotConfigured"],
  ["/agents/2/provider/api_key_env", using({ provider: { ...keyed, api_key_env: "HOME" } }), 400, "ModelNotConfigured"],
  ["/workflow/agents/2/output_schema", using({ output_schema: {} }, true), 422, "UnsupportedFeature"],
  [
    "/workflow/external_bindings",
    { workflow: { ...chain("a").workflow, external_bindings: [binding] } },
    422,
    "UnsupportedFeature",
  ],
  ["/workflow/steps/1/tool", chain("a", toolStep("b", { tool: "constructor", order: 0 })), 400, "UnknownTool"],
  [`${STEP}/tool`, chain(toolStep("a", { tool: "\0\ud800" })), 400, "UnknownTool"],
  [`${STEP}/tool`, chain(toolStep("a", { tool: "wipe" })), 403, "PermissionDenied"],
] as const)(
  "what cannot run here is pointed at as it was written: %s",
  async ([path, definition, status, code], { fleet }) => {
    expect(
      await expectRefusal(fleet, "POST /v1/runs", { body: { ...definition, input: "go" } }, status, code, path),
    ).toEqual([path]);
  },
);

test("a published workflow that cannot run here is refused at its reference", async ({ fleet }) => {
  await fleet.client.workflows.publish(
    "later",
    "1.0.0",
    chain(...times(150, (index) => toolStep(`${index}`, { tool: "absent" }))),
  );
  const body = { workflow_ref: { name: "later" }, items: [{ input: "go" }] };

  expect(await expectRefusal(fleet, "POST /v1/batches", { body }, 400, "UnknownTool")).toEqual(
    times(100, () => "/workflow_ref"),
  );
});

test.for([
  ["/items/2/input", { input: "" }],
  ["/items/2/id", { id: "0", input: "go" }],
  ["/items/2/id", { id: "\0", input: "go" }],
  ["/items/2/id", { id: "\ud800", input: "go" }],
  ["/items/2/state", { input: "go", state: { text: "x".repeat(1000) } }],
  ["/items", times(49, () => ({ input: "go" }))],
] as const)("a batch is refused whole for %s (%#)", async ([path, bad], { fleet }) => {
  const items = [times(2, (id) => ({ id, input: "go" })), bad].flat();

  expect(
    await expectRefusal(fleet, "POST /v1/batches", { body: { ...chain("a"), items } }, 400, "InvalidRequest"),
  ).toEqual([path]);
});
