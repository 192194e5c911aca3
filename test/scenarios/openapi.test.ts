import { Ajv2020 } from "ajv/dist/2020.js";
import { expect } from "vitest";
import { API_KEY } from "../support/api-handle.ts";
import { createDatabase } from "../support/servers.ts";
import { agentStep, chain } from "../support/workflows.ts";
import { gate, scenarios } from "./scenario.ts";

const test = scenarios();

async function readDocument(fleet) {
  const { body: document } = await fleet.request("GET", "/openapi.json", { headers: { authorization: undefined } });
  const operations = Object.entries<any>(document.paths).flatMap(([path, methods]) =>
    Object.entries<any>(methods).map(([method, operation]) => ({ method: method.toUpperCase(), path, ...operation })),
  );
  const ajv = new Ajv2020({ strict: false, validateFormats: false });
  return { document, operations, compile: (schema) => ajv.compile({ ...schema, components: document.components }) };
}

/** Every value under this key, at any depth. */
function valuesAt(value, wanted: string): any[] {
  if (typeof value !== "object" || value === null) return [];
  return Object.entries(value).flatMap(([key, member]) => (key === wanted ? [member] : valuesAt(member, wanted)));
}

test("the document is OpenAPI 3.1, its schemas compile and every reference resolves", async ({ fleet }) => {
  const { document, operations, compile } = await readDocument(fleet);

  expect(document).toMatchObject({ openapi: "3.1.0", info: { title: "Drover", version: expect.any(String) } });
  for (const reference of valuesAt(document, "$ref")) expect(document).toHaveProperty(reference.split("/").slice(1));
  for (const schema of valuesAt(document.paths, "schema")) expect(() => compile(schema)).not.toThrow();
  for (const { path, parameters = [], responses } of operations) {
    const declared = parameters.filter((parameter) => parameter.in === "path" && parameter.required);
    expect(declared.map(({ name }) => `{${name}}`)).toEqual(path.match(/\{\w+\}/g) ?? []);
    for (const [status, { description }] of Object.entries<any>(responses)) {
      expect(`${status} ${typeof description}`).toMatch(/^[1-5](\d\d|XX) string$/);
    }
  }
});

test("every route but the probes needs the key, in either header", async ({ fleet }) => {
  const { operations } = await readDocument(fleet);
  const attempts = [
    [{}, false],
    [{ authorization: "Bearer wrong" }, false],
    [{ authorization: API_KEY }, false],
    [{ "x-arcflow-api-key": "" }, false],
    [{ "x-arcflow-api-key": "wrong", authorization: `Bearer ${API_KEY}` }, false],
    [{ "x-arcflow-api-key": API_KEY, authorization: "Bearer wrong" }, true],
    [{ authorization: `bearer ${API_KEY}` }, true],
  ] as const;

  const open = operations.filter(({ security }) => security?.length === 0);
  expect(open.map(({ path }) => path)).toEqual(["/health", "/ready", "/openapi.json"]);
  for (const operation of operations) {
    for (const [sent, isRight] of attempts) {
      const path = operation.path.replaceAll(/[{}]/g, "");
      const { status, body } = await fleet.request(operation.method, path, {
        headers: { authorization: undefined, ...sent },
      });
      const isRefused = status === 401 && body.error.code === "authentication_failed";
      expect(isRefused, `${path} ${JSON.stringify(sent)}`).toBe(!isRight && !open.includes(operation));
    }
  }
});

