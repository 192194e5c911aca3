import { sql, type Kysely } from "kysely";

// Each lane's runs by status, and its usage, kept exact by triggers so that no operation can forget to. A connection
// adds only to rows of its own shard, so no commit waits for another; the sweeper folds the shards into shard 0.
export async function up(db: Kysely<unknown>): Promise<void> {
  await sql`
    create table lane_tallies (
      lane uuid not null,
      measure text collate "C" not null,
      shard integer not null,
      amount numeric not null,
      primary key (lane, measure, shard)
    ) with (fillfactor = 50);
    create index lane_tallies_unfinished on lane_tallies (lane) where measure in ('Pending', 'Running', 'Retrying');
    create index lane_tallies_unfolded on lane_tallies (shard) where shard <> 0;

    create function tally_new_runs() returns trigger language plpgsql as $$
    begin
      insert into lane_tallies
      select lane, status, pg_backend_pid(), count(*) from new_rows group by lane, status
      on conflict (lane, measure, shard) do update set amount = lane_tallies.amount + excluded.amount;
      return null;
    end $$;
    create trigger tally_inserts after insert on runs
      referencing new table as new_rows for each statement execute function tally_new_runs();

    create function tally_changed_runs() returns trigger language plpgsql as $$
    begin
      insert into lane_tallies
      select lane, status, pg_backend_pid(), sum(change)
      from (select lane, status, 1 as change from new_rows union all select lane, status, -1 from old_rows) as changes
      group by lane, status having sum(change) <> 0
      on conflict (lane, measure, shard) do update set amount = lane_tallies.amount + excluded.amount;
      return null;
    end $$;
    create trigger tally_updates after update on runs
      referencing old table as old_rows new table as new_rows for each statement execute function tally_changed_runs();

    create function tally_usage() returns trigger language plpgsql as $$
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
    end $$;
    create trigger tally_usage after insert on attempts
      referencing new table as new_rows for each statement execute function tally_usage();
    create trigger tally_usage after insert on abandoned_attempts
      referencing new table as new_rows for each statement execute function tally_usage();
  `.execute(db);
}
