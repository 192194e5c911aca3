import { sql } from "kysely";
import type { Db, Measure } from "../tables.ts";

export type Tally = Partial<Record<Measure, number>>;

export async function readTally(db: Db, lane: string): Promise<Tally> {
  const rows = await db
    .selectFrom("lane_tallies")
    .select(["measure", sql<number>`sum(amount)::float8`.as("amount")])
    .where("lane", "=", lane)
    .groupBy("measure")
    .execute();
  return Object.fromEntries(rows.map(({ measure, amount }) => [measure, amount]));
}

/** Moves the connections' shards into shard 0 and drops what comes to nothing. No sum changes, and no commit waits. */
export async function foldTallies(db: Db): Promise<void> {
  await sql`
    with moved as (
      delete from lane_tallies where (lane, measure, shard) in (
        select lane, measure, shard from lane_tallies where shard <> 0 for update skip locked
      )
      returning lane, measure, amount
    )
    insert into lane_tallies
    select lane, measure, 0, sum(amount) from moved group by lane, measure order by lane, measure
    on conflict (lane, measure, shard) do update set amount = lane_tallies.amount + excluded.amount
  `.execute(db);
  await sql`
    delete from lane_tallies where shard = 0 and amount = 0 and measure in ('Pending', 'Running', 'Retrying')
  `.execute(db);
}
