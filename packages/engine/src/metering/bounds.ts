import type { ModelCall } from "@drover/agents";

type Request = Pick<ModelCall, "agent" | "context">;

/** Under a budget every reply needs a cap, or no cost would be the most that a call can cost. */
const BUDGETED_MAX_TOKENS = 4096;

/** Roles, separators and whatever else a server wraps around the two messages. */
const FRAMING_TOKENS = 64;
const BYTES_PER_TOKEN = 4;
const USUAL_REPLY_TOKENS = 500;

function promptBytes({ agent, context }: Request): number {
  return Buffer.byteLength(agent.instructions) + Buffer.byteLength(context);
}

/** Near enough for a rate limit, which is settled afterwards. */
export function likelyTokens(request: Request): number {
  const replyTokens = Math.min(request.agent.params?.max_tokens ?? Infinity, USUAL_REPLY_TOKENS);
  return Math.ceil(promptBytes(request) / BYTES_PER_TOKEN) + replyTokens;
}

/** No tokeniser makes more than one token of a byte. */
export function mostTokens(request: Request): { prompt: number; completion: number } {
  return {
    prompt: promptBytes(request) + FRAMING_TOKENS,
    completion: request.agent.params?.max_tokens ?? BUDGETED_MAX_TOKENS,
  };
}
