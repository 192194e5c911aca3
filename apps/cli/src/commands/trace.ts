import type { TraceEvent, TraceResponse, TraceStep } from "@drover/spec";
import { EXIT, type ExitCode } from "../command-error.ts";
import { connect } from "../connect.ts";
import { formatTable, print, printJson } from "../terminal.ts";

const STEP_HEADINGS = ["NODE", "STEP", "AGENT", "STATUS", "ATTEMPTS", "TIME", "TOKENS", "COST", "ERROR"];

export async function trace(
  runId: string,
  { verbose, json }: { verbose?: boolean; json?: boolean },
): Promise<ExitCode> {
  const client = await connect();
  const traced = await client.runs.trace(runId);
  if (json) {
    printJson(traced);
    return EXIT.ok;
  }
  // A trace calls every run "Partial" that is neither completed nor failed.
  const status = traced.status === "Partial" ? (await client.runs.get(runId)).status : traced.status;
  print(formatTable(summaryRows(traced, status)));
  print(`\n${formatTable([STEP_HEADINGS, ...traced.steps.map(stepRow)])}`);
  if (verbose) print(`\n${traced.events.map(formatEvent).join("\n")}`);
  if (verbose && !traced.is_complete) print(`${traced.events_dropped} more events were dropped.`);
  return EXIT.ok;
}

function summaryRows(traced: TraceResponse, status: string): string[][] {
  return [
    ["Run", traced.run_id],
    ["Workflow", traced.workflow_name],
    ["Status", status],
    ["Started", traced.started_at],
    ["Time", formatDuration(traced.duration_ms)],
    ["Tokens", String(traced.total_tokens.total_tokens)],
    ["Cost", formatCost(traced.cost_usd)],
  ];
}

function stepRow(step: TraceStep): string[] {
  return [
    step.node_id,
    step.step_id,
    step.agent_name || "-",
    step.status,
    String(step.attempts),
    formatDuration(step.duration_ms),
    String(step.tokens.total_tokens),
    formatCost(step.cost_usd),
    step.error?.error_code ?? "",
  ];
}

function formatEvent({ timestamp, kind: event }: TraceEvent): string {
  const { kind, run_id: _, ...fields } = event;
  const pairs = Object.entries(fields).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
  return [timestamp, kind, ...pairs].join(" ");
}

function formatDuration(durationMs: number | null): string {
  if (durationMs === null) return "-";
  return durationMs < 1000 ? `${Math.round(durationMs)} ms` : `${(durationMs / 1000).toFixed(1)} s`;
}

function formatCost(costUsd: number | null): string {
  return costUsd === null ? "unknown" : `$${Number(costUsd.toFixed(6))}`;
}
