import type { Failure } from "@drover/core";
import * as z from "zod";
import type { Exchange } from "./chat-client.ts";
import type { Provider } from "./providers.ts";
import { readRetryAfterMs } from "./retry-after.ts";

const optionalText = z.string().optional().catch(undefined);

const errorFields = z.object({
  message: optionalText,
  code: optionalText,
  type: optionalText,
  details: z.array(z.object({ retryDelay: optionalText })).catch([]),
});

/** Gemini wraps the whole error in a list. */
const errorSchema = z
  .union([errorFields, z.tuple([z.object({ error: errorFields })]).transform(([{ error }]) => error)])
  .catch({ details: [] });

const NO_QUOTA_CODES = new Set([
  "insufficient_quota",
  "billing_hard_limit_reached",
  "billing_not_active",
  "billing_error",
]);
const FILTERED_CODES = new Set(["content_filter", "content_policy_violation"]);

// Anthropic and Gemini report these as a plain 400, which only its wording tells from a faulty request.
const NO_CREDIT_MESSAGE = /^Your credit balance is too low/;
const BAD_KEY_MESSAGE = /^(API key not valid|API key expired|Please pass a valid API key)/;

export function judgeRejection(
  { status, headers, error, message: wholeMessage }: Extract<Exchange, { kind: "rejected" }>,
  provider: Provider,
  nowMs: number,
): Failure {
  const { message = wholeMessage, code = "", type = "", details } = errorSchema.parse(error);
  const failure = (errorCode: Failure["code"], what: string, recourse: Failure["recourse"] = { kind: "none" }) => ({
    code: errorCode,
    summary: `The provider "${provider.name}" answered ${status} and ${what}`,
    detail: message,
    recourse,
  });

  if (status === 402 || NO_QUOTA_CODES.has(code) || NO_QUOTA_CODES.has(type) || NO_CREDIT_MESSAGE.test(message)) {
    return failure("QuotaExhausted", "has no quota left for this account");
  }
  if (status === 401 || status === 403 || BAD_KEY_MESSAGE.test(message)) {
    return failure("ProviderAuthFailed", describeKeyProblem(provider));
  }
  if (FILTERED_CODES.has(code)) return failure("ModelRefused", "filtered the prompt");

  const retryDelay = details.find((detail) => detail.retryDelay !== undefined)?.retryDelay;
  const retryAfterMs = readRetryAfterMs(headers, retryDelay, nowMs);
  if (status === 429) return failure("RateLimited", "asked for a pause", { kind: "throttled", retryAfterMs });
  if (status === 408 || status === 409 || status >= 500) {
    return failure("ProviderError", "could not serve the request", { kind: "transient", retryAfterMs });
  }
  return failure(
    "ProviderError",
    status < 400 ? "redirected the request; correct its base URL" : "refused the request",
  );
}

function describeKeyProblem({ apiKey, apiKeyEnv }: Provider): string {
  if (apiKeyEnv === undefined) return "wants a key; give it an apiKeyEnv in the config module";
  return apiKey === undefined ? `wants a key; set ${apiKeyEnv}` : `refused the key in ${apiKeyEnv}`;
}
