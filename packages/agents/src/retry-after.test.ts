import { expect, test } from "vitest";
import { readRetryAfterMs } from "./retry-after.ts";

const NOW_MS = Date.parse("2027-01-01T00:00:00Z");

test.each<[Record<string, string>, number | undefined]>([
  [{}, undefined],
  [{ "retry-after": "0" }, 0],
  [{ "retry-after": "1.5" }, 1500],
  [{ "retry-after": "20", "retry-after-ms": "19500.2" }, 19_501],
  [{ "retry-after": "20", "retry-after-ms": "soon" }, 20_000],
  [{ "retry-after": "Fri, 01 Jan 2027 00:01:30 GMT" }, 90_000],
  [{ "retry-after": "Thu, 31 Dec 2026 00:00:00 GMT" }, 0],
  [{ "retry-after": "-5" }, undefined],
  [{ "retry-after": "99999999999999" }, 86_400_000],
])("%j asks for %s ms", (headers, expected) => {
  expect(readRetryAfterMs(new Headers(headers), undefined, NOW_MS)).toBe(expected);
});