test("on every route, what is sent and answered fits the document", async ({ fleet }) => {
  const { operations, compile } = await readDocument(fleet);
  const values = { id: "", key: "ok", name: "w", version: "1.0.0", alias: "live" };
  const visited = new Set();
  async function expectToFit(route: string, status: number, body?: object) {
    const [method, path, query = ""] = route.split(/ |(?=\?)/);
    const operation = operations.find((known) => known.method === method && known.path === path);
    visited.add(operation);
    const answer = await fleet.request(method, path.replaceAll(/\{(\w+)\}/g, (_, name) => values[name]) + query, {
      body,
    });
    expect(answer.status, route).toBe(status);

    const { content } = operation.responses[status] ?? operation.responses["4XX"];
    const type = answer.headers.get("content-type")?.split(";")[0];
    expect(Object.keys(content ?? {})[0], route).toBe(type);
    const pairs = [
      ...(body ? [[operation.requestBody.content["application/json"].schema, body]] : []),
      ...(type ? [[content[type].schema, JSON.parse(answer.text)]] : []),
    ];
    for (const [schema, value] of pairs) {
      const fits = compile(schema);
      expect(fits(value) || fits.errors, route).toBe(true);
    }
    return answer.body;
  }

  for (const probe of ["health", "ready", "openapi.json"]) await expectToFit(`GET /${probe}`, 200);
  await expectToFit("PUT /v1/workflows/{name}/versions/{version}", 200, { ...chain("a"), published_by: "ci" });
  await expectToFit("GET /v1/workflows/{name}/versions/{version}", 200);
  await expectToFit("POST /v1/workflows/{name}/aliases/{alias}", 204, { version: "1.0.0" });
  await expectToFit("GET /v1/workflows/{name}/resolve?range=live", 200);
  await expectToFit("GET /v1/workflows/{name}/resolve", 400);

  const request = { ...chain(agentStep("a", gate("ok")), "b"), input: "go", metadata: { n: 1 } };
  await expectToFit("POST /v1/runs", 201, request);
  values.id = (await expectToFit("POST /v1/runs?wait=100", 201, request)).run_id;
  await expectToFit("POST /v1/runs/{id}/cancel", 200);
  await expectToFit("POST /v1/runs/{id}/redrive", 200);
  await expectToFit("POST /v1/runs/{id}/approve/{key}?wait=100", 200, { approved: true, data: null });
  await expectToFit("POST /v1/runs/{id}/cancel", 409);
  for (const view of ["", "/{id}?include=trace", "/{id}/steps", "/{id}/trace"])
    await expectToFit(`GET /v1/runs${view}`, 200);

  const batch = { workflow_ref: { name: "w", version: "live" }, items: [{ input: "go" }] };
  values.id = (await expectToFit("POST /v1/batches", 201, batch)).batch_id;
  for (const view of ["?wait=100", "/results"]) await expectToFit(`GET /v1/batches/{id}${view}`, 200);
  await expectToFit("GET /v1/batches/{id}/failures", 200);
  const waiting = { ...chain(agentStep("a", gate("ok"))), items: [{ input: "go" }] };
  values.id = (await expectToFit("POST /v1/batches", 201, waiting)).batch_id;
  await expectToFit("POST /v1/batches/{id}/pause", 200);
  await expectToFit("POST /v1/batches/{id}/resume", 200, { budget: { max_tokens: 100_000 } });
  await expectToFit("POST /v1/batches/{id}/redrive", 200, { error_code: "Timeout" });
  await expectToFit("POST /v1/batches/{id}/cancel", 200);
  expect(operations.filter((operation) => !visited.has(operation))).toEqual([]);
});

test("before the migration an API is healthy but not ready, and says what to do", async ({ fleet, onTestFinished }) => {
  const { url, drop } = await createDatabase();
  onTestFinished(drop);
  const api = await fleet.startApi({ DATABASE_URL: url });

  expect(await api.request("GET", "/health")).toMatchObject({ status: 200, body: { status: "ok" } });
  expect(await api.request("GET", "/ready")).toMatchObject({
    status: 503,
    body: { status: "degraded", reason: "migrations_pending" },
  });
  expect(await api.request("GET", "/v1/runs")).toMatchObject({
    status: 503,
    text: expect.stringContaining("drover migrate up"),
  });

  await fleet.spawn(["migrate", "up"], { DATABASE_URL: url }).ended;
  expect(await api.request("GET", "/ready")).toMatchObject({ status: 200, body: { status: "ready" } });
});
