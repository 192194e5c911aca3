import { expect, test } from "vitest";
import { edgesOf, planOfSketch } from "../../../../test/support/plans.ts";

/** Makes every node a join that waits for a node with an edge to it, unless `waitFor` says more. */
function ranking(lines: string, waitFor: Record<string, string[]> = {}) {
  const edges = edgesOf(lines);
  const plan = planOfSketch({
    edges,
    joins: { ...Object.fromEntries(edges.map(({ from, to }) => [to, [from]])), ...waitFor },
  });
  return plan.joins.map(({ node }) => (node === undefined ? "end" : plan.nodes[node].id)).join(" ");
}

test.each([
  ["without loops, the order is topological", "s>c>b>a s>a", "c b a end"],
  ["a loop's entry comes last in it", "s>a>b>c>a c>z", "b c a z end"],
  ["the start is the entry of its loop", "b>c>a>b", "c a b end"],
  ["an inner loop is ranked in the same way", "s>a>b>c>d>b d>e>a", "c d b e a end"],
  ["loops in a row keep their order", "s>c>d>c d>a>b>a", "d c b a end"],
  ["an edge to itself moves nothing", "s>b>b>a", "b a end"],
  ["of several entries, the node with edges to the most comes last", "s>a>b>c>a s>b c>b", "a b c end"],
  ["on a tie, the one nearest the start does", "s>b>a>b s>t>a", "t a b end"],
  ["two edges to one entry count once", "s>a>b>c>a s>b c>a", "b c a end"],
])("%s", (_, lines, expected) => {
  expect(ranking(lines)).toBe(expected);
});

test("an implied edge counts as an edge", () => {
  expect(ranking("s>a s>b", { a: ["b"] })).toBe("b a end");
  expect(ranking("s>a s>b", { b: ["a"] })).toBe("a b end");
});
