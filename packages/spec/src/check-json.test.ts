import { expect, test } from "vitest";
import { checkJson } from "./check-json.ts";
import { DEFAULT_LIMITS } from "./limits.ts";

const nested = (depth) => JSON.parse("[".repeat(depth) + "]".repeat(depth));

test("nesting is allowed up to the limit and no further", () => {
  expect(checkJson(nested(64), DEFAULT_LIMITS)).toBeUndefined();
  const tooDeep = { path: `/state${"/0".repeat(64)}`, message: expect.stringContaining("DROVER_MAX_JSON_DEPTH=64") };
  expect(checkJson(nested(65), DEFAULT_LIMITS, "/state")).toEqual(tooDeep);
  expect(checkJson(nested(100_000), DEFAULT_LIMITS, "/state")).toEqual(tooDeep);
});

test("a cycle is too deep", () => {
  const cycle = {};
  cycle.self = cycle;
  expect(checkJson(cycle, DEFAULT_LIMITS).message).toContain("DROVER_MAX_JSON_DEPTH");
});

test.each([NaN, -Infinity, 1n, new Date(0), new Map(), () => 1])("%s is not JSON", (value) => {
  expect(checkJson({ first: [[]], "a/~b": [null, value] }, DEFAULT_LIMITS).path).toBe("/a~1~0b/1");
});
