import { handOff, type Advance, type Frontier, type Plan, type Task } from "@drover/core";
import { parseStored } from "@drover/spec";
import type { Redis, Result } from "ioredis";
import { nanoid } from "nanoid";
import { PREFIX } from "./connect.ts";
import { encodeFrontier, encodeHandoff, REPLAYED } from "./frontier-encoding.ts";
import { runKeyOf, type RunKey } from "./job.ts";
import { defineScript } from "./scripts.ts";

declare module "ioredis" {
  interface RedisCommander<Context> {
    retireTask(key: string, taskId: string, token: string, handoff: string): Result<string | null, Context>;
    installFrontier(key: string, expected: string, fields: string, lifetimeMs: number): Result<number, Context>;
  }
}

/** The token of a run that has no frontier in Redis. */
export const NO_TOKEN = "";

/** Keeps the frontier of each run whose branches may be on different workers. */
export class Coordinator {
  readonly #redis: Redis;
  readonly #lifetimeMs: number;

  /**
   * A frontier lasts `lifetimeMs` unless it is renewed, so one that a crash or a race left behind goes by itself. A run
   * that outlives its frontier just has it rebuilt.
   */
  constructor(redis: Redis, lifetimeMs = 3_600_000) {
    this.#redis = redis;
    this.#lifetimeMs = Math.ceil(lifetimeMs);
    defineScript(redis, "retireTask", 1, new URL("./retire.lua", import.meta.url));
    defineScript(redis, "installFrontier", 1, new URL("./install.lua", import.meta.url));
  }

  /**
   * Retires a task whose final row is committed. `unknown` means that Redis has lost the run or fallen behind it:
   * acting on what is left could fire a join without its other branches, so the caller must rebuild.
   */
  async retire(run: RunKey, plan: Plan, task: Task, to: readonly number[]): Promise<Advance | { kind: "unknown" }> {
    const handoff = handOff(plan, task, to);
    const answer = await this.#redis.retireTask(keyOf(run), task.id, nanoid(), encodeHandoff(plan, task, handoff));
    if (answer === null) return { kind: "unknown" };
    if (answer === REPLAYED) return { kind: "ready", tasks: [] };
    const {
      fired = [],
      leaves,
      overrun,
    } = parseStored<{ fired?: Task[]; leaves?: string[]; overrun?: number }>(answer);
    if (overrun !== undefined) return { kind: "loop_guard", node: overrun };
    return leaves ? { kind: "end", leaves } : { kind: "ready", tasks: [...handoff.successors, ...fired] };
  }

  async token(run: RunKey): Promise<string> {
    return (await this.#redis.hget(keyOf(run), "token")) ?? NO_TOKEN;
  }

  /** `expected` is the token as it was before the rows were read, so a branch that finished since is not undone. */
  async install(
    run: RunKey,
    plan: Plan,
    state: { frontier: Frontier; retired: string[] },
    expected: string,
  ): Promise<boolean> {
    const fields = encodeFrontier(plan, state.frontier, state.retired, nanoid());
    return (await this.#redis.installFrontier(keyOf(run), expected, fields, this.#lifetimeMs)) === 1;
  }

  /** Undefined if the run has no frontier. */
  async liveTasks(run: RunKey): Promise<number | undefined> {
    const live = await this.#redis.hget(keyOf(run), "live");
    return live === null ? undefined : Number(live);
  }

  async renew(run: RunKey): Promise<void> {
    await this.#redis.pexpire(keyOf(run), this.#lifetimeMs);
  }

  async forget(run: RunKey): Promise<void> {
    await this.#redis.del(keyOf(run));
  }
}

function keyOf(run: RunKey): string {
  return `${PREFIX}:run:${runKeyOf(run)}`;
}
