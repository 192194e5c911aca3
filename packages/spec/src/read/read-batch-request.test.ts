import { expect, test } from "vitest";
import { DEFAULT_LIMITS } from "../limits.ts";
import { readBatchRequest } from "./read-batch-request.ts";

const read = (body, limits = {}) =>
  readBatchRequest({ workflow_ref: { name: "w" }, ...body }, { ...DEFAULT_LIMITS, ...limits });
const item = { input: "hi" };

test("an item's state is laid over the initial state, and a numeric id becomes text", () => {
  const { value } = read({
    exec_config: { initial_state: { a: 1, b: 1 } },
    items: [
      { id: 7, input: "x", state: { b: 2 } },
      { id: null, input: "y" },
    ],
  });
  expect(value.execConfig).toStrictEqual({});
  expect(value.items).toStrictEqual([
    { id: "7", input: "x", state: { a: 1, b: 2 } },
    { input: "y", state: { a: 1, b: 1 } },
  ]);
});

test.each([
  ["/items", "at least one item", { items: [] }],
  ["/items/0", "Expected an object", { items: ["hi"] }],
  ["/items/1/input", "blank", { items: [item, { input: "" }] }],
  ["/items/1/id", "already used at /items/0/id", { items: [1, "1"].map((id) => ({ ...item, id })) }],
  ["/items/0/id", "at most 512", { items: [{ ...item, id: "i".repeat(513) }] }],
  ["/items/0/id", "U+0000", { items: [{ ...item, id: "\0" }] }],
  ["/items/0/id", "loses digits", { items: [{ ...item, id: 2 ** 60 }] }],
  ["/sample", "at least 1", { items: [item], sample: 0 }],
])("refuses %s: %s", (path, words, body) => {
  expect(read(body).problems).toEqual([{ path, message: expect.stringContaining(words) }]);
});

test("limits are named with their values", () => {
  expect(read({ items: [item, item] }, { maxBatchItems: 1 }).problems).toEqual([
    { path: "/items", message: expect.stringContaining("DROVER_MAX_BATCH_ITEMS=1") },
  ]);
  const body = { exec_config: { initial_state: { a: 1 } }, items: [{ ...item, state: { b: 1 } }] };
  expect(read(body, { maxValueBytes: 10 }).problems).toEqual([
    { path: "/items/0/state", message: expect.stringContaining("DROVER_MAX_VALUE_BYTES=10") },
  ]);
});

test("a large batch is read whole, and a large wrong one reports 100 problems", () => {
  const items = Array.from({ length: 200_000 }, (_, id) => ({ id, input: "hi" }));
  expect(read({ items }).value.items.at(-1)).toEqual({ id: "199999", input: "hi", state: {} });
  expect(read({ items: items.map(({ id }) => ({ id })) }).problems).toHaveLength(100);
});
