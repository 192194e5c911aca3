import { sql } from "kysely";
import type { Db } from "../tables.ts";
import { unnest } from "../unnest.ts";
import { lockedBudgets, type Charge } from "./budgets.ts";

export interface Settlement {
  /** The reservation's. */
  id: string;
  /** Undefined if what the call cost is not known. Then all that was reserved is spent. */
  charge: Charge | undefined;
}

/**
 * Replaces each reservation by what its call really cost, also one that was presumed spent. It counts once. A call
 * that cost more than was reserved shows that the provider bills for what Drover cannot see, so it widens the margin.
 */
export async function settle(db: Db, settlements: readonly Settlement[]): Promise<void> {
  const given = unnest("given", settlements, {
    id: ["text", ({ id }) => id],
    charged_cost: ["float8", ({ charge }) => charge?.costUsd],
    charged_tokens: ["float8", ({ charge }) => charge?.tokens],
  });
  await sql`
    with settled as (
      delete from reservations using ${given} where reservations.id = given.id
      returning
        budget_id, cost_usd, tokens, presumed_spent::integer as presumed,
        coalesce(charged_cost::numeric, cost_usd) as real_cost, coalesce(charged_tokens::bigint, tokens) as real_tokens
    )
    update budgets set
      spent_cost_usd = spent_cost_usd + spent_cost, reserved_cost_usd = reserved_cost_usd - freed_cost,
      spent_tokens = spent_tokens + spent, reserved_tokens = reserved_tokens - freed,
      margin_cost_usd = greatest(margin_cost_usd, overrun_cost), margin_tokens = greatest(margin_tokens, overrun)
    from (
      select
        budget_id,
        sum(real_cost - presumed * cost_usd) as spent_cost, sum((1 - presumed) * cost_usd) as freed_cost,
        sum(real_tokens - presumed * tokens) as spent, sum((1 - presumed) * tokens) as freed,
        max(real_cost) filter (where real_cost > cost_usd) as overrun_cost,
        max(real_tokens) filter (where real_tokens > tokens) as overrun
      from settled join ${lockedBudgets("settled")} as budget on budget.id = budget_id group by budget_id
    ) as sums
    where id = budget_id
  `.execute(db);
}

/** Counts calls that were sent with no budget over them, against one that has been set since. */
export async function chargeUnreserved(db: Db, calls: readonly (Charge & { budgetId: string })[]): Promise<void> {
  const given = unnest("given", calls, {
    budget_id: ["uuid", ({ budgetId }) => budgetId],
    cost_usd: ["float8", ({ costUsd }) => costUsd],
    tokens: ["float8", ({ tokens }) => tokens],
  });
  await sql`
    update budgets set spent_cost_usd = spent_cost_usd + cost_usd, spent_tokens = spent_tokens + tokens
    from (
      select budget_id, sum(cost_usd::numeric) as cost_usd, sum(tokens::bigint) as tokens from ${given} group by budget_id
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
    from (
      select budget_id, sum(cost_usd) as cost_usd, sum(tokens) as tokens
      from lost join ${lockedBudgets("lost")} as budget on budget.id = budget_id group by budget_id
    ) as sums
    where id = budget_id
  `.execute(db);
}
