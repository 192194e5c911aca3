import type { SampleFigures } from "@drover/core";
import { sql } from "kysely";
import type { Db } from "../tables.ts";

/** What the first `size` items of a batch took, by step. */
export async function readSample(db: Db, batchId: string, size: number): Promise<SampleFigures["steps"]> {
  const { rows } = await sql<SampleFigures["steps"][number]>`
    select
      step, count(*)::integer as attempts,
      sum(prompt_tokens + completion_tokens)::float8 as tokens,
      sum(date_part('epoch', finished_at - started_at)) * 1000 as "busyMs",
      date_part('epoch', min(started_at)) * 1000 as "startedAt", date_part('epoch', max(finished_at)) * 1000 as "finishedAt"
    from runs, lateral (select * from attempts where run_id = runs.id offset 0) as attempts
    where batch_id = ${batchId} and item_index < ${size} and replaced_at is null
    group by step
  `.execute(db);
  return rows;
}
