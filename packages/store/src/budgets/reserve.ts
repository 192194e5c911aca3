import { sql } from "kysely";
import type { Db } from "../tables.ts";
import { fromEpochMs, unnest } from "../unnest.ts";

/** The most that one call can cost. */
export interface Reservation {
  id: string;
  budgetId: string;
  workerId: string;
  costUsd: number;
  tokens: number;
  expiresAt: number;
}

/** `crowded`: there may be room once the calls in flight are settled. `exhausted`: there will not be. */
export type Room = "reserved" | "crowded" | "exhausted";

/**
 * Reserves room under each budget, first come first served. Every figure that decides this is on the budget's row, which
 * is locked, so no two statements give out the same room. Sending a group again reserves nothing twice.
 */
export async function reserve(db: Db, wanted: readonly Reservation[]): Promise<Room[]> {
  const given = unnest("given", wanted, {
    id: ["text", ({ id }) => id],
    budget_id: ["uuid", ({ budgetId }) => budgetId],
    worker_id: ["text", ({ workerId }) => workerId],
    cost: ["float8", ({ costUsd }) => costUsd],
    tokens: ["float8", ({ tokens }) => tokens],
    expires_ms: ["float8", ({ expiresAt }) => expiresAt],
  });
  const { rows } = await sql<{ room: Room }>`
    with locked as (
      select * from budgets where id = any(${wanted.map(({ budgetId }) => budgetId)}::uuid[]) order by id for update
    ),
    judged as (
      select given.id, budget_id, worker_id, cost::numeric as cost_usd, tokens::bigint, expires_ms, place, case
        when (select true from reservations where id = given.id) then 'reserved'
        when spent_cost_usd + cost::numeric > max_cost_usd or spent_tokens + tokens > max_tokens then 'exhausted'
        when spent_cost_usd + reserved_cost_usd + sum(cost::numeric) over so_far > max_cost_usd
          or spent_tokens + reserved_tokens + sum(tokens) over so_far > max_tokens then 'crowded'
        else 'reserved'
      end as room
      from ${given} left join locked on locked.id = budget_id
      window so_far as (partition by budget_id order by place)
    ),
    made as (
      insert into reservations (id, budget_id, worker_id, cost_usd, tokens, expires_at)
      select id, budget_id, worker_id, cost_usd, tokens, ${fromEpochMs("expires_ms")} from judged where room = 'reserved'
      on conflict do nothing
      returning budget_id, cost_usd, tokens
    ),
    counted as (
      update budgets set reserved_cost_usd = reserved_cost_usd + cost_usd, reserved_tokens = reserved_tokens + tokens
      from (select budget_id, sum(cost_usd) as cost_usd, sum(tokens) as tokens from made group by budget_id) as sums
      where id = budget_id
    )
    select room from judged order by place
  `.execute(db);
  return rows.map(({ room }) => room);
}
