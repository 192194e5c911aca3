import { validate } from "uuid";
import { expect, test } from "vitest";
import { runIds } from "./run-ids.ts";

test("a batch's run ids are valid, distinct and in input order", () => {
  const ids = Array.from({ length: 2000 }, runIds());

  expect(ids.filter((id) => !validate(id))).toEqual([]);
  expect([...new Set(ids)].toSorted()).toEqual(ids);
});
