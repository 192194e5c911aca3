import { once } from "node:events";
import { mkdtempSync, readdirSync, rmSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { buffer, json } from "node:stream/consumers";
import { expect, onTestFinished } from "vitest";
import { API_KEY } from "../support/api-handle.ts";
import { testWithFleet } from "../support/fleet.ts";
import { until } from "../support/until.ts";
import { agentStep, chain, toolStep } from "../support/workflows.ts";

const test = testWithFleet();

const CSV = { "content-type": "text/csv" };
const rowsFrom = (first, count) => Array.from({ length: count }, (_, place) => `${first + place},text\n`).join("");

async function publish(fleet, definition = chain("only")) {
  const name = `flow-${crypto.randomUUID()}`;
  await fleet.client.workflows.publish(name, "1.0.0", { ...definition, workflow: { ...definition.workflow, name } });
  return `/v1/batches?workflow=${name}@1`;
}

const fileOf = (content, options?, format: any = "csv") => ({
  format,
  options,
  async *open() {
    yield Buffer.from(content);
  },
});

const csvOf = async ({ client }, id, status?) =>
  String(await buffer(client.batches.download(id, { format: "csv", status })));

const stored = async (fleet) => await fleet.sql("select (select count(*) from batches) as a, count(*) as b from runs");

/** An upload that stays open until the test ends it. */
function beginUpload({ url }, path, headers: object = CSV) {
  const request = httpRequest(url + path, {
    method: "POST",
    headers: { authorization: `Bearer ${API_KEY}`, ...headers },
  });
  onTestFinished(() => void request.destroy());
  request.on("error", () => {});
  const answer = new Promise<any>((resolve) => request.on("response", resolve)).then(async (response) => {
    return { status: response.statusCode, ...((await json(response)) as any) };
  });
  return { request, answer, send: (text) => new Promise((sent) => request.write(text, sent)) };
}

test("a spreadsheet goes in, and comes back with the answers", async ({ fleet, model }) => {
  model.script(({ user }) => JSON.stringify({ urgent: user.includes("down"), reply: "=1+1" }));
  const path = await publish(fleet, chain(agentStep("triage")));
  const body = '\uFEFFTickets;;\r\nID;Input;City\r\n007;Site is down;Zürich\r\n;;\r\n008;"Two\r\nlines";Oslo\r\n';

  const created = await fleet.request("POST", `${path}&max_cost_usd=5&priority=3&concurrency=1`, {
    body,
    headers: CSV,
  });

  expect(created).toMatchObject({ status: 201, body: { total: 2 } });
  const id = created.body.batch_id;
  expect(await fleet.client.batches.wait(id)).toMatchObject({
    budget: { max_cost_usd: 5 },
    priority: 3,
    concurrency: 1,
  });
  expect(model.calls[0].user).toBe('## Run input\nSite is down\n\n## Graph state\n{"City":"Zürich"}');
  expect(await csvOf(fleet, id)).toBe(
    "\uFEFFID,Input,City,urgent,reply,status,error\r\n" +
      "007,Site is down,Zürich,true,'=1+1,Completed,\r\n" +
      '008,"Two\nlines",Oslo,false,\'=1+1,Completed,\r\n',
  );
});

test("headers are matched to what the workflow reads, and a missing input is refused", async ({ fleet }) => {
  const reading = (value) => chain({ id: "only", type: "tool", tool: "echo", args: { value } });
  const { batches } = fleet.client;
  const file = fileOf('{"Text": "a\u2028b"}\n', undefined, "jsonl");

  const { batch_id: id } = await batches.upload(reading("{{ state.text }}"), file);
  await batches.wait(id);

  expect(await Array.fromAsync(batches.results(id))).toMatchObject([{ id: "1", output: "a\u2028b" }]);
  await expect(batches.upload(reading("{{ input }}"), file)).rejects.toThrow(/reads "input".*input_column/);
});

test("results come in input order while the batch runs, also for items sent as JSON", async ({ fleet, tools }) => {
  tools.script(({ args }) => ({ seen: args.input }));
  tools.hold("slow");
  const items = ["slow", "quick"].map((input) => ({ input, state: { n: -1 } }));
  const definition = chain(toolStep("only", { args: { step: "{{ input }}" } }));
  const { batch_id: id } = await fleet.client.batches.submit({ ...definition, items });

  await until(async () => (await fleet.client.batches.get(id)).counts.completed === 1);

  expect(await csvOf(fleet, id)).toBe(
    "\uFEFFinput,n,seen,status,error\r\nslow,-1,,Running,\r\nquick,-1,quick,Completed,\r\n",
  );
});

test("the same file under the same key is the same batch, of many pages", async ({ fleet }) => {
  const path = `${await publish(fleet)}&sample=1`;
  const body = `id,input\n${rowsFrom(1, 2500)}`;
  const post = (to, content) =>
    fleet.request("POST", to, { body: content, headers: { ...CSV, "idempotency-key": "k" } });

  const first = await post(path, body);

  expect(await post(path, body)).toMatchObject({ status: 200, body: first.body });
  expect(await post(path, `${body}0,more\n`)).toMatchObject({ status: 409 });
  expect(await post(`${path}&priority=2`, body)).toMatchObject({ status: 409 });
  const ids = (await csvOf(fleet, first.body.batch_id)).match(/^\d+/gm);
  expect(ids).toEqual(body.match(/^\d+/gm));
});

test("a bad row is answered while the client still sends, and nothing is stored", async ({ fleet }) => {
  const before = await stored(fleet);
  const upload = beginUpload(fleet, await publish(fleet));

  await upload.send(`id,input\n${rowsFrom(1, 5000)}${rowsFrom(4999, 2)}${rowsFrom(6000, 10)}`);

  expect(await upload.answer).toMatchObject({
    status: 400,
    error: {
      code: "InvalidRequest",
      message: expect.stringContaining('Line 5002: The id "4999" is also on line 5000'),
    },
  });
  expect(await stored(fleet)).toEqual(before);
});

test.for(["keep-alive", "close"])(
  "a client that sends all before it reads gets the refusal (%s)",
  async (connection, { fleet }) => {
    const upload = beginUpload(fleet, await publish(fleet), { ...CSV, connection });
    const finished = once(upload.request, "finish");

    upload.request.end(`id,input\n1,\n${"2,text\n".repeat(4_000_000)}`);

    await finished;
    expect(await upload.answer).toMatchObject({ status: 400, error: { message: expect.stringMatching(/^Line 2: /) } });
  },
);

test("an upload that stalls, breaks off or loses its API leaves nothing", async ({ fleet }) => {
  const folder = mkdtempSync(join(tmpdir(), "drover-spool-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const api = await fleet.startApi({ TMPDIR: folder, DROVER_UPLOAD_IDLE_SECONDS: "1" });
  const [path, before] = [await publish(fleet), await stored(fleet)];
  const content = `id,input\n${rowsFrom(1, 5000)}`;
  const form = { "content-type": "multipart/form-data; boundary=b" };
  const part = `--b\r\nContent-Disposition: form-data; name="items"; filename="a.csv"\r\n\r\n${content}`;

  for (const [headers, start] of [
    [CSV, content],
    [form, part],
  ] as const) {
    const [broken, stalled] = [beginUpload(api, path, headers), beginUpload(api, path, headers)];
    await Promise.all([broken.send(start), stalled.send(start)]);
    broken.request.destroy();
    expect(await stalled.answer).toMatchObject({ status: 408, error: { code: "UploadStalled" } });
  }
  expect(await api.request("POST", path, { body: part, headers: form })).toMatchObject({ status: 400 });
  await beginUpload(api, path).send(content);
  await api.kill("SIGKILL");

  expect(await stored(fleet)).toEqual(before);
  expect(readdirSync(folder)).toEqual([]);
  expect(api.printed()).not.toContain("A request failed");
});

test("a file that cannot be read to its end fails the call with its own error", async ({ fleet }) => {
  const before = await stored(fleet);
  async function* open() {
    yield Buffer.from(`id,input\n${rowsFrom(1, 500)}`);
    throw new Error("The disk is gone");
  }

  await expect(fleet.client.batches.upload(chain("only"), { format: "csv", open })).rejects.toThrow("The disk is gone");
  expect(await stored(fleet)).toEqual(before);
});

test("requests that are put together wrongly are refused with the fix", async ({ fleet }) => {
  const path = await publish(fleet);
  const refusalOf = async (to, type, api = fleet) => {
    const { status, body } = await api.request("POST", to, { body: '"input"', headers: { "content-type": type } });
    return `${status} ${body.error.message}`;
  };
  const small: any = await fleet.startApi({ DROVER_MAX_UPLOAD_BYTES: "5" });

  expect(await refusalOf("/v1/batches", "text/csv")).toMatch(/^400 .*\?workflow=NAME@RANGE/);
  expect(await refusalOf(`${path}&max_cost=1`, "text/csv")).toMatch(/^400 .*max_cost/);
  expect(await refusalOf(`${path}&max_cost_usd=`, "text/csv")).toMatch(/^400 .*max_cost_usd/);
  expect(await refusalOf(path, "application/json")).toMatch(/^400 .*"workflow" goes with a file/);
  expect(await refusalOf(path, "application/x-www-form-urlencoded")).toMatch(/^415 .*text\/csv/);
  expect(await refusalOf(path, "multipart/form-data")).toMatch(/^400 /);
  expect(await refusalOf(path, "text/csv", small)).toMatch(/^413 .*DROVER_MAX_UPLOAD_BYTES=5/);
});

test("failed rows are exported, corrected and sent back", async ({ fleet, tools }) => {
  tools.script(({ args: { input, state } }) => {
    if (input === "bad") throw new Error("Unreadable");
    return `${input} ${JSON.stringify(state)}`;
  });
  const { batches } = fleet.client;
  const request = {
    ...chain(toolStep("only", { args: { state: "{{ state }}" } })),
    exec_config: { initial_state: { n: 1 } },
  };
  const file = fileOf("Body,City,Team\ngood,Oslo,a\nbad,Rome,b\n", { input_column: "body" });
  const { batch_id: id } = await batches.upload(request, file);
  await batches.wait(id);

  await expect(batches.redrive(id, {}, fileOf("Body,City,Team\nx,y,z\n"))).rejects.toThrow(/Line 2: .*needs the id/);
  await expect(batches.redrive(id, {}, fileOf("id,Body,City\n2,x,y\n"))).rejects.toThrow(/lacks these columns: "Team"/);
  const body = (await csvOf(fleet, id, "Failed")).replace("bad", "mended");
  const redriven = await fleet.request("POST", `/v1/batches/${id}/redrive`, { body, headers: CSV });
  await batches.wait(id);

  expect(redriven).toMatchObject({ status: 200, body: { redriven: 1 } });
  expect((await Array.fromAsync(batches.results(id))).map(({ output }) => output)).toEqual([
    'good {"n":1,"City":"Oslo","Team":"a"}',
    'mended {"n":1,"City":"Rome","Team":"b"}',
  ]);
});
