import { expect, test } from "vitest";
import { readStatedLimits } from "./stated-limits.ts";

function read(headers: Record<string, string>) {
  return readStatedLimits(new Headers(Object.entries(headers).map(([name, text]) => [`x-ratelimit-${name}`, text])));
}

test("reads limits and what is left of them", () => {
  expect(
    read({ "limit-requests": "500", "remaining-requests": "0", "limit-tokens": "30000", "remaining-tokens": "29" }),
  ).toEqual({ rpm: 500, requestsLeft: 0, tpm: 30_000, tokensLeft: 29 });
});

test.each(["", "0", "-1", "1.5", "1e3", "many", "9".repeat(16)])("%j is no limit", (text) => {
  expect(read({ "limit-requests": text })).toEqual({});
});

test.each([
  ["20ms", 20],
  ["7.66s", 7660],
  ["6m0s", 360_000],
  ["1h2m3s", 3_723_000],
  ["0s", 0],
  ["12", 12_000],
  ["", undefined],
  ["soon", undefined],
  ["1800000000", undefined],
])("a reset of %j is %s ms", (text, ms) => {
  expect(read({ "reset-tokens": text }).tokensResetMs).toBe(ms);
});
