import type { Json, JsonObject } from "@drover/spec";
import { expect, test } from "vitest";
import type { Path } from "./index.ts";
import { readPath, selectFrom, writePath } from "./values.ts";

test.each<[JsonObject, Path, JsonObject]>([
  [{}, ["a", "b"], { a: { b: "new" } }],
  [{ a: { b: 1, c: 2 }, d: 3 }, ["a", "b"], { a: { b: "new", c: 2 }, d: 3 }],
  [{ a: [1, 2] }, ["a", 0], { a: ["new", 2] }],
  [{}, ["a", 2, "b"], { a: [null, null, { b: "new" }] }],
  [{ a: "text" }, ["a", "b"], { a: { b: "new" } }],
  [{ a: { b: 1 } }, ["a", 0], { a: ["new"] }],
  [{ a: [1] }, ["a", "length"], { a: { length: "new" } }],
  [{}, ["toString", "b"], { toString: { b: "new" } }],
])("writing into %j at %j gives %j", (root, path, expected) => {
  writePath(root, path, "new");
  expect(root).toEqual(expected);
  expect(readPath(root, path)).toBe("new");
});

test("__proto__ is a key like any other", () => {
  const root = {};
  expect(readPath(root, ["__proto__"])).toBeUndefined();
  writePath(root, ["__proto__", "polluted"], true);
  expect(JSON.stringify(root)).toBe('{"__proto__":{"polluted":true}}');
  expect(readPath(root, ["__proto__", "polluted"])).toBe(true);
  expect("polluted" in root).toBe(false);
});

test.each<[Json, Path]>([
  [[1], ["length"]],
  ["text", [0]],
  [{}, ["constructor"]],
  [{ a: null }, ["a", "b"]],
  [[1], [1]],
])("%j has nothing at %j", (root, path) => {
  expect(readPath(root, path)).toBeUndefined();
});

test.each<[Json, Path, Json | undefined]>([
  [{ a: [5] }, ["a", 0], 5],
  [{ a: 1 }, ["b"], undefined],
  ['{"a": null}', ["a"], null],
  [' ```JSON\n{"a": 1}\n``` ', ["a"], 1],
  ['{"a": 1}', [], '{"a": 1}'],
  ['{"a": 1}', ["b"], undefined],
  ["plain words", ["a"], "plain words"],
  ["42", ["a"], "42"],
])("from the output %j, %j selects %j", (output, path, selected) => {
  expect(selectFrom(output, path)).toEqual(selected);
});
