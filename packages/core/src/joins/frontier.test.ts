import * as fc from "fast-check";
import { expect, test } from "vitest";
import { anyGraphs, fanOut, nestedGraphs } from "../../../../test/support/graphs.ts";
import { edgesOf, planOfSketch, type Sketch } from "../../../../test/support/plans.ts";
import { byLuck, orders, play, type Move, type Order } from "../../../../test/support/play.ts";
import type { Plan } from "../index.ts";

const RUNS = { seed: 1, numRuns: 400 };

/** Each visit as `node(parents' nodes)`. `choices` lists, for a node, where each of its visits leads. */
function story(sketch: Sketch, choices: Record<string, string[]> = {}, order: Order = "oldest") {
  const plan = planOfSketch(sketch);
  const left = structuredClone(choices);
  const moves = [
    ...play(
      plan,
      ({ node }) => {
        const { id, edges } = plan.nodes[node];
        const chosen = left[id]?.shift()?.split(" ");
        return edges.flatMap(({ to }) => (chosen?.includes(plan.nodes[to!].id) === false ? [] : to!));
      },
      order,
    ),
  ];
  const names = new Map(moves.map(({ task }) => [task.id, plan.nodes[task.node].id]));
  const list = (ids: string[]) => ids.map((id) => names.get(id)).join();
  const { advance } = moves.at(-1)!;
  return {
    joins: moves.flatMap(({ task }) =>
      plan.nodes[task.node].join === undefined ? [] : `${names.get(task.id)}(${list(task.parents)})`,
    ),
    ending: advance.kind === "end" ? list(advance.leaves) : advance,
  };
}

test.each<[string, string, Sketch["joins"], Record<string, string[]>, string[], string]>([
  ["arrivals come in the order of wait_for", "a>b>j a>c>j", { j: ["c", "b"] }, {}, ["j(c,b)"], "j"],
  ["unlisted arrivals come last, by node", "a>d>j a>c>j a>b>j", { j: ["d"] }, {}, ["j(d,b,c)"], "j"],
  ["a long branch is waited for", "a>b>j a>c>d>e>j", { j: ["b", "e"] }, {}, ["j(b,e)"], "j"],
  ["a branch not taken is not waited for", "a>b>j a>c>j", { j: ["b", "c"] }, { a: ["c"] }, ["j(c)"], "j"],
  ["a branch that turns away is not", "a>b>j a>c>j c>d", { j: ["b", "c"] }, { c: ["d"] }, ["j(b)"], "d,j"],
  ["a join that no branch reaches is skipped", "a>b>j a>c", { j: ["b"] }, { a: ["c"] }, [], "c"],
  ["a listed node needs no edge", "a>b>j a>c>d", { j: ["d", "b"] }, {}, ["j(d,b)"], "d,j"],
  ["implied arrivals alone are dropped", "a>b>j a>c", { j: ["b", "c"] }, { a: ["c"] }, [], "c"],
  ["a node that is no join runs for each branch", "a>b>d a>c>d", {}, {}, [], "d,d"],
  ["a join outside a loop takes every pass", "a>b>a b>j", { j: ["b"] }, { b: ["a j", "j"] }, ["j(b,b)"], "j"],
  [
    "a diamond in a diamond in a loop joins once a pass",
    "a>b>c>i>o>a b>d>i a>e>o>z",
    { i: ["c", "d"], o: ["i", "e"] },
    { o: ["a", "z"] },
    ["i(c,d)", "o(i,e)", "i(c,d)", "o(i,e)"],
    "z",
  ],
])("%s", (_, lines, joins, choices, fired, ending) => {
  for (const order of ["oldest", "newest", 1, 2] as const) {
    expect(story({ edges: edgesOf(lines), joins }, choices, order)).toEqual({ joins: fired, ending });
  }
});

test("the loop guard allows max_iterations visits to a node and no more", () => {
  const loop = { edges: edgesOf("a>b>b>c"), maxVisits: 3 };
  expect(story(loop, { b: ["b", "b", "c"] }).ending).toBe("c");
  expect(story(loop, { b: ["b", "b", "b"] }).ending).toEqual({ kind: "loop_guard", node: 1 });
});

