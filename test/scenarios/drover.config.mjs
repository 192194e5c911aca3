// The fleet's usual config, with the providers and tools that only scenarios need.
import usual from "../support/drover.config.mjs";

const cyclic = {};
cyclic.self = cyclic;

const ODD_VALUES = { bigint: 1n, cyclic, nothing: undefined, date: new Date(0) };

export default {
  ...usual,
  providers: { ...usual.providers, keyed: { baseUrl: process.env.TEST_MODEL_URL, apiKeyEnv: "TEST_MODEL_KEY" } },
  grants: ["payments"],
  tools: {
    ...usual.tools,
    refund: {
      inputSchema: {
        type: "object",
        properties: { order: { type: "string" } },
        required: ["order"],
        additionalProperties: { type: "number" },
      },
      permissions: ["payments"],
      handler: usual.tools.remote,
    },
    wipe: { permissions: ["admin"], handler: usual.tools.remote },
    odd: ({ kind }) => ODD_VALUES[kind],
  },
};
