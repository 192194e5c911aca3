import type { ClientOptions } from "openai";

export class ReplyTooLarge extends Error {}

/**
 * The `fetch` that the SDK is given. Node's own would cut a call off after five silent minutes, follow redirects
 * with the prompt, and inflate a body without bound.
 *
 * Of the SDK's headers only the idempotency key is passed on. The SDK adds others from OPENAI_* variables whichever
 * server it calls, and has no option that stops all of them.
 */
export async function createTransport(
  providerHeaders: Record<string, string | undefined>,
  maxReplyBytes: number,
): Promise<ClientOptions["fetch"]> {
  const { Agent, errors, request } = await import("undici");
  const dispatcher = new Agent({ headersTimeout: 0, bodyTimeout: 0, maxResponseSize: maxReplyBytes });
  const ownHeaders = { accept: "application/json", "content-type": "application/json", "user-agent": "drover" };

  return async (url, { body, headers, signal } = {}) => {
    if (typeof url !== "string" || typeof body !== "string" || !(headers instanceof Headers)) {
      throw new TypeError("The transport carries only JSON requests");
    }
    try {
      const reply = await request(url, {
        dispatcher,
        method: "POST",
        headers: { ...ownHeaders, ...providerHeaders, "idempotency-key": headers.get("idempotency-key") ?? undefined },
        body,
        signal,
      });
      const text = await reply.body.text();
      return new Response(text || null, {
        status: reply.statusCode,
        headers: Object.entries(reply.headers).map(([name, value]): [string, string] => [name, String(value)]),
      });
    } catch (error) {
      throw error instanceof errors.ResponseExceededMaxSizeError ? new ReplyTooLarge() : error;
    }
  };
}
