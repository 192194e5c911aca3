import { sql } from "kysely";
import type { Db } from "../tables.ts";
import { fromEpochMs, unnest } from "../unnest.ts";
import { lockedBudgets } from "./budgets.ts";

/** The most that one call can cost. */
export interface Reservation {
  id: string;
  budgetId: string;
  workerId: string;
  /** Null if the model has no known price. */
  costUsd: number | null;
  tokens: number;
  expiresAt: number;
}

/**
 * `crowded`: there may be room once the calls in flight are settled. `exhausted`: there will not be.
 * `unpriced`: the cap is in dollars, and the call's cost cannot be known.
 */
export type Room = "reserved" | "crowded" | "exhausted" | "unpriced";

/**
 * Reserves room under each budget, first come first served. Every figure that decides this is on the budget's row, which
 * is locked, so no two statements give out the same room. Sending a group again reserves nothing twice.
 */
export async function reserve(db: Db, wanted: readonly Reservation[]): Promise<Room[]> {
  const given = unnest("given", wanted, {
    id: ["text", ({ id }) => id],
    budget_id: ["uuid", ({ budgetId }) => budgetId],
    worker_id: ["text", ({ workerId }) => workerId],
    most_cost: ["float8", ({ costUsd }) => costUsd],
    most_tokens: ["float8", ({ tokens }) => tokens],
    expires_ms: ["float8", ({ expiresAt }) => expiresAt],
  });
  const { rows } = await sql<{ room: Room }>`
    with given as (select * from ${given}),
    sized as (
      select
        given.*, cost_usd, tokens,
        max_cost_usd - spent_cost_usd - reserved_cost_usd as free_cost_usd,
        max_tokens - spent_tokens - reserved_tokens as free_tokens,
        case
          when (select true from reservations where id = given.id) then 'reserved'
          when most_cost is null and max_cost_usd is not null then 'unpriced'
          when spent_cost_usd + cost_usd > max_cost_usd or spent_tokens + tokens > max_tokens then 'exhausted'
        end as verdict
      from given left join ${lockedBudgets("given")} as budget on budget.id = budget_id, lateral (
        select
          coalesce(most_cost::numeric, 0) + coalesce(margin_cost_usd, 0) as cost_usd,
          most_tokens::bigint + coalesce(margin_tokens, 0) as tokens
      ) as with_margin
    ),
    judged as (
      select *, coalesce(verdict, case
        when sum(cost_usd) over so_far > free_cost_usd or sum(tokens) over so_far > free_tokens then 'crowded'
        else 'reserved'
      end) as room
      from sized window so_far as (partition by budget_id, verdict order by place)
    ),
    made as (
      insert into reservations (id, budget_id, worker_id, cost_usd, tokens, expires_at)
      select id, budget_id, worker_id, cost_usd, tokens, ${fromEpochMs("expires_ms")}
      from judged where room = 'reserved' and verdict is null
      on conflict do nothing
      returning budget_id, cost_usd, tokens
    ),
    counted as (
      update budgets set
        reserved_cost_usd = reserved_cost_usd + cost_usd, latest_cost_usd = cost_usd / calls,
        reserved_tokens = reserved_tokens + tokens, latest_tokens = tokens / calls
      from (
        select budget_id, count(*) as calls, sum(cost_usd) as cost_usd, sum(tokens) as tokens from made group by budget_id
      ) as sums
      where id = budget_id
    )
    select room from judged order by place
  `.execute(db);
  return rows.map(({ room }) => room);
}
