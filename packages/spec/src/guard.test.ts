import { expect, test } from "vitest";
import { isGuard } from "./guard.ts";

test.each(["billing", "R&D", "Done!", "yes/no", "a|b", "this or that", "<none>", ">100", "a->b", "=)", "!!!"])(
  "%j is a label",
  (text) => {
    expect(isGuard(text)).toBe(false);
  },
);

test.each(["score > 0.5", "n<3", "n >= 3", "kind == 'a'", "a !== b", "a && b", "a||b", "!approved", "f(x) < 1", "n >"])(
  "%j is a guard",
  (text) => {
    expect(isGuard(text)).toBe(true);
  },
);
