import { clipDetail, type Failure, type Note, type Usage } from "@drover/core";
import type { Agent } from "@drover/spec";
import type { ChatClient, ChatRequest, Exchange } from "./chat-client.ts";
import { judgeExchange } from "./judge-exchange.ts";
import type { CostOf } from "./pricing.ts";
import type { Provider } from "./providers.ts";
import { readStatedLimits, type StatedLimits } from "./stated-limits.ts";
import { readTokens } from "./tokens.ts";

export interface ModelCall {
  /** As `resolve` gave it. */
  model: string;
  agent: Pick<Agent, "instructions" | "params">;
  context: string;
  idempotencyKey: string;
  signal: AbortSignal;
  note: Note;
  onLimits?: (limits: StatedLimits) => void;
}

export type CallOutcome =
  | { kind: "output"; output: string; usage: Usage }
  | { kind: "failure"; failure: Failure; usage: Usage; mayBeBilled?: true };

export interface Endpoint {
  provider: Provider;
  chat: ChatClient;
  costOf: CostOf;
}

const NEVER_SENT = new Set<unknown>([
  "ECONNREFUSED",
  "ENOTFOUND",
  "EAI_AGAIN",
  "ENETUNREACH",
  "EHOSTUNREACH",
  "UND_ERR_CONNECT_TIMEOUT",
]);

export async function callModel(endpoint: Endpoint, modelId: string, call: ModelCall): Promise<CallOutcome> {
  const { provider, chat, costOf } = endpoint;
  const { agent, context, signal, note } = call;
  const provider_id = provider.name;
  signal.throwIfAborted();

  note("ProviderRequestSent", {
    provider_id,
    model_id: modelId,
    max_tokens: agent.params?.max_tokens ?? null,
    prompt_size_bytes: Buffer.byteLength(agent.instructions) + Buffer.byteLength(context),
  });
  const sentAtMs = performance.now();
  const exchange = await chat(buildRequest(provider, modelId, call), call.idempotencyKey, signal);
  const latencyMs = Math.round(performance.now() - sentAtMs);
  call.onLimits?.(readStatedLimits("headers" in exchange ? exchange.headers : undefined));

  const tokens = readTokens("body" in exchange ? exchange.body : undefined);
  const usage = { promptTokens: tokens.prompt, completionTokens: tokens.completion, costUsd: costOf(modelId, tokens) };
  if (exchange.kind === "answered") {
    note("ProviderResponseReceived", {
      provider_id,
      model_id: modelId,
      tokens: {
        prompt_tokens: tokens.prompt,
        completion_tokens: tokens.completion,
        total_tokens: tokens.prompt + tokens.completion,
      },
      latency_ms: latencyMs,
    });
  }

  const verdict = judgeExchange(exchange, provider, Date.now());
  if (typeof verdict === "string") return { kind: "output", output: verdict, usage };

  if (verdict.recourse.kind === "throttled") {
    const { retryAfterMs } = verdict.recourse;
    const retry_after_seconds = retryAfterMs === undefined ? null : Math.ceil(retryAfterMs / 1000);
    note("ProviderRateLimited", { provider_id, retry_after_seconds });
  } else {
    note("ProviderError", { provider_id, error_code: "provider_call_failed", error_message: verdict.summary });
  }
  return {
    kind: "failure",
    failure: { ...verdict, detail: fitDetail(verdict.detail, provider.apiKey) },
    usage,
    ...(mayBeBilled(exchange) && { mayBeBilled: true }),
  };
}

/** A request that was rejected, or that never reached a server, is free. Of any other failure that is not known. */
function mayBeBilled(exchange: Exchange): boolean {
  if (exchange.kind !== "broken") return exchange.kind !== "rejected";
  const causes: unknown[] = exchange.cause instanceof AggregateError ? exchange.cause.errors : [exchange.cause];
  return !causes.every((cause) => cause instanceof Error && "code" in cause && NEVER_SENT.has(cause.code));
}

function buildRequest(provider: Provider, modelId: string, { agent, context }: ModelCall): ChatRequest {
  // Named one by one, because `params` also carries its author's annotations.
  const { temperature, top_p, frequency_penalty, presence_penalty, seed, stop, reasoning_effort, max_tokens } =
    agent.params ?? {};
  const params = { temperature, top_p, frequency_penalty, presence_penalty, seed, stop, reasoning_effort };
  const messages: ChatRequest["messages"] = [{ role: "user", content: context }];
  if (agent.instructions.trim() !== "") messages.unshift({ role: "system", content: agent.instructions });
  return { model: modelId, messages, ...params, [provider.maxTokensField]: max_tokens };
}

/** Servers quote the key that they refused. It is removed before the cut, which could otherwise leave half of it. */
function fitDetail(detail: string | undefined, apiKey: string | undefined): string | undefined {
  if (!detail) return undefined;
  return clipDetail(apiKey === undefined ? detail : detail.replaceAll(apiKey, "[redacted]"));
}
