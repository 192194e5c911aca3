import { sql } from "kysely";
import type { Db, JsonText } from "./tables.ts";
import { unnest } from "./unnest.ts";

export interface StoredPlan {
  hash: string;
  workflowName: string;
  simulated: boolean;
  source: JsonText;
}

export async function savePlans(db: Db, plans: readonly StoredPlan[]): Promise<void> {
  const given = unnest("given", plans, {
    hash: ["text", (plan) => plan.hash],
    workflow_name: ["text", (plan) => plan.workflowName],
    simulated: ["boolean", (plan) => plan.simulated],
    source: ["text", (plan) => plan.source],
  });
  await sql`
    insert into plans (hash, workflow_name, simulated, source)
    select hash, workflow_name, simulated, source from ${given} order by hash
    on conflict do nothing
  `.execute(db);
}

export async function readPlanSources(db: Db, hashes: readonly string[]): Promise<(JsonText | undefined)[]> {
  const rows = await db
    .selectFrom("plans")
    .select(["hash", "source"])
    .where("hash", "=", sql<string>`any(${hashes})`)
    .execute();
  const sources = new Map(rows.map(({ hash, source }) => [hash, source]));
  return hashes.map((hash) => sources.get(hash));
}
