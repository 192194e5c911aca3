import { sql, type Kysely } from "kysely";

// What users and models wrote is kept as JSON in `text` columns. JSON escapes U+0000 and lone surrogates, which
// `jsonb` refuses and raw text cannot hold. Runs and attempts have no foreign keys: each would lock a row per step.
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table plans (
      hash text collate "C" primary key,
      workflow_name text not null,
      simulated boolean not null,
      source text not null
    );

    create table batches (
      id uuid primary key,
      key_id uuid not null,
      plan_hash text collate "C" not null references plans,
      total integer not null,
      idempotency_key text collate "C",
      request_hash text,
      created_at timestamptz not null default now(),
      unique (key_id, idempotency_key)
    );

    create table runs (
      id uuid primary key,
      key_id uuid not null,
      lane uuid not null,
      batch_id uuid,
      created_at timestamptz not null default now(),
      wake_at timestamptz,
      ended_at timestamptz,
      generation integer not null default 0,
      admissions integer not null default 0,
      item_index integer,
      status text collate "C" not null,
      plan_hash text collate "C" not null,
      workflow_version text,
      item_id text,
      idempotency_key text collate "C",
      request_hash text,
      input text not null,
      state text not null,
      metadata text,
      output text,
      error text
    );
    create index runs_pending on runs (lane, id) where status = 'Pending';
    create index runs_running on runs (id) where status = 'Running';
    create index runs_parked on runs (wake_at) where status in ('Retrying', 'Interrupted');
    create index runs_unsuccessful on runs (id) where status in ('Failed', 'Cancelled');
    create index runs_of_batch on runs (batch_id, item_index) where batch_id is not null;
    create unique index runs_idempotency on runs (key_id, idempotency_key) where idempotency_key is not null;

    create table attempts (
      run_id uuid not null,
      started_at timestamptz not null,
      finished_at timestamptz not null,
      cost_usd double precision,
      prompt_tokens integer not null,
      completion_tokens integer not null,
      seq integer not null,
      generation integer not null,
      node integer not null,
      depth integer not null,
      step integer not null,
      task_id text collate "C" not null,
      parents text[] collate "C" not null,
      writer text not null,
      decision json not null,
      events json not null,
      error text,
      output text,
      primary key (run_id, task_id, seq)
    );

    create table abandoned_attempts (
      run_id uuid not null,
      writer text not null,
      task_id text collate "C" not null,
      seq integer not null,
      step integer not null,
      finished_at timestamptz not null,
      cost_usd double precision,
      prompt_tokens integer not null,
      completion_tokens integer not null,
      primary key (run_id, writer)
    );

    create table workers (
      id text primary key,
      concurrency integer not null,
      alive_until timestamptz not null
    );
  `.execute(db);
}
