import * as z from "zod";
import { atMostOneOf, fields, section } from "./section.ts";
import { count, durationSeconds, jsonSchema, nonBlank, spelled, wholeNumber } from "./values.ts";

const recoverySchema = section(
  fields({
    max_retries: count.optional(),
    max_attempts: wholeNumber.min(1).optional(),
    on_failure: z.literal("retry_with_backoff").optional(),
    on_needs_input: z.enum(["agent_reask", "fail_run"]).default("agent_reask"),
    on_fatal: z.enum(["hitl_escalate", "fail_run"]).default("fail_run"),
  }).check(atMostOneOf("max_retries", "max_attempts")),
).transform((written) => {
  const { max_retries, max_attempts = 1, on_failure: _onFailure, ...rest } = written;
  return { max_retries: max_retries ?? max_attempts - 1, ...rest };
});

export const bindingSchema = section(
  fields({
    id: nonBlank,
    kind: z.enum(["browser_automation", "schedule_trigger", "http_callback", "custom"]).default("custom"),
    attach_to_step_id: nonBlank,
    mode: spelled({
      async_callback: "async_callback",
      async: "async_callback",
      sync_tool: "sync_tool",
      monitor: "monitor",
    }).prefault("async_callback"),
    outcome_schema: jsonSchema.optional(),
    timeout_seconds: durationSeconds.optional(),
    recovery: recoverySchema.optional(),
  }),
).meta({ id: "Binding" });

export type Binding = z.output<typeof bindingSchema>;
