import type { Failure } from "@drover/core";
import * as z from "zod";

/** Some servers answer with a list of parts, of which only the text ones are the answer. */
const partsSchema = z
  .array(z.object({ type: z.string(), text: z.string().optional() }))
  .transform((parts) => parts.map(({ type, text }) => (type === "text" ? text : "")).join(""));

const choiceSchema = z.object({
  finish_reason: z.string().nullish(),
  message: z.object({ content: z.string().or(partsSchema).nullish(), refusal: z.string().nullish() }).nullish(),
});

const completionSchema = z.object({ choices: z.tuple([choiceSchema], z.unknown()) });

/** Gateways that have already sent a 200 report a failure behind them this way. */
const embeddedErrorSchema = z.object({ error: z.object({ message: z.string() }) });

// Servers invent their own words for a normal end, so it is the abnormal ones that are listed.
const FILTERED = /^(content_filter|refusal)/;
const OUT_OF_ROOM = new Set(["length", "max_tokens", "model_length", "model_context_window_exceeded"]);
const INTERRUPTED = new Set(["error", "abort", "insufficient_system_resource"]);

export function judgeReply(body: unknown, providerName: string): string | Failure {
  const choice = completionSchema.safeParse(body).data?.choices[0];
  const finishReason = choice?.finish_reason ?? "";
  if (choice === undefined || INTERRUPTED.has(finishReason)) {
    return {
      code: "ProviderError",
      summary: `The provider "${providerName}" reported success but sent no finished chat completion`,
      detail: embeddedErrorSchema.safeParse(body).data?.error.message,
      recourse: { kind: "transient" },
    };
  }

  // Asking again is paid for and tends to end the same way, so for these two only the author may ask for it.
  const { content, refusal } = choice.message ?? {};
  if (refusal || FILTERED.test(finishReason)) {
    return {
      code: "ModelRefused",
      summary: "The model refused, or its reply was filtered",
      detail: refusal ?? undefined,
      recourse: { kind: "policy" },
    };
  }
  if (OUT_OF_ROOM.has(finishReason)) {
    return {
      code: "ReplyTruncated",
      summary: "The reply was cut off at the token limit; raise the agent's params.max_tokens or ask for less",
      recourse: { kind: "policy" },
    };
  }

  if (content?.trim()) return content;
  return { code: "EmptyReply", summary: "The model answered with no text", recourse: { kind: "transient" } };
}
