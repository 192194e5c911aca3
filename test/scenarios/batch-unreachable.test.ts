import { once } from "node:events";
import { connect, createServer, type AddressInfo } from "node:net";
import { pipeline } from "node:stream";
import { setTimeout as sleep } from "node:timers/promises";
import { expect, onTestFinished } from "vitest";
import { numbered, submitBatch, testWithBatches } from "../support/batch-handle.ts";
import { agentStep, chain, retrying } from "../support/workflows.ts";

const test = testWithBatches({ workers: 0 });

/** Only a question to the limiter has this field. */
const ASKING_THE_LIMITER = /"maxLineMs"/;

/** A port that refuses connections until it is opened, and then leads to `targetUrl`. */
async function closedDoorTo(targetUrl: string) {
  const url = new URL(targetUrl);
  const targetPort = Number(url.port);
  const door = createServer((socket) => pipeline(socket, connect(targetPort, url.hostname), socket, () => {}));
  await once(door.listen(0, url.hostname), "listening");
  const { port } = door.address() as AddressInfo;
  // One open connection keeps the port from being given to anyone else meanwhile.
  const keeper = connect(port, url.hostname);
  await once(door, "connection");
  door.close();
  onTestFinished(() => {
    keeper.destroy();
    door.close();
  });
  url.port = String(port);
  return { url: url.href, open: () => once(door.listen(port, url.hostname), "listening") };
}

test("a server that refuses connections holds a batch, and costs it nothing", async ({ fleet, model }) => {
  const door = await closedDoorTo(model.url);
  await fleet.startWorker({ TEST_MODEL_URL: door.url });
  const batch = await submitBatch(fleet, chain(agentStep("ask", retrying(1))), numbered(50), {
    budget: { max_cost_usd: 1 },
  });

  expect(await batch.until(({ hold_reason }) => hold_reason)).toMatchObject({
    status: "Running",
    budget: { spent_cost_usd: 0 },
  });
  await door.open();

  expect(await batch.untilAtRest()).toMatchObject({ status: "Completed", counts: { completed: 50 } });
});

test("waiting for Redis is no part of a step's time", async ({ fleet, model }) => {
  const proxy = await fleet.proxyToRedis();
  await fleet.startWorker({ REDIS_URL: proxy.url });
  // So that the step's time is not spent on loading the model's client.
  await fleet.run(chain(agentStep("warm")));
  const question = proxy.holdRequest(ASKING_THE_LIMITER);
  const batch = await submitBatch(fleet, chain(agentStep("ask", { timeout_seconds: 2 })), numbered(1));

  await question.untilHeld();
  proxy.goDown();
  await sleep(2200);
  proxy.comeBack();

  expect(await batch.untilAtRest()).toMatchObject({ counts: { completed: 1 } });
  expect(model.callsFor("ask")).toHaveLength(1);
});

test("a Redis that refuses writes fails no step", async ({ fleet }) => {
  const proxy = await fleet.proxyToRedis();
  const worker = await fleet.startWorker({ REDIS_URL: proxy.url, DROVER_LEASE_SECONDS: "2" });
  const question = proxy.holdRequest(ASKING_THE_LIMITER);
  const batch = await submitBatch(fleet, chain(agentStep("ask")), numbered(1));
  const { release } = await question.untilHeld();

  await fleet.redis.config("SET", "min-replicas-to-write", "1");
  release();
  await worker.untilPrinted(/NOREPLICAS/);
  await fleet.redis.config("SET", "min-replicas-to-write", "0");

  expect(await batch.untilAtRest()).toMatchObject({ counts: { completed: 1 } });
});
