import { randomUUID } from "node:crypto";
import { NO_USAGE } from "@drover/core";
import { connectPostgres, insertRuns, migrateUp, type Db, type NewAttempt, type NewRun } from "@drover/store";
import { v7 as orderedId } from "uuid";
import { afterAll } from "vitest";
import { createDatabase } from "./servers.ts";

/** A migrated database that lasts until the end of the test file. */
export async function openStore(): Promise<Db> {
  const { url, drop } = await createDatabase();
  await migrateUp(url);
  const db = connectPostgres(url, { poolSize: 6 });
  afterAll(() => db.destroy().then(drop));
  return db;
}

export function newRun(fields: Partial<NewRun> = {}): NewRun {
  const absent = { workflowVersion: undefined, metadata: undefined, idempotency: undefined };
  const given = { planHash: "plan", input: '"question"', state: "{}", canLaunch: false };
  return { id: orderedId(), keyId: randomUUID(), ...absent, ...given, ...fields };
}

/** Stores waiting runs in one lane, and gives their ids, oldest first. */
export async function addRuns(db: Db, count: number, lane: string = randomUUID()): Promise<string[]> {
  const runs = Array.from({ length: count }, () => newRun({ keyId: lane }));
  await insertRuns(db, runs);
  return runs.map(({ id }) => id);
}

/** A success, by a writer of its own. */
export function newAttempt(taskId: string, fields: Partial<NewAttempt> = {}): NewAttempt {
  return {
    task: { id: taskId, node: 0, depth: 0, parents: [] },
    seq: 0,
    generation: 0,
    step: 0,
    writer: randomUUID(),
    startedAt: 1_800_000_000_001,
    finishedAt: 1_800_000_000_999,
    decision: { kind: "proceed", as: "completed", to: [] },
    error: undefined,
    output: '"answer"',
    outputBytes: 8,
    usage: NO_USAGE,
    events: [],
    ...fields,
  };
}
