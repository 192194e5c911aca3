import { expect, test, vi } from "vitest";
import { Halt } from "./halt.ts";

test("work that is not halted gives its result or its error", async () => {
  const halt = new Halt();
  expect(await halt.race(async () => "done")).toBe("done");
  await expect(halt.race(() => Promise.reject(new Error("broke")))).rejects.toThrow("broke");
  expect(halt.signal.aborted).toBe(false);
});

test("a halt does not wait for work that ignores it, and the first cause stands", async () => {
  const halt = new Halt();
  const raced = halt.race(() => new Promise(() => {}));
  halt.halt("step_timeout");
  halt.halt("shutdown");
  expect(await raced).toEqual({ kind: "halted", cause: "step_timeout" });
  expect(halt.signal.reason.name).toBe("TimeoutError");
});

test("the cause wins over the error that the aborted call throws", async () => {
  const halt = new Halt();
  const { signal } = halt;
  const raced = halt.race(
    () => new Promise((_, reject) => signal.addEventListener("abort", () => reject(signal.reason))),
  );
  halt.halt("run_over");
  expect(await raced).toEqual({ kind: "halted", cause: "run_over" });
  expect(signal.reason).toMatchObject({ name: "AbortError", message: "The run has ended" });
});

test("no work is begun after a halt", async () => {
  const halt = new Halt();
  const work = vi.fn();
  halt.halt("shutdown");
  expect(await halt.race(work)).toEqual({ kind: "halted", cause: "shutdown" });
  expect(work).not.toHaveBeenCalled();
});
