import * as z from "zod";
import { dictionaryOf } from "./collections.ts";
import { retryPolicySchema } from "./retry-policy.ts";
import { atMostOneOf, fields, section } from "./section.ts";
import { count, durationSeconds, json, jsonObject } from "./values.ts";

const stubSchema = section(
  fields({ output: json.optional(), fail_times: count.optional(), then_output: json.optional() }),
);

const stubsSchema = dictionaryOf(stubSchema);

const testSchema = section(
  fields({ stub_responses: stubsSchema.optional(), steps: stubsSchema.optional() }).check(
    atMostOneOf("stub_responses", "steps"),
  ),
).transform(({ stub_responses, steps, ...annotations }) => ({
  stub_responses: stub_responses ?? steps ?? {},
  ...annotations,
}));

export const execConfigSchema = section(
  fields({
    retry: retryPolicySchema.optional(),
    workflow_timeout_secs: durationSeconds.optional(),
    step_timeout_secs: durationSeconds.optional(),
    recovery_enabled: z.boolean().optional(),
    stream: section(fields({ enabled: z.boolean().default(false) })).optional(),
    initial_state: jsonObject.optional(),
    test: testSchema.optional(),
  }),
).meta({ id: "ExecConfig" });

export type StubResponse = z.output<typeof stubSchema>;
export type ExecConfig = z.output<typeof execConfigSchema>;
