import { STUB_MODEL } from "@drover/agents";
import type { Client } from "@drover/client";
import { DroverError } from "@drover/spec";
import example from "../../../../examples/support-ticket.json" with { type: "json" };
import replies from "../../../../examples/support-ticket.replies.json" with { type: "json" };
import { formatTable } from "../terminal.ts";

/** The replies are scripted, so the example spends nothing even when a provider's key is in the environment. */
export async function runExample(client: Client, signal: AbortSignal): Promise<string> {
  const { run_id: runId } = await client.runs.submit({
    ...example,
    agents: example.agents.map((agent) => ({ ...agent, model: STUB_MODEL })),
    exec_config: { test: { stub_responses: replies } },
  });
  const { status, result, error } = await client.runs.wait(runId, { signal });
  if (result === undefined) {
    throw new DroverError(error?.code ?? "InternalError", `The example ended as ${status}. ${error?.message ?? ""}`);
  }

  const { steps } = await client.runs.steps(runId);
  const rows = steps.map(({ node_id, status: stepStatus, output }) => [node_id, stepStatus, preview(output)]);
  return `Example: a support ticket is classified, routed, looked into by three agents at once, and answered.
The run is real and the models' replies are scripted. The workflow is examples/support-ticket.json.

Ticket
${indent(example.input)}

Steps
${indent(formatTable(rows))}

Reply
${indent(result.output)}

Run ${runId}: ${status}`;
}

function preview(output: unknown): string {
  const text = typeof output === "string" ? output : JSON.stringify(output ?? null);
  return text.length > 72 ? `${text.slice(0, 71)}…` : text;
}

function indent(text: string): string {
  return text.replace(/^(?=.)/gm, "  ");
}
