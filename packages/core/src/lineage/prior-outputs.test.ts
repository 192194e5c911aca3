import { buildContext } from "@drover/agents";
import type { Json } from "@drover/spec";
import * as fc from "fast-check";
import { expect, test, vi } from "vitest";
import { planOf } from "../../../../test/support/plans.ts";
import { rowOf } from "../../../../test/support/play.ts";
import { extend, inherit, priorOutputs, textOf, type Finished } from "../index.ts";

const plan = planOf({ steps: [{ id: "only" }] });

interface Result {
  output: Json;
  as: Finished["decision"]["as"];
}

function load(results: Result[], include: "all" | "last" | "none", maxChars: number) {
  let inheritance = inherit(plan, []);
  for (const [depth, { output, as }] of results.entries()) {
    const row = rowOf(plan, { task: { id: String(depth), node: 0, depth, parents: [] }, to: [] });
    const outputBytes = Buffer.byteLength(JSON.stringify(output));
    inheritance = extend(plan, inheritance, { ...row, outputBytes, decision: { kind: "proceed", as, to: [] } }).after;
  }
  const policy = { include_prior_steps: include, include_run_input: true, max_prior_step_chars: maxChars };
  const variable = priorOutputs(inheritance, policy);
  return {
    policy,
    refs: variable.refs,
    prior: variable.read((ref) => (typeof ref === "string" ? null : results[Number(ref.taskId)].output)),
  };
}

// Control characters and lone surrogates take the most room in JSON, and so are the easiest to overestimate.
const text = fc.oneof(
  fc.string({ unit: fc.constantFrom("\0", "\ud800"), maxLength: 60, size: "max" }),
  fc.string({ unit: fc.constantFrom("a", "\n", "😀", "é"), maxLength: 12 }),
);
const result = fc.record({
  output: fc.oneof(text, text, fc.array(text, { maxLength: 2 }), fc.constantFrom(1, null)),
  as: fc.constantFrom("completed", "completed", "completed", "skipped", "failed"),
});

test("the context is the same as if every earlier output had been loaded", () => {
  const includes = fc.constantFrom("all", "all", "all", "last", "none");
  fc.assert(
    fc.property(
      fc.array(result, { maxLength: 14, size: "max" }),
      includes,
      fc.nat(200),
      (results, include, maxChars) => {
        const { policy, prior } = load(results, include, maxChars);
        const all = results.filter(({ as }) => as === "completed").map(({ output }) => textOf(output));
        const [sparing, whole] = [prior, { texts: include === "last" ? all.slice(-1) : all, omitted: 0 }].map(
          (given) => {
            const note = vi.fn();
            return { context: buildContext({ policy, input: "hi", prior: given }, note), notes: note.mock.calls };
          },
        );
        expect(sparing).toEqual(whole);
      },
    ),
    { seed: 1, numRuns: 1000 },
  );
});

test("outputs that cannot fit are not loaded", () => {
  const results = Array.from({ length: 50 }, () => ({ output: "x".repeat(30_000), as: "completed" as const }));
  expect(load(results, "all", 4096)).toMatchObject({ refs: [{ taskId: "49" }], prior: { omitted: 49 } });
  expect(load(results, "none", 4096).refs).toEqual([]);
});
