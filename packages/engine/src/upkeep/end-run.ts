import { at, runOutput, type Advance, type Plan } from "@drover/core";
import type { RunKey } from "@drover/queue";
import { settingOf } from "@drover/spec";
import { isUnavailable, type RunChange } from "@drover/store";
import type { Backend } from "../backend/backend.ts";
import { outputBytes, readVariable } from "../scope/read-variable.ts";

type Ending = Exclude<Advance, { kind: "ready" }>;

const UNWRITABLE: RunChange = {
  kind: "fail",
  error: { code: "InternalError", message: "Postgres refused the run's result; see the worker's log." },
};

/** Ends a run whose frontier says so. `depth` is about that of its last tasks. */
export async function endRun(backend: Backend, plan: Plan, run: RunKey, ending: Ending, depth: number): Promise<void> {
  const { runId, generation } = run;
  const change =
    ending.kind === "end" ? await completion(backend, plan, runId, ending.leaves, depth) : overrun(plan, ending.node);
  await backend.store.commit({ runId, generation, change }).catch((error: unknown) => {
    if (isUnavailable(error)) throw error;
    // Postgres would refuse it again at every sweep, and the run would never end.
    backend.log.error({ err: error, runId }, "Postgres refused a run's result");
    return backend.store.commit({ runId, generation, change: UNWRITABLE });
  });
  await releaseRun(backend, plan, run);
}

/** Clears a run that has ended or parked out of Redis, and tells those who wait for it or still work on it. */
export async function releaseRun({ signals, coordinator }: Backend, plan: Plan, run: RunKey): Promise<void> {
  signals.send(run.runId);
  if (!plan.singleLine) await coordinator.forget(run);
}

async function completion(
  backend: Backend,
  plan: Plan,
  runId: string,
  leaves: string[],
  depth: number,
): Promise<RunChange> {
  const { recall, settings } = backend;
  const output = runOutput(await recall.lineages(plan, runId, leaves, depth));
  const bytes = outputBytes(output.refs);
  if (output.refs.length > 1 && bytes > settings.limits.maxValueBytes) {
    const limit = settingOf(settings.limits, "maxValueBytes");
    const message = `The outputs of the run's last nodes come to ${bytes} bytes, more than ${limit}.`;
    return { kind: "fail", error: { code: "LimitExceeded", message } };
  }
  return { kind: "complete", output: JSON.stringify(await readVariable((ref) => recall.value(runId, ref), output)) };
}

function overrun(plan: Plan, place: number): RunChange {
  const { id, step } = at(plan.nodes, place);
  const message = `Node "${id}" was about to run more than max_iterations (${plan.maxVisits}) times.`;
  return {
    kind: "fail",
    error: { code: "IterationLimitReached", message, step_id: at(plan.steps, step).id, node_id: id },
  };
}
