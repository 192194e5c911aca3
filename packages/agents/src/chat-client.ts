import type { OpenAI } from "openai";
import type { Provider } from "./providers.ts";
import { createTransport, ReplyTooLarge } from "./transport.ts";

export interface ChatRequest {
  model: string;
  messages: OpenAI.ChatCompletionMessageParam[];
}

/** How one request ended, before anything that the server said is believed. */
export type Exchange =
  /** A 2xx. Its body is undefined if it claimed to be JSON and was not. */
  | { kind: "answered"; body: unknown; headers?: Headers }
  | { kind: "rejected"; status: number; headers: Headers; error: unknown; message: string }
  | { kind: "too_large"; limitBytes: number }
  | { kind: "broken"; cause: unknown };

export type ChatClient = (request: ChatRequest, idempotencyKey: string, signal: AbortSignal) => Promise<Exchange>;

/** The SDK's timer cannot be switched off, and Node fires a longer one at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export async function createChatClient(provider: Provider, maxReplyBytes: number): Promise<ChatClient> {
  const { OpenAI: Client, APIError } = await import("openai");
  const client = new Client({
    baseURL: provider.baseUrl,
    // The SDK insists on a key. The transport sends the real one, or none.
    apiKey: "unused",
    fetch: await createTransport(provider.headers, maxReplyBytes),
    maxRetries: 0,
    timeout: LONGEST_TIMER_MS,
    // OPENAI_LOG would print prompts.
    logLevel: "off",
  });

  return async (request, idempotencyKey, signal) => {
    try {
      const headers = { "idempotency-key": idempotencyKey };
      const { data, response } = await client.chat.completions.create(request, { signal, headers }).withResponse();
      return { kind: "answered", body: data, headers: response.headers };
    } catch (error) {
      signal.throwIfAborted();
      if (error instanceof SyntaxError) return { kind: "answered", body: undefined };
      if (!(error instanceof APIError)) return { kind: "broken", cause: error };
      if (typeof error.status === "number" && error.headers instanceof Headers) {
        const { status, headers, message } = { status: error.status, headers: error.headers, message: error.message };
        return { kind: "rejected", status, headers, error: error.error, message };
      }
      if (error.cause instanceof ReplyTooLarge) return { kind: "too_large", limitBytes: maxReplyBytes };
      return { kind: "broken", cause: error.cause ?? error };
    }
  };
}
