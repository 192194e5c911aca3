import { sql } from "kysely";
import type { Db } from "../tables.ts";
import { commit, type NewAttempt } from "./commit.ts";

/**
 * Writes a person's answer as the task's next row and wakes the run, together. Two answers, or an answer and the
 * expiry, compete for that row like any two attempts.
 */
export function recordAnswer(db: Db, runId: string, answer: NewAttempt): Promise<"recorded" | "too_late"> {
  return db.transaction().execute(async (transaction) => {
    const { generation } = answer;
    const live = await transaction
      .selectFrom("runs")
      .select("id")
      .where(sql<boolean>`id = ${runId} and generation = ${generation} and ended_at is null`)
      .forNoKeyUpdate()
      .executeTakeFirst();
    const [written] = live ? await commit(transaction, [{ runId, generation, attempt: answer }]) : [];
    if (!written) return "too_late";
    await transaction.updateTable("runs").set({ status: "Pending", wake_at: null }).where("id", "=", runId).execute();
    return "recorded";
  });
}
