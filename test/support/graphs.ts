import * as fc from "fast-check";
import { edgesOf, type Sketch } from "./plans.ts";

/** Whether an edge with this test is true is left to `play`. */
const MAYBE = { when: "state.luck" };

/** Any graph at all: cycles with several entries, edges to self, and joins that list too few nodes or too many. */
export const tangledGraphs: fc.Arbitrary<Sketch> = fc.integer({ min: 2, max: 9 }).chain((size) => {
  const place = fc.nat(size - 1);
  const name = (at: number) => `n${at}`;
  return fc
    .record({
      // An edge to each node from an earlier one, because the reader refuses a node that cannot be reached.
      tree: fc.array(fc.tuple(place, fc.nat(3)), { minLength: size - 1, maxLength: size - 1 }),
      others: fc.array(fc.tuple(place, place, fc.nat(9)), { maxLength: size + 3 }),
      joins: fc.array(fc.tuple(place, fc.uniqueArray(place, { minLength: 1, maxLength: 3 })), { maxLength: size + 2 }),
      maxVisits: fc.constantFrom(12, 12, 12, 1, 3),
    })
    .map(({ tree, others, joins, maxVisits }) => ({
      edges: [
        ...tree.map(([from, odds], at) => ({ from: name(from % (at + 1)), to: name(at + 1), ...(odds > 2 && MAYBE) })),
        // Most edges that lead back are conditional, so that most runs leave their loops.
        ...others.map(([from, to, odds]) => {
          return { from: name(from), to: name(to), ...(odds < (to > from ? 4 : 9) && MAYBE) };
        }),
      ],
      joins: Object.fromEntries(joins.map(([join, listed]) => [name(join), listed.map(name)])),
      maxVisits,
    }));
});

type Block =
  | { kind: "step" }
  | { kind: "sequence"; parts: Block[] }
  | { kind: "diamond"; branches: Block[]; conditional: boolean }
  | { kind: "loop"; body: Block; headIsJoin: boolean };

function blocks(depth: number): fc.Arbitrary<Block> {
  const step = fc.constant<Block>({ kind: "step" });
  if (depth === 0) return step;
  const inner = blocks(depth - 1);
  const several = (maxLength: number) => fc.array(inner, { minLength: 2, maxLength });
  const diamond = fc.record({ kind: fc.constant("diamond"), branches: several(3), conditional: fc.boolean() });
  const loop = fc.record({ kind: fc.constant("loop"), body: inner, headIsJoin: fc.boolean() });
  return fc.oneof(step, fc.record({ kind: fc.constant("sequence"), parts: several(2) }), diamond, diamond, loop, loop);
}

/** Diamonds, loops and sequences inside one another. The branches that leave `forkN` meet at `joinN`. */
export const nestedGraphs: fc.Arbitrary<Sketch> = blocks(4).map((root) => {
  const edges: Sketch["edges"] = [];
  const joins: Record<string, string[]> = {};
  let count = 0;

  /** Lays a block out behind the edge `way`, and gives the edge that leaves it. */
  function lay(block: Block, way: Sketch["edges"][number]): Sketch["edges"][number] {
    const serial = count++;
    const enter = (to: string) => {
      edges.push({ ...way, to });
      return to;
    };
    switch (block.kind) {
      case "step":
        return { from: enter(`step${serial}`) };
      case "sequence":
        return block.parts.reduce((last, part) => lay(part, last), way);
      case "diamond": {
        const [from, to] = [enter(`fork${serial}`), `join${serial}`];
        const test = (place: number) => block.conditional && (place === 0 ? { otherwise: true } : MAYBE);
        const ends = block.branches.map((branch, place) => lay(branch, { from, ...test(place) }));
        edges.push(...ends.map((end) => ({ ...end, to })));
        joins[to] = ends.map((end) => end.from);
        return { from: to };
      }
      case "loop": {
        const [head, tail] = [enter(`head${serial}`), `tail${serial}`];
        edges.push({ ...lay(block.body, { from: head }), to: tail }, { from: tail, to: head, ...MAYBE });
        if (block.headIsJoin) joins[head] = [way.from];
        return { from: tail, otherwise: true };
      }
    }
  }

  const last = lay(root, { from: "start" });
  // They were laid in an order that would do as a ranking.
  const outerFirst = Object.fromEntries(Object.entries(joins).toReversed());
  return { edges: [...edges, { ...last, to: "finish" }], joins: outerFirst, maxVisits: 1000 };
});

export const anyGraphs = fc.oneof(tangledGraphs, tangledGraphs, nestedGraphs);

/** `width` branches from `fork` to `join`, which lists them last first. */
export function fanOut(width: number): Sketch {
  const branches = Array.from({ length: width }, (_, place) => `branch${place}`);
  const edges = edgesOf(branches.map((branch) => `fork>${branch}>join`).join(" "));
  return { edges, joins: { join: branches.toReversed() } };
}
