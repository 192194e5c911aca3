import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { startScriptedModel } from "../support/scripted-model.ts";
import { createSandbox, type Sandbox } from "./sandbox.ts";

let box: Sandbox;
beforeEach(() => {
  box = createSandbox();
  return box.remove;
});

async function scriptedModel() {
  const model = await startScriptedModel();
  onTestFinished(() => model.close());
  return { model, env: { OPENAI_BASE_URL: model.url, OPENAI_API_KEY: "key" } };
}

test("the example calls no provider, Ctrl-C leaves nothing, and a second start finds the data", async () => {
  const { model, env } = await scriptedModel();
  const readKey = () => readFileSync(join(box.dataDir, "api-key"), "utf8");
  const first = await box.startDev(["--example"], env);
  const [, runId] = await first.untilPrinted(/scripted[^]*\$89\.81[^]*Run (\S+): Completed/);
  const key = readKey();
  expect(box.liveServers()).toEqual(["postgres", "valkey"]);

  expect(await first.kill("SIGINT")).toMatchObject({ code: 0, stderr: "" });
  expect(box.liveServers()).toEqual([]);
  expect(model.calls).toEqual([]);

  const second = await box.startDev();
  await second.untilPrinted(/the stub stands in/);
  const traced = JSON.parse((await box.drover(["trace", runId, "--json"])).stdout);
  expect(traced.steps.map((step) => step.node_id).toSorted()).toEqual([
    "billing",
    "classify",
    "policy",
    "reply",
    "urgency",
  ]);
  expect(readKey()).toBe(key);
});

test("after kill -9, the next start finishes the run that was in flight", async () => {
  const { model, env: provider } = await scriptedModel();
  const env = { ...provider, DROVER_DEFAULT_MODEL: "openai/m", DROVER_LEASE_SECONDS: "1", DROVER_SWEEP_SECONDS: "0.2" };
  box.write("ask.json", { name: "ask", steps: [{ agent_id: "a" }], agents: [{ id: "a", instructions: "Answer." }] });
  model.script(() => (model.calls.length === 1 ? { stall: "headers" } : "recovered"));
  const doomed = await box.startDev([], env);
  const waiting = box.start(["run", "ask.json", "--input", "x"]);
  await expect.poll(() => model.calls).toHaveLength(1);

  await doomed.kill("SIGKILL");
  expect(existsSync(join(box.dataDir, "dev.json"))).toBe(true);
  expect(await box.drover(["trace", "1"])).toMatchObject({ stderr: expect.stringContaining("No API was found") });
  await box.startDev([], { ...env, DROVER_PORT: new URL(doomed.url).port });

  expect(await waiting.ended).toMatchObject({ code: 0, stdout: "recovered\n" });
});

test("Ctrl-C during the first start leaves nothing, and runs then take turns on the same data", async () => {
  const dev = box.start(["dev"]);
  await expect.poll(box.liveServers, { interval: 5 }).not.toEqual([]);
  expect(await dev.kill("SIGINT")).toMatchObject({ code: 0 });
  expect(box.liveServers()).toEqual([]);

  await box.drover(["init"]);
  const runs = await Promise.all([1, 2].map(() => box.drover(["run", "workflow.yaml", "--input", "A-1042"])));

  const completed = { code: 0, stdout: expect.stringContaining("Order A-1042 is shipped") };
  expect(runs).toMatchObject([completed, completed]);
  expect(box.liveServers()).toEqual([]);
});

test("a port in use is named, and nothing is left behind", async () => {
  const { model } = await scriptedModel();
  const { port } = new URL(model.url);

  const { code, stderr } = await box.drover(["dev"], { DROVER_PORT: port });

  expect([code, stderr]).toEqual([1, expect.stringMatching(`Port ${port} is in use.*DROVER_PORT`)]);
  expect(box.liveServers()).toEqual([]);
});
