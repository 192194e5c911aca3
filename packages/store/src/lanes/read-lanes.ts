import type { BatchStanding, Lane } from "@drover/core";
import { sql } from "kysely";
import { affordableCalls } from "../budgets/budgets.ts";
import type { Db } from "../tables.ts";
import { FLEET_CAPACITY } from "./workers.ts";

export interface LaneBatch extends BatchStanding {
  priority: number;
  turn: number;
  planHash: string;
}

export type LaneRow = Pick<Lane, "id" | "pending" | "running" | "retrying"> & { batch: LaneBatch | null };

/** The lanes that have runs waiting or admitted, shuffled so that ties favour none, and the fleet's capacity. */
export async function readLanes(db: Db): Promise<{ lanes: LaneRow[]; capacity: number }> {
  const count = (measure: string) =>
    sql`coalesce(sum(amount) filter (where measure = ${sql.lit(measure)}), 0)::integer`;
  const { rows } = await sql<LaneRow & { capacity: number }>`
    select lanes.*, ${FLEET_CAPACITY} as capacity, (
      select json_build_object(
        'status', status, 'total', total, 'priority', priority, 'maxRunning', max_running, 'sample', sample,
        'watch', failure_watch, 'turn', turn, 'planHash', plan_hash, 'affordableCalls', ${affordableCalls("lanes.id")},
        'pending', pending, 'running', running, 'retrying', retrying,
        'completed', completed, 'failed', failed, 'cancelled', cancelled
      )
      from batches, lateral (
        select ${count("Completed")} as completed, ${count("Failed")} as failed, ${count("Cancelled")} as cancelled
        from lane_tallies where lane = lanes.id
      ) as ended
      where id = lanes.id
    ) as batch
    from (
      select lane as id, ${count("Pending")} as pending, ${count("Running")} as running, ${count("Retrying")} as retrying
      from lane_tallies where measure in ('Pending', 'Running', 'Retrying') group by lane
    ) as lanes
    order by random()
  `.execute(db);
  return { lanes: rows, capacity: rows[0]?.capacity ?? 0 };
}
