import type { Budget, RunStatus } from "@drover/spec";
import { sql } from "kysely";
import { FLEET_CAPACITY } from "../lanes/workers.ts";
import type { Db, JsonText } from "../tables.ts";
import { unnest } from "../unnest.ts";

export interface Idempotency {
  key: string;
  requestHash: string;
}

export interface NewRun {
  id: string;
  keyId: string;
  planHash: string;
  workflowVersion: string | undefined;
  input: JsonText;
  state: JsonText;
  metadata: JsonText | undefined;
  idempotency: Idempotency | undefined;
  budget?: Budget;
  /** Whether the caller can enqueue the run itself, should it be admitted at once. */
  canLaunch: boolean;
}

/**
 * Stores single runs and gives each one's status, or undefined where its id or idempotency key is taken.
 *
 * A run on a quiet lane is stored as admitted: nothing of its lane is waiting, and the lane fills under half the
 * fleet's slots. Any other waits its turn as `Pending`.
 */
export async function insertRuns(db: Db, runs: readonly NewRun[]): Promise<(RunStatus | undefined)[]> {
  const given = unnest("given", runs, {
    id: ["uuid", (run) => run.id],
    key_id: ["uuid", (run) => run.keyId],
    plan_hash: ["text", (run) => run.planHash],
    workflow_version: ["text", (run) => run.workflowVersion],
    input: ["text", (run) => run.input],
    state: ["text", (run) => run.state],
    metadata: ["text", (run) => run.metadata],
    idempotency_key: ["text", (run) => run.idempotency?.key],
    request_hash: ["text", (run) => run.idempotency?.requestHash],
    max_cost_usd: ["float8", (run) => run.budget?.max_cost_usd],
    max_tokens: ["float8", (run) => run.budget?.max_tokens],
    can_launch: ["boolean", (run) => run.canLaunch],
  });
  const { rows } = await sql<{ id: string; status: RunStatus }>`
    with given as (select * from ${given}),
    lanes as (
      select lane, sum(amount) as unfinished, sum(amount) filter (where measure = 'Pending') > 0 as backed_up
      from lane_tallies
      where lane = any(${[...new Set(runs.map(({ keyId }) => keyId))]}::uuid[]) and measure in ('Pending', 'Running')
      group by lane
    ),
    stored as (
      insert into runs (
        id, key_id, lane, status, admissions, plan_hash, workflow_version, input, state, metadata,
        idempotency_key, request_hash
      )
      select
        id, key_id, key_id, case when admitted then 'Running' else 'Pending' end, admitted::integer, plan_hash,
        workflow_version, input, state, metadata, idempotency_key, request_hash
      from (
        select *, can_launch and backed_up is not true and
          coalesce(unfinished, 0) + row_number() over (partition by key_id order by place)
            <= ceil(${FLEET_CAPACITY} / 2.0) as admitted
        from given left join lanes on lane = key_id
      ) as placed
      order by key_id, idempotency_key, place
      on conflict do nothing
      returning id, status
    ),
    capped as (
      insert into budgets (id, max_cost_usd, max_tokens)
      select id, max_cost_usd, max_tokens from given
      where coalesce(max_cost_usd, max_tokens) is not null and id in (select id from stored)
    )
    select id, status from stored
  `.execute(db);
  const statuses = new Map(rows.map(({ id, status }) => [id, status]));
  return runs.map(({ id }) => statuses.get(id));
}
