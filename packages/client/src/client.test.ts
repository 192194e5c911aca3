import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { expect, onTestFinished, test, vi } from "vitest";
import { createClient } from "./index.ts";

const ID = "0194f0c2-7b1e-7000-8000-000000000001";
const receipt = { run_id: ID, trace_id: ID, status: "Pending" };
const usage = { prompt_tokens: 0, completion_tokens: 0, cost_usd: 0 };
const run = (status) => ({ ...receipt, status, workflow_name: "w", created_at: "2027-01-01T00:00:00Z", usage });
const body = { workflow_ref: { name: "w", version: "1" }, input: "hello" };

const answer = (status, json) => (response) => response.writeHead(status).end(JSON.stringify(json));
const hangUp = (response) => response.destroy();

/** Answers each request with the next reply, and with the last one from then on. */
async function serve(...replies) {
  const requests: any[] = [];
  const server = createServer((request, response) => {
    void text(request).then((sent) => {
      requests.push({ url: request.url, headers: request.headers, sent });
      (replies[requests.length - 1] ?? replies.at(-1))(response);
    });
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const url = `http://127.0.0.1:${(server.address() as any).port}/drover`;
  return { url, requests, client: createClient({ url, apiKey: "secret" }) };
}

test("a submission whose answer is lost is repeated under the same idempotency key", async () => {
  const { client, requests } = await serve(hangUp, answer(502, "Bad Gateway"), answer(201, receipt));

  expect(await client.runs.submit(body)).toEqual(receipt);
  await client.runs.submit(body);

  const keys = requests.map(({ headers }) => headers["idempotency-key"]);
  expect(keys).toEqual([keys[0], keys[0], keys[0], expect.not.stringContaining(keys[0])]);
  expect(requests[2]).toMatchObject({ sent: JSON.stringify(body), headers: { authorization: "Bearer secret" } });
});

test("a POST with no idempotency key is sent once, and the error names the URL", async () => {
  const { client, requests, url } = await serve(hangUp);

  await expect(client.runs.redrive(ID)).rejects.toMatchObject({
    code: "Unavailable",
    message: expect.stringContaining(url),
  });
  expect(requests).toHaveLength(1);
});

test("a refusal carries the server's code and details, and is not repeated", async () => {
  const error = { code: "InvalidRequest", message: "No.", details: [{ path: "/input", message: "is blank" }] };
  const { client, requests } = await serve(answer(400, { error }));

  await expect(client.runs.submit(body)).rejects.toMatchObject(error);
  expect(requests).toHaveLength(1);
});

test.each([200, 301, 404])("another server's %i is reported as such", async (status) => {
  const { client } = await serve((response) => response.writeHead(status, { location: "/" }).end("<html>"));

  await expect(client.runs.get(ID)).rejects.toThrow("Is that the Drover API's URL?");
});

test("a wait outlasts an outage that is longer than one call's retries", async () => {
  const outage = Array.from({ length: 5 }, () => hangUp);
  const { client } = await serve(answer(200, run("Running")), ...outage, answer(200, run("Completed")));
  const onOutage = vi.fn();

  expect(await client.runs.wait(ID, { onOutage })).toEqual(run("Completed"));
  expect(onOutage).toHaveBeenCalledOnce();
});

test("a wait gives up on an outage past its limit", async () => {
  const { client } = await serve(hangUp);

  await expect(client.runs.wait(ID, { maxOutageMs: 0 })).rejects.toMatchObject({ code: "Unavailable" });
});

test("an aborted wait rejects with the signal's reason", async () => {
  const controller = new AbortController();
  const { client } = await serve(() => controller.abort(new Error("enough")));

  await expect(client.runs.wait(ID, { signal: controller.signal })).rejects.toThrow("enough");
});

test("names stay inside their path segment", async () => {
  const { client, requests } = await serve((response) => response.writeHead(204).end());

  await client.workflows.setAlias("a/b?c#d", "é", "1.0.0");
  await expect(client.workflows.setAlias("..", "x", "1.0.0")).rejects.toMatchObject({ code: "InvalidRequest" });

  expect(requests.map(({ url }) => url)).toEqual(["/drover/v1/workflows/a%2Fb%3Fc%23d/aliases/%C3%A9"]);
});

test("batch results arrive whole across chunks, and a stream that is cut off throws", async () => {
  const results = ["one\u2028line", "🐑".repeat(100_000)].map((output, index) => ({
    id: String(index),
    run_id: ID,
    status: "Completed",
    output,
    error: null,
  }));
  let stream;
  const { client } = await serve((response) => {
    stream = response;
    response.write(results.map((result) => `${JSON.stringify(result)}\n`).join(""));
  });

  const lines = client.batches.results(ID);
  expect([(await lines.next()).value, (await lines.next()).value]).toEqual(results);
  stream.destroy();
  await expect(lines.next()).rejects.toMatchObject({ code: "Unavailable" });
});

test("a degraded API is an answer", async () => {
  const degraded = { status: "degraded", version: "1.0.0", reason: "migrations_pending" };
  const { client } = await serve(answer(503, degraded));

  expect(await client.ready()).toEqual(degraded);
});
