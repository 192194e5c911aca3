import { at, type Failure, type Plan } from "@drover/core";
import { jobIdOf, type Delivery, type RunTicket, type TaskJob, type Verdict } from "@drover/queue";
import type { Standing } from "@drover/store";
import { joining } from "../backend/overlap.ts";
import type { Deferred } from "../steps/step-type.ts";
import { releaseRun } from "../upkeep/end-run.ts";
import { attemptTask, type Executor } from "./attempt-task.ts";
import { carryOut } from "./carry-out.ts";
import { Halt } from "./halt.ts";
import { MAX_CRASHES, Quarantine } from "./quarantine.ts";
import { record, type Recorded } from "./record.ts";

/** How long a task goes round the fleet in search of its tool, as it must while a deploy is rolling. */
const TOOL_SEARCH_MS = 10 * 60_000;

const DONE: Verdict = { kind: "done" };

const CRASHED: Failure = {
  code: "WorkerCrashed",
  summary: `Its worker died ${MAX_CRASHES} times while running it`,
  recourse: { kind: "none" },
};

/** The life of a job: check, attempt, record, carry out. */
export class JobHandler {
  readonly #executor: Executor;
  readonly #halts = new Set<Halt>();
  readonly #quarantine = new Quarantine();
  readonly #join = joining<Verdict>();
  #givingUp = false;

  constructor(executor: Executor) {
    this.#executor = executor;
  }

  /** A job that Redis forgot may be delivered again while this process is still at it. Then both get one result. */
  handle(delivery: Delivery): Promise<Verdict> {
    return this.#join(jobIdOf(delivery.job), async () => {
      const halt = new Halt();
      if (this.#givingUp) halt.halt("shutdown");
      const stopWatching = this.#watch(delivery.job, halt);
      try {
        return await this.#work(delivery, halt);
      } catch (error) {
        // Postgres still says that the task is due, so the sweeper will give it a new job.
        this.#executor.log.error({ err: error, runId: delivery.job.run.runId }, "A job was dropped");
        return DONE;
      } finally {
        stopWatching();
      }
    });
  }

  /** Hands every unfinished attempt back to the queue. */
  giveUpAll(): void {
    this.#givingUp = true;
    for (const halt of this.#halts) halt.halt("shutdown");
  }

  async #work(delivery: Delivery, halt: Halt): Promise<Verdict> {
    const executor = this.#executor;
    const { job } = delivery;
    const key = keyOf(job);
    const standing = await executor.store.checkJob(key);
    if (standing.kind === "void") {
      await executor.coordinator.forget(job.run);
      return DONE;
    }

    const plan = await executor.planOf(job.run.planHash);
    const found = standing.kind === "recorded" ? await executor.store.readAttempt(key) : undefined;
    const result = found
      ? ({ kind: "row", attempt: found } as const)
      : await this.#attempt(delivery, plan, standing, halt);
    if (result.kind === "hand_back") return result;
    if (result.kind === "deferred") return this.#defer(job.run, result);
    if (result.kind === "run_over") await releaseRun(executor, plan, job.run);
    else await carryOut(executor, plan, withDeadline(job.run, plan, result.attempt.startedAt), result.attempt);
    return DONE;
  }

  async #attempt(
    delivery: Delivery,
    plan: Plan,
    standing: Standing,
    halt: Halt,
  ): Promise<Recorded | Deferred | Exclude<Verdict, { kind: "done" }>> {
    if (standing.kind === "held") return { kind: "deferred", until: undefined, leavesWindow: true };
    const executor = this.#executor;
    const { job, crashes, begin, readySince } = delivery;
    const startedAt = Date.now();
    const { action, stub } = at(plan.steps, job.progress.step);
    const lacksTool = action.type === "tool" && stub?.output === undefined && !executor.toolbox.has(action.tool);
    if (lacksTool && startedAt < Math.min(readySince + TOOL_SEARCH_MS, job.run.deadline ?? Infinity)) return handBack();

    const timed = { ...job, run: withDeadline(job.run, plan, startedAt) };
    const forfeit = crashes >= MAX_CRASHES ? CRASHED : undefined;
    const attempted = await this.#quarantine.admit(crashes, async () => {
      await begin();
      return attemptTask(executor, { job: timed, plan, standing, halt, startedAt, forfeit });
    });
    if (attempted === "full") return handBack();
    if (attempted.kind === "attempted") return record(executor, plan, job.run.runId, attempted);
    if (attempted.kind === "deferred") return attempted;
    return attempted.cause === "shutdown" ? { kind: "hand_back", delayMs: 0 } : { kind: "run_over" };
  }

  async #defer(
    { runId, generation, deadline = Infinity }: RunTicket,
    { until, leavesWindow }: Deferred,
  ): Promise<Verdict> {
    const { store, coordinator } = this.#executor;
    const wakeAt = until && Math.ceil(Math.min(until, deadline));
    if (!leavesWindow) return { kind: "hand_back", delayMs: Math.max(0, (wakeAt ?? 0) - Date.now()) };
    await store.setAside({ runId, generation, wakeAt });
    await coordinator.forget({ runId, generation });
    return DONE;
  }

  #watch(job: TaskJob, halt: Halt): () => void {
    const { signals, store } = this.#executor;
    let looking = false;
    const stopListening = signals.listen(job.run.runId, () => {
      if (looking) return;
      looking = true;
      const look = store.checkJob(keyOf(job)).then((standing) => standing.kind === "void" && halt.halt("run_over"));
      void Promise.allSettled([look]).then(() => (looking = false));
    });
    this.#halts.add(halt);
    return () => {
      stopListening();
      this.#halts.delete(halt);
    };
  }
}

function keyOf({ run, task, seq }: TaskJob) {
  return { runId: run.runId, generation: run.generation, taskId: task.id, seq };
}

/** The workflow's clock starts with its first step, not with the wait in the queue before it. */
function withDeadline(run: RunTicket, plan: Plan, startedAt: number): RunTicket {
  if (run.deadline !== undefined || plan.timeoutMs === undefined) return run;
  return { ...run, deadline: Math.ceil(startedAt + plan.timeoutMs) };
}

function handBack() {
  return { kind: "hand_back", delayMs: Math.round(500 + Math.random() * 1500) } as const;
}
