import type { Budget } from "@drover/spec";
import { sql } from "kysely";
import type { Db } from "../tables.ts";

export interface Charge {
  costUsd: number;
  tokens: number;
}

export interface BudgetState extends Budget {
  /** With what calls may have cost whose end nobody saw. */
  spent_cost_usd: number;
  spent_tokens: number;
}

/** Sets the caps that are given on a batch or a single run. One that had no budget starts from what it has `used`. */
export async function setBudget(db: Db, id: string, budget: Budget, used?: Charge): Promise<void> {
  await sql`
    insert into budgets (id, max_cost_usd, max_tokens, spent_cost_usd, spent_tokens)
    values (
      ${id}, ${budget.max_cost_usd ?? null}, ${budget.max_tokens ?? null}, ${used?.costUsd ?? 0}, ${used?.tokens ?? 0}
    )
    on conflict (id) do update set
      max_cost_usd = coalesce(excluded.max_cost_usd, budgets.max_cost_usd),
      max_tokens = coalesce(excluded.max_tokens, budgets.max_tokens)
  `.execute(db);
}

export async function readBudget(db: Db, id: string): Promise<BudgetState | undefined> {
  const { rows } = await sql<{ state: BudgetState }>`
    select json_strip_nulls(row_to_json(budget)) as state
    from (select max_cost_usd, max_tokens, spent_cost_usd, spent_tokens from budgets where id = ${id}) as budget
  `.execute(db);
  return rows[0]?.state;
}

/** How many reservations like its latest fit in what is left of a budget. Null where nothing is known to limit them. */
export function affordableCalls(idColumn: string) {
  return sql<number | null>`(
    select floor(least(
      (max_cost_usd - spent_cost_usd) / nullif(latest_cost_usd, 0), (max_tokens - spent_tokens) / latest_tokens
    ))
    from budgets where id = ${sql.ref(idColumn)}
  )`;
}

/** The budgets that the rows of `source` name. Everyone locks them in this order, so two groups do not deadlock. */
export function lockedBudgets(source: string) {
  return sql`(
    select * from budgets where id = any(array(select budget_id from ${sql.ref(source)})) order by id for update
  )`;
}
