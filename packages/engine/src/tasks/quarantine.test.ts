import { expect, test } from "vitest";
import { Quarantine } from "./quarantine.ts";

const work = async () => "ran";

test("each crash narrows the company, down to a last try alone", async () => {
  const quarantine = new Quarantine();
  const admitted = [0, 1, 2, 3, 4].map(async (crashes) => {
    const results = await Promise.all(Array.from({ length: 300 }, () => quarantine.admit(crashes, work)));
    return results.filter((result) => result === "ran").length;
  });
  expect(await Promise.all(admitted)).toEqual([300, 300, 256, 16, 1]);
});

test("a place is taken for as long as its work lasts, and freed even if that fails", async () => {
  const quarantine = new Quarantine();
  const occupant = quarantine.admit(4, async () => {
    throw new Error(`the next was told: ${await quarantine.admit(4, work)}`);
  });
  await expect(occupant).rejects.toThrow("the next was told: full");
  expect(await quarantine.admit(4, work)).toBe("ran");
});
