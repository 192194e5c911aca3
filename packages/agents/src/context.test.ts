import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { buildContext, type ContextSources, stubReply } from "./index.ts";

const policy = { include_prior_steps: "all", include_run_input: true, max_prior_step_chars: 4096 } as const;
const withoutInput = { ...policy, include_run_input: false };

function build(sources: Partial<ContextSources>, note = vi.fn()) {
  return buildContext({ policy, input: "hi", prior: { texts: [], omitted: 0 }, ...sources }, note);
}

function priorSteps(texts: string[], maxChars: number, omitted = 0) {
  const note = vi.fn();
  const context = build(
    { policy: { ...withoutInput, max_prior_step_chars: maxChars }, prior: { texts, omitted } },
    note,
  );
  return { block: context.replace("## Prior steps\n", ""), notes: note.mock.calls };
}

test("sections come in order, and the state's keys are sorted at every level", () => {
  const state = { b: [{ z: 1, y: null }], a: "x", 10: 1, 9: 2 };
  expect(build({ prior: { texts: ["one", "two\n"], omitted: 0 }, state })).toBe(
    "## Run input\nhi\n\n## Prior steps\nStep 1: one\nStep 2: two\n\n" +
      '## Graph state\n{"10":1,"9":2,"a":"x","b":[{"y":null,"z":1}]}',
  );
});

test.each<[Partial<ContextSources>, string]>([
  [{ state: {} }, "## Run input\nhi"],
  [{ policy: withoutInput }, "hi"],
  [{ policy: withoutInput, prompt: "Sum up" }, "## Run input\nSum up"],
  [{ prompt: "" }, ""],
  [{ policy: { ...policy, include_prior_steps: "none" }, prior: { texts: ["one"], omitted: 0 } }, "## Run input\nhi"],
])("%j gives %j", (sources, expected) => {
  expect(build(sources)).toBe(expected);
});

test.each([
  [["abcdef", "new"], 27, 0, "Step 1: abcdef\nStep 2: new", undefined],
  [["abcdef", "new"], 24, 0, "Step 1: abc…\nStep 2: new", { outputs_dropped: 0, outputs_cut: 1 }],
  [["abcdef", "new"], 21, 0, "…\nStep 2: new", { outputs_dropped: 1, outputs_cut: 0 }],
  [["new"], 100, 9, "…\nStep 10: new", { outputs_dropped: 9, outputs_cut: 0 }],
  [["😀😀😀"], 12, 0, "Step 1: 😀😀😀", undefined],
  [["😀😀😀"], 11, 0, "Step 1: 😀😀…", { outputs_dropped: 0, outputs_cut: 1 }],
  [["a🇳🇿🇳🇿"], 13, 0, "Step 1: a🇳🇿…", { outputs_dropped: 0, outputs_cut: 1 }],
])("%j within %i characters", (texts, maxChars, omitted, block, fields) => {
  const notes = fields ? [["ContextTruncated", { max_prior_step_chars: maxChars, ...fields }]] : [];
  expect(priorSteps(texts, maxChars, omitted)).toEqual({ block, notes });
});

test("the block keeps to its budget, stays well formed, and says so exactly when it loses text", () => {
  const outputs = fc.array(fc.string({ unit: "grapheme", maxLength: 12 }), { minLength: 1, maxLength: 12 });
  fc.assert(
    fc.property(outputs, fc.nat(200), (texts, maxChars) => {
      const { block, notes } = priorSteps(texts, maxChars);
      const whole = texts.map((text, index) => `Step ${index + 1}: ${text}\n`).join("");
      expect(Array.from(block).length).toBeLessThanOrEqual(maxChars + "…".length);
      expect(block.isWellFormed()).toBe(true);
      expect(notes).toHaveLength(Array.from(whole).length > maxChars ? 1 : 0);
      expect(block === whole.trimEnd()).toBe(notes.length === 0);
    }),
    { seed: 1, numRuns: 500 },
  );
});

test("the stub echoes its context", () => {
  expect(stubReply({ agent: { role: "author" }, context: build({}), stepId: "s1", priorSteps: 0 })).toBe(
    "[author] processed: ## Run input\nhi (step: s1, prior_steps: 0)",
  );
});
