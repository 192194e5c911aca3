import type { Failure } from "@drover/core";
import type { Exchange } from "./chat-client.ts";
import { judgeRejection } from "./judge-rejection.ts";
import { judgeReply } from "./judge-reply.ts";
import type { Provider } from "./providers.ts";

/** The model's text, or why there is none. */
export function judgeExchange(exchange: Exchange, provider: Provider, nowMs: number): string | Failure {
  switch (exchange.kind) {
    case "answered":
      return judgeReply(exchange.body, provider.name);
    case "rejected":
      return judgeRejection(exchange, provider, nowMs);
    case "too_large":
      return {
        code: "LimitExceeded",
        summary: `The reply from the provider "${provider.name}" is larger than ${exchange.limitBytes} bytes`,
        recourse: { kind: "none" },
      };
    case "broken":
      return {
        code: "ProviderError",
        summary: `The connection to the provider "${provider.name}" failed`,
        detail: describeCause(exchange.cause),
        recourse: { kind: "transient" },
      };
  }
}

/** When a host has several addresses and none answers, Node's error has no message of its own. */
function describeCause(cause: unknown): string {
  if (cause instanceof AggregateError) return cause.errors.map(describeCause).join("; ");
  return cause instanceof Error ? cause.message : String(cause);
}
