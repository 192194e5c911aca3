import { sql } from "kysely";
import type { Db } from "../tables.ts";

/** The steps that all living workers together can have in flight. */
export const FLEET_CAPACITY = sql<number>`
  (select coalesce(sum(concurrency), 0)::integer from workers where alive_until > now())
`;

export async function announceWorker(db: Db, id: string, concurrency: number, aliveMs: number): Promise<void> {
  const row = { id, concurrency, alive_until: sql<Date>`now() + ${aliveMs} * interval '1 millisecond'` };
  await db
    .insertInto("workers")
    .values(row)
    .onConflict((conflict) => conflict.column("id").doUpdateSet(row))
    .execute();
}

/** Forgets the workers whose time is up. */
export async function retireWorkers(db: Db): Promise<void> {
  await sql`delete from workers where alive_until < now()`.execute(db);
}
