import { at, type Arrival, type Frontier, type Handoff, type Plan, type Task } from "@drover/core";

// The shapes here are those in the header of retire.lua.

/** What a rebuild stores as the answer for a task that was retired before it. */
export const REPLAYED = '{"replayed":true}';

export function encodeFrontier(plan: Plan, frontier: Frontier, retired: readonly string[], token: string): string {
  const blockers = plan.joins.map(() => 0);
  for (const [node, tasks] of frontier.occupied) {
    for (const rank of at(plan.nodes, node).reaches) blockers[rank] = at(blockers, rank) + tasks;
  }
  const held = [...frontier.held];
  const holding = held.map(([rank, { length }]) => [rank, length] as const);

  return JSON.stringify([
    ["token", token],
    ["live", frontier.live.size],
    ["joins", JSON.stringify({ blockers, held: Object.fromEntries(holding) })],
    ...[...frontier.live.keys()].map((id) => [`t:${id}`, ""]),
    ...retired.map((id) => [`t:${id}`, REPLAYED]),
    ...[...frontier.visits].map(([node, count]) => [`v:${node}`, count]),
    ...held.map(([rank]) => [`j:${rank}`, encodeJoin(plan, rank)]),
    ...held.flatMap(([rank, arrivals]) => arrivals.map((arrival, n) => [`a:${rank}:${n + 1}`, encodeArrival(arrival)])),
  ]);
}

export function encodeHandoff(plan: Plan, retired: Task, { successors, arrivals }: Handoff): string {
  const blockers = new Map(at(plan.nodes, retired.node).reaches.map((rank) => [rank, -1]));
  for (const { node } of successors) {
    for (const rank of at(plan.nodes, node).reaches) blockers.set(rank, (blockers.get(rank) ?? 0) + 1);
  }
  return JSON.stringify({
    successors: successors.map(({ id, node }) => [id, node]),
    arrivals: arrivals.map((arrival) => [arrival.join, encodeJoin(plan, arrival.join), encodeArrival(arrival)]),
    blockers: [...blockers].filter(([, change]) => change !== 0),
    maxVisits: plan.maxVisits,
  });
}

function encodeJoin(plan: Plan, rank: number): string {
  const { node } = at(plan.joins, rank);
  return JSON.stringify({ node, reaches: node === undefined ? [] : at(plan.nodes, node).reaches });
}

function encodeArrival({ position, depth, taskId, implied }: Arrival): string {
  return JSON.stringify([position, depth, taskId, implied]);
}
