import type { Forecast } from "@drover/spec";
import type { Usage } from "./usage.ts";

export interface SampleFigures {
  sampled: number;
  failed: number;
  remaining: number;
  usage: Usage;
  steps: { step: number; attempts: number; tokens: number; busyMs: number; startedAt: number; finishedAt: number }[];
}

/** What is known of one model's limits, and the steps that call it. */
export interface ModelCeiling {
  steps: ReadonlySet<number>;
  rpm?: number;
  tpm?: number;
  concurrency?: number;
}

/** Scales a sample to the rest of its batch. The duration is that of the tightest bound: the slots, or a model's limit. */
export function forecastFrom(figures: SampleFigures, slots: number, ceilings: readonly ModelCeiling[]): Forecast {
  const { sampled, failed, remaining, usage, steps } = figures;
  const scale = remaining / sampled;
  const total = (measure: "attempts" | "tokens" | "busyMs", among?: ReadonlySet<number>) =>
    steps.reduce((sum, figure) => sum + (among?.has(figure.step) === false ? 0 : figure[measure] * scale), 0);

  const tookMs = Math.max(0, Math.max(...steps.map((s) => s.finishedAt)) - Math.min(...steps.map((s) => s.startedAt)));
  const boundsMs = [
    tookMs * Math.min(scale, Math.max(1, remaining / Math.max(sampled, slots))),
    total("busyMs") / slots,
    ...ceilings.flatMap(({ steps: among, rpm = Infinity, tpm = Infinity, concurrency = Infinity }) => [
      (total("attempts", among) / rpm) * 60_000,
      (total("tokens", among) / tpm) * 60_000,
      total("busyMs", among) / concurrency,
    ]),
  ];
  return {
    sampled,
    remaining,
    cost_usd: usage.costUsd === null ? null : usage.costUsd * scale,
    tokens: Math.round((usage.promptTokens + usage.completionTokens) * scale),
    duration_seconds: Math.ceil(Math.max(...boundsMs) / 1000),
    failure_rate: failed / sampled,
  };
}
