-- What the migrations add up to. After adding one, update this with `npm test -- migrate --update`.

CREATE TABLE abandoned_attempts (
  run_id uuid not null,
  writer text not null,
  task_id text collate "C" not null,
  seq integer not null,
  step integer not null,
  finished_at timestamp with time zone not null,
  cost_usd double precision,
  prompt_tokens integer not null,
  completion_tokens integer not null,
  PRIMARY KEY (run_id, writer)
);

CREATE TABLE attempts (
  run_id uuid not null,
  started_at timestamp with time zone not null,
  finished_at timestamp with time zone not null,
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
  PRIMARY KEY (run_id, task_id, seq)
);

CREATE TABLE batches (
  id uuid not null,
  key_id uuid not null,
  plan_hash text collate "C" not null,
  total integer not null,
  idempotency_key text collate "C",
  request_hash text,
  created_at timestamp with time zone not null default now(),
  status text not null default 'Running'::text,
  pause_cause text,
  priority integer not null default 1,
  max_running integer,
  sample integer,
  turn integer not null default 0,
  cancelled_below integer not null default 0,
  failure_watch json,
  forecast json,
  columns text,
  FOREIGN KEY (plan_hash) REFERENCES plans(hash),
  PRIMARY KEY (id),
  UNIQUE (key_id, idempotency_key)
);

CREATE INDEX batches_cancelling ON public.batches USING btree (id) WHERE ((status = 'Cancelled'::text) AND (cancelled_below < total));

CREATE TABLE budgets (
  id uuid not null,
  max_cost_usd numeric,
  max_tokens bigint,
  spent_cost_usd numeric not null default 0,
  spent_tokens bigint not null default 0,
  reserved_cost_usd numeric not null default 0,
  reserved_tokens bigint not null default 0,
  margin_cost_usd numeric not null default 0,
  margin_tokens bigint not null default 0,
  latest_cost_usd numeric,
  latest_tokens bigint,
  PRIMARY KEY (id)
) WITH (fillfactor=50);

CREATE TABLE lane_tallies (
  lane uuid not null,
  measure text collate "C" not null,
  shard integer not null,
  amount numeric not null,
  PRIMARY KEY (lane, measure, shard)
) WITH (fillfactor=50);

CREATE INDEX lane_tallies_unfinished ON public.lane_tallies USING btree (lane) WHERE (measure = ANY (ARRAY['Pending'::text, 'Running'::text, 'Retrying'::text]));

CREATE INDEX lane_tallies_unfolded ON public.lane_tallies USING btree (shard) WHERE (shard <> 0);

CREATE TABLE plans (
  hash text collate "C" not null,
  workflow_name text not null,
  simulated boolean not null,
  source text not null,
  PRIMARY KEY (hash)
);

CREATE TABLE reservations (
  id text collate "C" not null,
  budget_id uuid not null,
  worker_id text not null,
  cost_usd numeric not null,
  tokens bigint not null,
  expires_at timestamp with time zone not null,
  presumed_spent boolean not null default false,
  PRIMARY KEY (id)
);

CREATE TABLE runs (
  id uuid not null,
  key_id uuid not null,
  lane uuid not null,
  batch_id uuid,
  created_at timestamp with time zone not null default now(),
  wake_at timestamp with time zone,
  ended_at timestamp with time zone,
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
  error text,
  error_code text collate "C",
  replaced_at timestamp with time zone,
  PRIMARY KEY (id)
);

CREATE INDEX runs_failed_of_batch ON public.runs USING btree (batch_id, item_index) WHERE ((status = 'Failed'::text) AND (replaced_at IS NULL));

CREATE UNIQUE INDEX runs_idempotency ON public.runs USING btree (key_id, idempotency_key) WHERE (idempotency_key IS NOT NULL);

CREATE INDEX runs_of_batch ON public.runs USING btree (batch_id, item_index) WHERE (batch_id IS NOT NULL);

CREATE INDEX runs_parked ON public.runs USING btree (wake_at) WHERE (status = ANY (ARRAY['Retrying'::text, 'Interrupted'::text]));

CREATE INDEX runs_pending ON public.runs USING btree (lane, id) WHERE (status = 'Pending'::text);

CREATE INDEX runs_running ON public.runs USING btree (id) WHERE (status = 'Running'::text);

CREATE INDEX runs_unsuccessful ON public.runs USING btree (id) WHERE (status = ANY (ARRAY['Failed'::text, 'Cancelled'::text]));

CREATE TABLE workers (
  id text not null,
  concurrency integer not null,
  alive_until timestamp with time zone not null,
  PRIMARY KEY (id)
);

CREATE TABLE workflow_aliases (
  name text not null,
  alias text not null,
  version text not null,
  FOREIGN KEY (name, version) REFERENCES workflow_versions(name, version),
  PRIMARY KEY (name, alias)
);

CREATE TABLE workflow_versions (
  name text not null,
  version text not null,
  schema_hash text not null,
  definition text not null,
  published_by text,
  published_at timestamp with time zone not null default now(),
  PRIMARY KEY (name, version)
);

CREATE OR REPLACE FUNCTION public.tally_changed_runs()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$
    begin
      insert into lane_tallies
      select lane, status, pg_backend_pid(), sum(change)
      from (
        select lane, status, 1 as change from new_rows where replaced_at is null
        union all
        select lane, status, -1 from old_rows where replaced_at is null
      ) as changes
      group by lane, status having sum(change) <> 0
      on conflict (lane, measure, shard) do update set amount = lane_tallies.amount + excluded.amount;
      return null;
    end $function$;

CREATE OR REPLACE FUNCTION public.tally_new_runs()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$
    begin
      insert into lane_tallies
      select lane, status, pg_backend_pid(), count(*) from new_rows group by lane, status
      on conflict (lane, measure, shard) do update set amount = lane_tallies.amount + excluded.amount;
      return null;
    end $function$;

CREATE OR REPLACE FUNCTION public.tally_usage()
 RETURNS trigger
 LANGUAGE plpgsql
AS $function$
    begin
      -- Planned at each call: a plan kept from when runs was empty would scan all of it.
      if exists (select from new_rows where prompt_tokens > 0 or completion_tokens > 0 or cost_usd is null) then
        execute $sql$
          insert into lane_tallies
          select (select lane from runs where id = spent.run_id), measure, pg_backend_pid(), sum(amount)
          from new_rows as spent, lateral (values
            ('prompt_tokens', prompt_tokens::numeric),
            ('completion_tokens', completion_tokens),
            ('cost_usd', cost_usd::numeric),
            ('unpriced_calls', (cost_usd is null)::integer)
          ) as measures (measure, amount)
          where amount > 0 group by 1, 2
          on conflict (lane, measure, shard) do update set amount = lane_tallies.amount + excluded.amount
        $sql$;
      end if;
      return null;
    end $function$;

CREATE TRIGGER tally_usage AFTER INSERT ON public.abandoned_attempts REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION tally_usage();

CREATE TRIGGER tally_usage AFTER INSERT ON public.attempts REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION tally_usage();

CREATE TRIGGER tally_inserts AFTER INSERT ON public.runs REFERENCING NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION tally_new_runs();

CREATE TRIGGER tally_updates AFTER UPDATE ON public.runs REFERENCING OLD TABLE AS old_rows NEW TABLE AS new_rows FOR EACH STATEMENT EXECUTE FUNCTION tally_changed_runs();
