import type { Desk, Wait } from "@drover/engine";
import { DroverError, hasSettled, type RunReceipt, type RunResponse } from "@drover/spec";
import type { FastifyInstance, FastifyReply } from "fastify";
import { isFromArcFlowClient } from "./authenticate.ts";

/** ArcFlow's Python SDK gives up after 120 s. */
const ARCFLOW_WAIT_SECONDS = 110;

export type Waits = (reply: FastifyReply, seconds?: number) => Wait;

/** A wait ends early when its client hangs up, or when the server closes, which then answers with what there is. */
export function trackWaits(app: FastifyInstance): Waits {
  let closing = false;
  app.addHook("preClose", (done) => {
    closing = true;
    done();
  });
  return (reply, seconds = 0) => ({ waitMs: seconds * 1000, isCalledOff: () => closing || reply.raw.destroyed });
}

/** The whole run, if the request is one that waits for it. What the request asked for is already committed. */
export async function awaitRun(
  { desk, waits }: { desk: Desk; waits: Waits },
  reply: FastifyReply,
  { run_id: runId }: RunReceipt,
  seconds: number | undefined,
): Promise<RunResponse | undefined> {
  const mustSettle = seconds === undefined && isFromArcFlowClient(reply.request);
  if (seconds === undefined && !mustSettle) return undefined;
  const run = await desk.run(runId, waits(reply, seconds ?? ARCFLOW_WAIT_SECONDS)).catch((error: unknown) => {
    // A 503 would say that nothing was stored, and invite a second run.
    if (error instanceof DroverError && error.code === "Unavailable") return undefined;
    throw error;
  });
  if (!mustSettle || (run && hasSettled(run.status))) return run;
  // These clients would take any 2xx for a finished run with no output.
  throw new DroverError("WaitTimeout", `Run ${runId} is still going. Follow it at GET /v1/runs/${runId}.`);
}
