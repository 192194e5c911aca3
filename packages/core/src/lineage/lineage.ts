import type { Attempt } from "../attempts/attempt.ts";
import { at, lookUp, type Path, type Plan } from "../plan/plan.ts";
import { prepend, type Finished, type History } from "./history.ts";

/** A finished task with all that came before it. Immutable, and shared by its descendants. */
export interface Lineage extends Finished {
  /** What the task was given. */
  before: Inheritance;
  /** What it hands on. */
  after: Inheritance;
}

export interface Inheritance {
  parents: readonly Lineage[];
  /** Every ancestor, once, newest first. */
  history: History | undefined;
  /** How many of them have an output. */
  outputCount: number;
  /** The changes to the state that no later one has replaced, oldest first. */
  writes: readonly Write[];
}

/** The state is a view of the outputs: this puts the part `select` of one at `path`. So no row holds a copy of it. */
export interface Write {
  path: Path;
  source: Finished;
  select: Path;
}

const NOTHING: Inheritance = { parents: [], history: undefined, outputCount: 0, writes: [] };

/** What a task with these parents is given. At a join each ancestor counts once, branch after branch. */
export function inherit(plan: Plan, parents: readonly Lineage[]): Inheritance {
  const [first, ...others] = parents;
  if (!first) return NOTHING;
  let inheritance = first.after;
  for (const ancestor of ancestorsBeyond(first, others)) inheritance = append(plan, inheritance, ancestor);
  return { ...inheritance, parents };
}

export function extend(plan: Plan, before: Inheritance, row: Finished): Lineage {
  const { task, seq, step, error, outputBytes, decision } = row;
  const finished = { task, seq, step, error, outputBytes, decision };
  return { ...finished, before, after: append(plan, before, finished) };
}

/** Adds the lineage of each row to `known`. Every parent must be there already, or among the rows. */
export function traceLineages(plan: Plan, rows: readonly Finished[], known: Map<string, Lineage>): void {
  for (const row of rows.toSorted((a, b) => a.task.depth - b.task.depth)) {
    const parents = row.task.parents.map((id) => lookUp(known, id));
    known.set(row.task.id, extend(plan, inherit(plan, parents), row));
  }
}

export function isFinished<Row extends Pick<Attempt, "decision">>(row: Row): row is Row & Pick<Finished, "decision"> {
  return row.decision.kind === "proceed";
}

function append(plan: Plan, inheritance: Inheritance, finished: Finished): Inheritance {
  const completed = finished.decision.as === "completed";
  let { writes } = inheritance;
  for (const write of completed ? writesOf(plan, finished) : []) {
    const survives = ({ path }: Write) => write.path.some((segment, position) => segment !== path[position]);
    writes = [...writes.filter(survives), write];
  }
  return {
    parents: inheritance.parents,
    history: prepend(finished, inheritance),
    outputCount: inheritance.outputCount + Number(completed),
    writes,
  };
}

/** A fallback's output counts as that of the step it stood in for, and goes to its own `save_as` as well. */
function writesOf(plan: Plan, source: Finished): Write[] {
  const node = at(plan.nodes, source.task.node);
  const writes = node.outputs.map(([key, select]): Write => ({ path: [key], source, select }));
  for (const step of source.step === node.step ? [node.step] : [node.step, source.step]) {
    const path = at(plan.steps, step).saveAs;
    if (path) writes.push({ path, source, select: [] });
  }
  return writes;
}

/** `others` and their ancestors, parents before children, without those that `first` already descends from. */
function ancestorsBeyond(first: Lineage, others: readonly Lineage[]): Lineage[] {
  if (others.length === 0) return [];
  const leadsToFirst = ancestryTest(first);
  const seen = new Set<string>();
  const ordered: Lineage[] = [];
  const stack: { lineage?: Lineage; unvisited: Lineage[] }[] = [{ unvisited: others.toReversed() }];
  for (let top = stack.at(-1); top; top = stack.at(-1)) {
    const next = top.unvisited.pop();
    if (!next) {
      if (top.lineage) ordered.push(top.lineage);
      stack.pop();
    } else if (!seen.has(next.task.id) && !leadsToFirst(next)) {
      seen.add(next.task.id);
      stack.push({ lineage: next, unvisited: next.before.parents.toReversed() });
    }
  }
  return ordered;
}

/** Climbs from `descendant` only as far as it is asked, so a join late in a long loop does not walk the whole run. */
function ancestryTest(descendant: Lineage): (candidate: Lineage) => boolean {
  const found = new Set([descendant.task.id]);
  const byDepth = new Map([[descendant.task.depth, [descendant]]]);
  let depth = descendant.task.depth;
  return (candidate) => {
    for (; depth > candidate.task.depth; depth--) {
      for (const parent of (byDepth.get(depth) ?? []).flatMap(({ before }) => before.parents)) {
        if (found.has(parent.task.id)) continue;
        found.add(parent.task.id);
        if (!byDepth.get(parent.task.depth)?.push(parent)) byDepth.set(parent.task.depth, [parent]);
      }
    }
    return found.has(candidate.task.id);
  };
}