test("the widest join that the limits allow keeps the order of wait_for", () => {
  const sketch = fanOut(998);
  expect(story(sketch, {}, 7).joins).toEqual([`join(${sketch.joins!.join.join()})`]);
});

test("every run ends, and with the same tasks, parents and leaves in whatever order its tasks finish", () => {
  fc.assert(
    fc.property(anyGraphs, fc.nat(), fc.nat(), (sketch, luck, seed) => {
      const plan = planOfSketch(sketch);
      const [first, ...others] = (["oldest", "newest", seed, seed + 1] as const).map((order) => {
        const moves = [...play(plan, byLuck(plan, luck), order)];
        const { advance } = moves.at(-1)!;
        const tasks = moves.map(({ task }) => JSON.stringify(task)).toSorted();
        expect(new Set(moves.map(({ task }) => task.id)).size).toBe(moves.length);
        // The guard stops a run wherever its other branches happen to be.
        return advance.kind === "end" ? { ...advance, tasks: tasks.join("\n") } : { kind: advance.kind };
      });
      expect(first.kind).not.toBe("ready");
      for (const other of others) expect(other).toEqual(first);
    }),
    RUNS,
  );
});

test("among nested diamonds and loops, each visit to a fork is joined once, with all the branches it took", () => {
  fc.assert(
    fc.property(nestedGraphs, fc.nat(), orders, (sketch, luck, order) => {
      const plan = planOfSketch(sketch);
      const moves = [...play(plan, byLuck(plan, luck), order)];
      const visits = (id: string) => moves.filter(({ task }) => plan.nodes[task.node].id === id);
      for (const { id } of plan.nodes.filter((node) => node.id.startsWith("fork"))) {
        const joined = visits(id.replace("fork", "join")).map(({ task }) => task.parents.length);
        expect(joined).toEqual(visits(id).map(({ to }) => to.length));
      }
      expect(moves.at(-1)!.advance).toEqual({ kind: "end", leaves: visits("finish").map(({ task }) => task.id) });
      expect(visits("finish")).toHaveLength(1);
    }),
    RUNS,
  );
});

test("a join holds its arrivals exactly while a live task, or an earlier join that holds some, has a path to it", () => {
  fc.assert(
    fc.property(anyGraphs, fc.nat(), orders, (sketch, luck, order) => {
      const plan = planOfSketch(sketch);
      const broken = breachesOfTheRule(sketch, plan);
      for (const move of play(plan, byLuck(plan, luck), order)) expect(broken(move)).toEqual([]);
    }),
    RUNS,
  );
});

/** The rule word for word, with paths looked for in the graph as it was written. */
function breachesOfTheRule({ edges, joins = {} }: Sketch, plan: Plan) {
  const implied = Object.entries(joins).flatMap(([to, listed]) => listed.map((from) => ({ from, to })));
  const reached = plan.nodes.map(({ id }) => {
    const next = (node: string) => [...edges, ...implied].flatMap(({ from, to }) => (from === node ? to! : []));
    const found = new Set(next(id));
    for (const node of found) for (const to of next(node)) found.add(to);
    return found;
  });

  return ({ advance, frontier }: Move): string[] => {
    if (advance.kind !== "ready") return [];
    const fired = advance.tasks.filter(({ node }) => plan.nodes[node].join !== undefined);
    const holders = [...frontier.held.keys()].flatMap((rank) => plan.joins[rank].node ?? []);
    const isAwaited = (node: number, unborn: unknown[]) => {
      const { id, join } = plan.nodes[node];
      const live = [...frontier.live.values()].filter((task) => !unborn.includes(task)).map((task) => task.node);
      const earlier = holders.filter((holder) => plan.nodes[holder].join! < join!);
      return [...live, ...earlier].some((source) => reached[source].has(id));
    };
    return [
      ...holders.filter((node) => !isAwaited(node, [])).map((node) => `${node} is late`),
      ...fired.filter(({ node }, place) => isAwaited(node, fired.slice(place))).map(({ node }) => `${node} is early`),
    ];
  };
}
