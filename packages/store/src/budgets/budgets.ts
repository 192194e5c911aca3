import type { Budget } from "@drover/spec";
import { sql } from "kysely";
import type { Db } from "../tables.ts";

export interface BudgetState extends Budget {
  /** With what calls may have cost whose end nobody saw. */
  spent_cost_usd: number;
  spent_tokens: number;
}

/**
 * Sets the caps that are given on a batch or a single run. One that had no budget starts from what it has `used`.
 */
export async function setBudget(db: Db, id: string, budget: Budget, used = { costUsd: 0, tokens: 0 }): Promise<void> {
  await sql`
    insert into budgets (id, max_cost_usd, max_tokens, spent_cost_usd, spent_tokens)
    values (${id}, ${budget.max_cost_usd ?? null}, ${budget.max_tokens ?? null}, ${used.costUsd}, ${used.tokens})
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
