// The config module of every process in a test fleet.
import { appendFileSync } from "node:fs";

const { TEST_MODEL_URL, TEST_TOOLS_URL, TEST_WITHOUT_TOOL, TEST_JOURNAL } = process.env;

async function callTest(args, { idempotencyKey, runId }, signal) {
  const body = JSON.stringify({ args, idempotencyKey, runId, pid: process.pid });
  const response = await fetch(TEST_TOOLS_URL, { method: "POST", body, signal });
  const { output, error } = await response.json();
  if (error !== undefined) throw new Error(error);
  return output;
}

const tools = {
  /** Does what the test's `tools` say. */
  remote: (args, context) => callTest(args, context, context.signal),
  /** The same, but it goes on when it is told to abort. */
  deaf: (args, context) => callTest(args, context),
  echo: (args) => args.value,
  fail(args) {
    throw new Error(args.message ?? "A scripted failure");
  },
  /** Lets the test count the call, and then kills its worker. */
  async crash(args, context) {
    await callTest(args, context);
    process.kill(process.pid, "SIGKILL");
  },
  /** Appends a line to a file that outlives the worker. No two executions give the same `stamp`. */
  journal({ step, value }, { idempotencyKey, runId }) {
    const stamp = crypto.randomUUID();
    appendFileSync(TEST_JOURNAL, `${JSON.stringify({ runId, idempotencyKey, step, value, stamp })}\n`);
    return { value, stamp };
  },
};

export default {
  defaultModel: "scripted/small",
  providers: { scripted: { baseUrl: TEST_MODEL_URL, models: { small: { price: { input: 1, output: 2 } } } } },
  tools: Object.fromEntries(Object.entries(tools).filter(([name]) => name !== TEST_WITHOUT_TOOL)),
};
