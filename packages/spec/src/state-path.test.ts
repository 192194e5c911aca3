import { expect, test } from "vitest";
import { parsePath, PathSyntaxError } from "./state-path.ts";

test.each([
  ["", []],
  ["$", []],
  ["*", []],
  ["a.b[0].c", ["a", "b", 0, "c"]],
  ["$.a", ["a"]],
  ["$[1][2]", [1, 2]],
  ["[0].due date", [0, "due date"]],
  ["$id.0", ["$id", "0"]],
])("parses %j", (text, segments) => {
  expect(parsePath(text)).toEqual(segments);
});

test.each([
  ".a",
  "a.",
  "a..b",
  "$.",
  "a[]",
  "a[-1]",
  "a[x]",
  "a[0",
  "a[0]b",
  "__proto__",
  "a.constructor",
  "prototype",
])("refuses %j", (text) => {
  expect(() => parsePath(text)).toThrow(PathSyntaxError);
});
