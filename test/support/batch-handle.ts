import { join } from "node:path";
import type { BatchResponse, BatchResult } from "@drover/spec";
import { expect } from "vitest";
import { testWithFleet, type Fleet, type FleetOptions } from "./fleet.ts";
import type { ScriptedCall } from "./scripted-model.ts";
import { until } from "./until.ts";

export type BatchHandle = Awaited<ReturnType<typeof submitBatch>>;

/** A `test` whose fleet knows the models in metered.config.mjs. */
export function testWithBatches({ env, ...options }: FleetOptions) {
  return testWithFleet({ ...options, env: { DROVER_CONFIG: join(import.meta.dirname, "metered.config.mjs"), ...env } });
}

/** Items whose ids and inputs are "0", "1" and so on, after `prefix`. */
export function numbered(length: number, prefix = "") {
  return Array.from({ length }, (_, index) => ({ id: `${prefix}${index}`, input: `${prefix}${index}` }));
}

/** The item's input, out of a first step's call. */
export function inputOf({ user }: ScriptedCall): string {
  return user.replace("## Run input\n", "");
}

/** Something for a script to wait on until the test opens it. */
export function latch() {
  const { promise: opened, resolve: open } = Promise.withResolvers<void>();
  return { opened, open };
}

/** Counts the calls that are in progress at one time. */
export function gauge() {
  const reading = {
    now: 0,
    peak: 0,
    async during<Result>(work: () => Promise<Result>): Promise<Result> {
      reading.peak = Math.max(reading.peak, ++reading.now);
      return work().finally(() => reading.now--);
    },
  };
  return reading;
}

/** The keys that Redis holds for runs: their jobs and their frontiers. */
export function keysOfRuns({ redis }: Fleet): Promise<string[]> {
  return Promise.all([redis.keys("*:tasks:*/*"), redis.keys("*:run:*")]).then((keys) => keys.flat());
}

export async function submitBatch(fleet: Fleet, definition: object, items: object[], options: object = {}) {
  const submitted = await fleet.request("POST", "/v1/batches", { body: { ...definition, items, ...options } });
  expect(submitted).toMatchObject({ status: 201 });
  const id: string = submitted.body.batch_id;

  const request = (method: string, path: string, body?: object) =>
    fleet.request(method, `/v1/batches/${id}${path}`, { body });
  async function ok(method: string, path: string, body?: object) {
    const answer = await request(method, path, body);
    expect(answer).toMatchObject({ status: 200 });
    return answer.body;
  }
  const get = (): Promise<BatchResponse> => ok("GET", "");
  const untilIt = (holds: (batch: BatchResponse) => unknown) =>
    until(() => get().then((batch) => Boolean(holds(batch)) && batch));

  return {
    id,
    request,
    get,
    until: untilIt,
    /** Until it has ended, or is paused with nothing under way. */
    untilAtRest: () => untilIt(({ status, counts }) => status !== "Running" && counts.running === 0),
    results: async (): Promise<BatchResult[]> =>
      (await ok("GET", "/results"))
        .trimEnd()
        .split("\n")
        .map((line: string) => JSON.parse(line)),
    failures: async () => (await ok("GET", "/failures")).failures,
    pause: () => ok("POST", "/pause"),
    resume: (body?: object) => ok("POST", "/resume", body),
    cancel: () => ok("POST", "/cancel"),
    redrive: (body?: object) => ok("POST", "/redrive", body),
  };
}
