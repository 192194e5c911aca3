import { expect, test } from "vitest";
import { standbySteps } from "./standby.ts";

const step = (id, order, fallback_step_id, standby) => ({ id, order, fallback_step_id, standby });

test.each([
  ["a chain of later fallbacks", [step("a", 1, "b"), step("b", 2, "c"), step("c", 3), step("d", 4)], ["b", "c"]],
  ["an earlier fallback", [step("a", 1), step("b", 2, "a")], []],
  ["order, not position", [step("a", 2), step("b", 1, "a")], ["a"]],
  ["position on a tie", [step("a", 1, "b"), step("b", 1)], ["b"]],
  ["an explicit standby", [step("a", 1, "b", true), step("b", 2, undefined, false)], ["a"]],
])("%s", (_, steps, expected) => {
  expect([...standbySteps({ steps })]).toEqual(expected);
});
