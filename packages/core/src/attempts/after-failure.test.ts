import type { Backoff } from "@drover/spec";
import { expect, test } from "vitest";
import { planOf } from "../../../../test/support/plans.ts";
import { afterFailure, backoffMs, type Progress, type Recourse } from "../index.ts";

const DAY_MS = 86_400_000;

function next(step: object, recourse: Recourse, progress: Partial<Progress> = {}, jitter = 0) {
  const plan = planOf({ steps: [{ id: "main", ...step }, { id: "spare" }] });
  const failure = { code: "InternalError", summary: "It broke", recourse } as const;
  return afterFailure(plan.steps[0], { step: 0, attempt: 1, throttles: 0, ...progress }, failure, jitter);
}

const twice = { retry_policy: { max_attempts: 2, backoff_ms: 100 } };
const spare = { fallback_step_id: "spare" };
const GIVE_UP = { kind: "give_up" };
const FALL_BACK = { kind: "fall_back", progress: { step: 1, attempt: 1, throttles: 0 } };

function retry(attempt: number, maxAttempts: number, delayMs: number) {
  return { kind: "retry", progress: { step: 0, attempt, throttles: 0 }, maxAttempts, delayMs };
}

function throttle(throttles: number, delayMs: number) {
  return { kind: "throttle", progress: { step: 0, attempt: 1, throttles }, delayMs };
}

test.each<[string, object, Recourse, Partial<Progress>, object]>([
  ["without a policy, an ordinary failure is final", {}, { kind: "policy" }, {}, GIVE_UP],
  ["a policy retries it", twice, { kind: "policy" }, {}, retry(2, 2, 100)],
  ["max_attempts counts the first", twice, { kind: "policy" }, { attempt: 2 }, GIVE_UP],
  ["no policy retries a hopeless failure", twice, { kind: "none" }, {}, GIVE_UP],
  ["a transient failure needs no policy", {}, { kind: "transient" }, { attempt: 2 }, retry(3, 3, 1000)],
  ["a transient failure gets three attempts", {}, { kind: "transient" }, { attempt: 3 }, GIVE_UP],
  ["a policy can give it fewer", twice, { kind: "transient" }, { attempt: 2 }, GIVE_UP],
  ["the provider can lengthen a back-off", twice, { kind: "transient", retryAfterMs: 900.5 }, {}, retry(2, 2, 901)],
  ["the provider cannot shorten it", twice, { kind: "transient", retryAfterMs: 1 }, {}, retry(2, 2, 100)],
  ["a retry ends a row of 429s", twice, { kind: "transient" }, { throttles: 9 }, retry(2, 2, 100)],
  ["retries come before the fallback", { ...twice, ...spare }, { kind: "policy" }, {}, retry(2, 2, 100)],
  ["the fallback starts afresh", { ...twice, ...spare }, { kind: "policy" }, { attempt: 2, throttles: 3 }, FALL_BACK],
  ["a hopeless failure falls back at once", { ...twice, ...spare }, { kind: "none" }, {}, FALL_BACK],
  ["a 429 uses no attempt", {}, { kind: "throttled", retryAfterMs: 7000 }, {}, throttle(1, 7000)],
  ["a 429 that names no time backs off", {}, { kind: "throttled" }, { throttles: 2 }, throttle(3, 4000)],
  ["no pause is longer than a day", {}, { kind: "throttled", retryAfterMs: Infinity }, {}, throttle(1, DAY_MS)],
  ["the ninth 429 is waited out", {}, { kind: "throttled" }, { throttles: 8 }, throttle(9, 60_000)],
  ["the tenth is final under any policy", twice, { kind: "throttled" }, { throttles: 9 }, GIVE_UP],
])("%s", (_, step, recourse, progress, expected) => {
  expect(next(step, recourse, progress)).toEqual(expected);
});

test.each([
  [0, 125],
  [8000, 9000],
  [600_000, 615_000],
])("tasks that were all told to wait %i ms come back spread out", (retryAfterMs, delayMs) => {
  expect(next({}, { kind: "throttled", retryAfterMs }, {}, 0.5)).toMatchObject({ delayMs });
});

test("leave to act covers a step's retries, but neither another output nor its fallback", () => {
  const approval = { kind: "granted", seq: 1 } as const;
  const kept = (when: string, recourse: Recourse) => {
    const decided = next({ ...twice, ...spare, hitl: { approval_key: "key", when } }, recourse, { approval });
    return "progress" in decided && decided.progress.approval;
  };
  expect(kept("before", { kind: "policy" })).toEqual(approval);
  expect(kept("before", { kind: "throttled" })).toEqual(approval);
  expect(kept("before", { kind: "none" })).toBeUndefined();
  expect(kept("after", { kind: "policy" })).toBeUndefined();
});

test.each<[Backoff, number[]]>([
  [{ kind: "constant", delay_ms: 70, jitter_ms: 0 }, [70, 70, 70, 70]],
  [{ kind: "linear", base_ms: 100, increment_ms: 30, max_ms: 500, jitter_ms: 0 }, [100, 130, 160, 500]],
  [{ kind: "exponential", base_ms: 101, multiplier: 1.5, max_ms: 500, jitter_ms: 0 }, [101, 151, 227, 500]],
  [{ kind: "exponential", base_ms: 100, multiplier: 1e300, max_ms: 500, jitter_ms: 11 }, [105, 505, 505, 505]],
  [{ kind: "exponential", base_ms: 0, multiplier: 1e300, max_ms: 500, jitter_ms: 0 }, [0, 0, 0, 0]],
])("%j waits %j after attempts 1, 2, 3 and 49", (backoff, waits) => {
  expect([1, 2, 3, 49].map((failed) => backoffMs(backoff, failed, 0.5))).toEqual(waits);
});
