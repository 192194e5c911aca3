import type { ValueRef } from "@drover/core";
import { sql } from "kysely";
import type { Db, JsonText } from "../tables.ts";
import { unnest } from "../unnest.ts";

export interface ValueRequest {
  runId: string;
  ref: ValueRef;
}

export async function readValues(db: Db, requests: readonly ValueRequest[]): Promise<(JsonText | null)[]> {
  const given = unnest("wanted", requests, {
    run_id: ["uuid", ({ runId }) => runId],
    source: ["text", ({ ref }) => (typeof ref === "string" ? ref : ref.taskId)],
    seq: ["integer", ({ ref }) => (typeof ref === "string" ? null : ref.seq)],
  });
  const { rows } = await sql<{ value: JsonText | null }>`
    select case source
      when 'input' then (select input from runs where id = wanted.run_id)
      when 'state' then (select state from runs where id = wanted.run_id)
      else (select output from attempts where (run_id, task_id, seq) = (wanted.run_id, wanted.source, wanted.seq))
    end as value
    from ${given} order by place
  `.execute(db);
  return rows.map(({ value }) => value);
}
