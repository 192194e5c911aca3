import { sql } from "kysely";
import type { Db } from "../tables.ts";
import { unnest } from "../unnest.ts";

export interface Settlement {
  /** The reservation's. */
  id: string;
  costUsd: number;
  tokens: number;
}

/** Replaces each reservation by what its call really cost, also one that was presumed spent. It counts once. */
export async function settle(db: Db, settlements: readonly Settlement[]): Promise<void> {
  const given = unnest("given", settlements, {
    id: ["text", ({ id }) => id],
    real_cost: ["float8", ({ costUsd }) => costUsd],
    real_tokens: ["float8", ({ tokens }) => tokens],
  });
  await sql`
    with settled as (
      delete from reservations using ${given} where reservations.id = given.id
      returning budget_id, cost_usd, tokens, real_cost, real_tokens, presumed_spent::integer as presumed
    )
    update budgets set
      spent_cost_usd = spent_cost_usd + sums.spent_cost, reserved_cost_usd = reserved_cost_usd - sums.freed_cost,
      spent_tokens = spent_tokens + sums.spent, reserved_tokens = reserved_tokens - sums.freed
    from (
      select
        budget_id,
        sum(real_cost::numeric - presumed * cost_usd) as spent_cost, sum((1 - presumed) * cost_usd) as freed_cost,
        sum(real_tokens::bigint - presumed * tokens) as spent, sum((1 - presumed) * tokens) as freed
      from settled group by budget_id
    ) as sums
    where id = budget_id
  `.execute(db);
}

/** A call whose worker died may have been answered and billed, so its whole reservation counts as spent. */
export async function presumeLostCallsSpent(db: Db): Promise<void> {
  await sql`
    with lost as (
      update reservations set presumed_spent = true where id = any(array(
        select id from reservations
        where not presumed_spent
          and (expires_at < now() or worker_id not in (select id from workers where alive_until > now()))
        for update skip locked
      ))
      returning budget_id, cost_usd, tokens
    ),
    forgotten as (delete from reservations where presumed_spent and expires_at < now() - interval '1 day')
    update budgets set
      spent_cost_usd = spent_cost_usd + cost_usd, reserved_cost_usd = reserved_cost_usd - cost_usd,
      spent_tokens = spent_tokens + tokens, reserved_tokens = reserved_tokens - tokens
    from (select budget_id, sum(cost_usd) as cost_usd, sum(tokens) as tokens from lost group by budget_id) as sums
    where id = budget_id
  `.execute(db);
}
