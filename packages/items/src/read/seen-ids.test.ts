import { expect, test } from "vitest";
import { SeenIds } from "./seen-ids.ts";

test("every id is still known, with its line, after the tables have grown", () => {
  const ids = new SeenIds();
  const lines = Array.from({ length: 100_000 }, (_, place) => place + 1);

  expect(lines.filter((line) => ids.add(`id ${line}`, line) !== undefined)).toEqual([]);
  expect(lines.filter((line) => ids.add(`id ${line}`, 1) !== line)).toEqual([]);
});
