import { sql } from "kysely";
import type { Db } from "../tables.ts";
import { unnest } from "../unnest.ts";
import type { RunHead } from "./run-heads.ts";

export interface Parking {
  /** As it was read before the rows that show the run to be waiting. */
  head: RunHead;
  status: "Retrying" | "Interrupted";
  wakeAt: number;
}

/**
 * Takes waiting runs out of the admission window. An answer that lands after the rows were read makes the run
 * `Pending`, and then raises its `admissions`; either way it no longer matches its head, and is not parked.
 */
export async function parkRuns(db: Db, parkings: readonly Parking[]): Promise<boolean[]> {
  const given = unnest("given", parkings, {
    id: ["uuid", ({ head }) => head.id],
    admissions: ["integer", ({ head }) => head.admissions],
    status: ["text", ({ status }) => status],
    wake_ms: ["float8", ({ wakeAt }) => wakeAt],
  });
  const { rows } = await sql<{ id: string }>`
    update runs set status = given.status, wake_at = to_timestamp(wake_ms / 1000)
    from ${given}
    where runs.id = given.id and runs.status = 'Running' and runs.admissions = given.admissions
    returning runs.id
  `.execute(db);
  const parked = new Set(rows.map(({ id }) => id));
  return parkings.map(({ head }) => parked.has(head.id));
}

/** Puts up to `limit` parked runs whose time has come back in line, and counts them. */
export async function wakeDueRuns(db: Db, now: number, limit: number): Promise<number> {
  const { numAffectedRows } = await sql`
    update runs set status = 'Pending', wake_at = null
    where id = any(array(
      select id from runs where status in ('Retrying', 'Interrupted') and wake_at <= ${new Date(now)}
      order by wake_at limit ${limit} for no key update skip locked
    ))
  `.execute(db);
  return Number(numAffectedRows);
}
