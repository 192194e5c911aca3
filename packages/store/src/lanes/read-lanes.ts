import type { Lane } from "@drover/core";
import { sql } from "kysely";
import type { Db } from "../tables.ts";
import { FLEET_CAPACITY } from "./workers.ts";

/** The lanes that have runs waiting or admitted, shuffled so that ties favour none, and the fleet's capacity. */
export async function readLanes(db: Db): Promise<{ lanes: Lane[]; capacity: number }> {
  const count = (measure: string) =>
    sql`coalesce(sum(amount) filter (where measure = ${sql.lit(measure)}), 0)::integer`;
  const { rows } = await sql<Lane & { capacity: number }>`
    select
      lane as id, ${count("Pending")} as pending, ${count("Running")} as running, ${count("Retrying")} as retrying,
      (select true from batches where id = lane) is not null as "isBatch", ${FLEET_CAPACITY} as capacity
    from lane_tallies where measure in ('Pending', 'Running', 'Retrying')
    group by lane order by random()
  `.execute(db);
  return { lanes: rows, capacity: rows[0]?.capacity ?? 0 };
}
