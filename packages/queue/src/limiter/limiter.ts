import { parseStored, type ErrorCode } from "@drover/spec";
import type { Redis, Result } from "ioredis";
import { PREFIX } from "../connect.ts";
import { defineScript } from "../scripts.ts";

declare module "ioredis" {
  interface RedisCommander<Context> {
    acquireCall(model: string, calls: string, lane: string, ask: string): Result<string, Context>;
    reportCall(model: string, calls: string, report: string): Result<number, Context>;
    statedLimits(model: string): Result<[rpm: number, tpm: number], Context>;
  }
}

/** A batch's task that would wait longer than this goes back to Postgres instead. */
export const MAX_LINE_MS = 10_000;

export interface CallRequest {
  id: string;
  model: string;
  lane: string;
  isBatch: boolean;
  /** A rough count, which the limiter scales by how such counts have turned out. */
  tokens: number;
  leaseMs: number;
  rpm?: number;
  tpm?: number;
  concurrency?: number;
}

export interface Permit {
  tokens: number;
  requestMs: number;
  msPerToken: number;
  /** The model is down, and this call is let through to see whether it still is. */
  isProbe: boolean;
}

export type WaitReason = "requests" | "tokens" | "concurrency" | "pace" | "pause" | "outage";

export interface Refusal {
  at: number;
  reason: WaitReason;
  /** How the model fails, in an outage. */
  code?: ErrorCode;
}

export interface CallReport {
  outcome: "served" | "throttled" | "failed" | "down" | "cut_off" | "unsent";
  sentAt: number;
  tokens?: number;
  retryAfterMs?: number;
  code?: ErrorCode;
  /** These six are what the reply's headers stated. */
  rpm?: number;
  requestsLeft?: number;
  requestsResetMs?: number;
  tpm?: number;
  tokensLeft?: number;
  tokensResetMs?: number;
}

/** How one lane's tasks stand in line for one model. */
export interface Line extends Omit<Refusal, "at"> {
  model: string;
  /** The latest time that any of them was told. */
  line: number;
  spacing: number;
}

/** Each model's limits, for the whole fleet. Emptying Redis loses what was learned, and nothing that is owed. */
export class Limiter {
  readonly #redis: Redis;
  /** By model, until when this process may have calls that count against its concurrency. */
  readonly #leasedUntil = new Map<string, number>();

  constructor(redis: Redis) {
    this.#redis = redis;
    defineScript(redis, "acquireCall", 3, ...withSharedParts("acquire-call.lua"));
    defineScript(redis, "reportCall", 2, ...withSharedParts("report-call.lua"));
    defineScript(redis, "statedLimits", 1, ...withSharedParts("stated-limits.lua"));
  }

  async acquire(request: CallRequest, now: number): Promise<Permit | Refusal> {
    const { model, lane, concurrency, leaseMs } = request;
    const hasCalled = now < (this.#leasedUntil.get(model) ?? 0);
    const ask = JSON.stringify({ ...request, model: model.toWellFormed(), now, maxLineMs: MAX_LINE_MS, hasCalled });
    if (concurrency) this.#leasedUntil.set(model, now + leaseMs);
    return parseStored(await this.#redis.acquireCall(...keysOf(model), laneKey(lane), ask));
  }

  /** Gives the number of failures in a row. A call that was made without a permit is reported without one. */
  report(request: CallRequest, permit: Permit | undefined, report: CallReport, now: number): Promise<number> {
    const held = permit && { permit, id: request.concurrency && request.id, estimate: request.tokens };
    return this.#redis.reportCall(...keysOf(request.model), JSON.stringify({ ...report, ...held, now }));
  }

  /** Keeps a call counted against its model's concurrency, also in a Redis that has been emptied. */
  async renew({ id, model, leaseMs }: CallRequest, now: number): Promise<void> {
    this.#leasedUntil.set(model, now + leaseMs);
    await this.#redis.zadd(keysOf(model)[1], now + leaseMs, id);
  }

  async statedLimits(model: string): Promise<{ rpm: number; tpm: number }> {
    const [rpm, tpm] = await this.#redis.statedLimits(keysOf(model)[0]);
    return { rpm: rpm || Infinity, tpm: tpm || Infinity };
  }

  async linesOf(lane: string): Promise<Line[]> {
    const lines = Object.entries(await this.#redis.hgetall(laneKey(lane)));
    return lines.map(([model, line]) => ({ model, ...parseStored<Omit<Line, "model">>(line) }));
  }
}

/** Lua in Redis cannot import, so the parts that the scripts share are put in front of each. */
function withSharedParts(script: string): URL[] {
  const files = ["model-state.lua", "known-limits.lua", "learned-pace.lua", "strays.lua", "pauses.lua", script];
  return files.map((file) => new URL(file, import.meta.url));
}

function keysOf(model: string): [state: string, calls: string] {
  return [`${PREFIX}:model:${model}`, `${PREFIX}:calls:${model}`];
}

function laneKey(lane: string): string {
  return `${PREFIX}:lane:${lane}`;
}
