import type { Client } from "@drover/client";
import type { BatchFailures, BatchResponse, Forecast } from "@drover/spec";
import { formatTable, shellQuote } from "../terminal.ts";
import { formatCount, formatDollars, formatDuration } from "./figures.ts";

export type Report = BatchResponse & BatchFailures;

const MAX_MESSAGE_CHARS = 200;

export async function reportOn(client: Client, batch: BatchResponse): Promise<Report> {
  return { ...batch, ...(batch.counts.failed > 0 ? await client.batches.failures(batch.batch_id) : { failures: [] }) };
}

export function describeBatch(report: Report): string {
  const { batch_id: id, workflow_name: workflow, status, total, counts, forecast, failures } = report;
  const tally = Object.entries(counts).flatMap(([name, count]) => (count > 0 ? [`${formatCount(count)} ${name}`] : []));
  const causes = failures.map(({ code, count, example: { id: item, error } }) => {
    return [formatCount(count), code, `such as item ${item}: ${error.message}`.slice(0, MAX_MESSAGE_CHARS)];
  });
  return [
    `Batch ${id} (${workflow}): ${status}`,
    report.hold_reason ?? report.waiting_reason,
    `Items: ${tally.join(", ")}, of ${formatCount(total)}`,
    describeUsage(report),
    forecast && status !== "Completed" && describeForecast(forecast),
    causes.length > 0 && `Failures:\n${formatTable(causes).replace(/^/gm, "  ")}`,
    report.simulated && "This batch is simulated: the stub model or a test stub stands in for a real model.",
  ]
    .filter(Boolean)
    .join("\n");
}

function describeUsage({ usage, budget }: BatchResponse): string {
  const used = amounts(usage.cost_usd, usage.prompt_tokens + usage.completion_tokens);
  return `Used: ${used}${budget ? `, of a budget of ${amounts(budget.max_cost_usd, budget.max_tokens)}` : ""}`;
}

function describeForecast({ sampled, remaining, cost_usd, tokens, duration_seconds, failure_rate }: Forecast): string {
  const figures = `${amounts(cost_usd, tokens)}, ${formatDuration(duration_seconds)}, ${(failure_rate * 100).toFixed(1)}% failing`;
  return `Forecast from ${formatCount(sampled)} items for the other ${formatCount(remaining)}: ${figures}`;
}

function amounts(dollars: number | null | undefined, tokens: number | undefined): string {
  const parts = [
    typeof dollars === "number" && formatDollars(dollars),
    tokens !== undefined && `${formatCount(tokens)} tokens`,
  ];
  return parts.filter(Boolean).join(" and ");
}

export function batchCommand(...words: string[]): string {
  return ["drover", "batch", ...words].map(shellQuote).join(" ");
}

/** What the reader can do about a batch that has stopped short. `following` are the options that follow it again. */
export function nextStep(batch: BatchResponse, following: string[]): string | undefined {
  const { batch_id: id, status, pause_cause: cause, budget, counts } = batch;
  if (status === "Paused") {
    const caps = [
      ...(budget?.max_cost_usd === undefined ? [] : ["--max-cost", "DOLLARS"]),
      ...(budget?.max_tokens === undefined ? [] : ["--max-tokens", "COUNT"]),
    ];
    return `To go on: ${batchCommand("resume", id, ...(cause === "budget" ? caps : []), ...following)}`;
  }
  if (status !== "Completed" || counts.failed === 0) return undefined;
  return `To try the failed items again: ${batchCommand("redrive", id, ...following)}`;
}
