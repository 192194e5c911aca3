import { sql } from "kysely";
import type { Db } from "../tables.ts";
import { fromEpochMs, unnest } from "../unnest.ts";

export interface SetAside {
  runId: string;
  generation: number;
  /** Without one the run goes back in line, to wait for its lane. */
  wakeAt: number | undefined;
}

/** Takes runs that cannot go on for now out of the admission window. Their next admission resumes them from their rows. */
export async function setRunsAside(db: Db, runs: readonly SetAside[]): Promise<void> {
  const given = unnest("given", runs, {
    id: ["uuid", ({ runId }) => runId],
    generation: ["integer", ({ generation }) => generation],
    wake_ms: ["float8", ({ wakeAt }) => wakeAt],
  });
  await sql`
    update runs set
      status = case when wake_ms is null then 'Pending' else 'Retrying' end, wake_at = ${fromEpochMs("wake_ms")}
    from ${given}
    where runs.id = given.id and runs.generation = given.generation and runs.status = 'Running'
  `.execute(db);
}
