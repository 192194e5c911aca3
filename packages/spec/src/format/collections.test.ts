import { expect, test, vi } from "vitest";
import * as z from "zod";
import { dictionaryOf, listOf } from "./collections.ts";

const many = (entry) => Array.from({ length: 1000 }, () => entry);
const keyed = (entry) => Object.fromEntries(many(entry).entries());

test.each([
  ["list", listOf, many(1)],
  ["dictionary", dictionaryOf, keyed(1)],
  ["list of dictionaries", (entry) => listOf(dictionaryOf(entry)), many(keyed(1))],
])("a %s stops reading at the hundredth problem", (_, collectionOf, value) => {
  const isValid = vi.fn(() => false);

  expect(collectionOf(z.custom(isValid)).safeParse(value).error?.issues).toHaveLength(100);
  expect(isValid).toHaveBeenCalledTimes(100);
});
