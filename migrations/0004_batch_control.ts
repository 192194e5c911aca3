import { sql, type Kysely } from "kysely";

export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    alter table batches
      add status text not null default 'Running',
      add pause_cause text,
      add priority integer not null default 1,
      add max_running integer,
      add sample integer,
      add turn integer not null default 0,
      add cancelled_below integer not null default 0,
      add failure_watch json,
      add forecast json,
      add columns text;
    create index batches_cancelling on batches (id) where status = 'Cancelled' and cancelled_below < total;

    alter table runs add error_code text collate "C", add replaced_at timestamptz;
    update runs set error_code = substring(error from '"code":"(\\w+)"') where error is not null;
    create index runs_failed_of_batch on runs (batch_id, item_index) where status = 'Failed' and replaced_at is null;

    create or replace function tally_changed_runs() returns trigger language plpgsql as $$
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
    end $$;
  `.execute(db);
}
