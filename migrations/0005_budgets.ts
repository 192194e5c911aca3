import { sql, type Kysely } from "kysely";

// A budget has the id of its batch or single run. Its `margin` is the dearest call that cost more than was reserved
// for it, and is added to every later reservation. `latest` is the size of its latest reservation.
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table budgets (
      id uuid primary key,
      max_cost_usd numeric,
      max_tokens bigint,
      spent_cost_usd numeric not null default 0,
      spent_tokens bigint not null default 0,
      reserved_cost_usd numeric not null default 0,
      reserved_tokens bigint not null default 0,
      margin_cost_usd numeric not null default 0,
      margin_tokens bigint not null default 0,
      latest_cost_usd numeric,
      latest_tokens bigint
    ) with (fillfactor = 50);

    create table reservations (
      id text collate "C" primary key,
      budget_id uuid not null,
      worker_id text not null,
      cost_usd numeric not null,
      tokens bigint not null,
      expires_at timestamptz not null,
      presumed_spent boolean not null default false
    );
  `.execute(db);
}
