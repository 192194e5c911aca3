import { parsePath, parseTemplate, type Agent, type ExecConfig, type Step } from "@drover/spec";
import { lookUp, type Action, type Gate, type PlannedStep, type PlanSource, type TestStub } from "./plan.ts";
import { mergeReads, readsOf } from "./reads.ts";

const DEFAULT_TIMEOUT_SECONDS = 600;

export function planSteps({ workflow, agents, execConfig }: PlanSource): PlannedStep[] {
  const agentsById = new Map(agents.map((agent) => [agent.id, agent]));
  const places = new Map(workflow.steps.map((step, place) => [step.id, place]));
  const stubs = new Map(Object.entries(execConfig.test?.stub_responses ?? {}));

  return workflow.steps.map((step) => {
    const action = planAction(step, agentsById);
    // A tool may not be safe to repeat, so only a policy written on its own step repeats it.
    const inheritedRetry = action.type === "tool" ? undefined : (execConfig.retry ?? workflow.retry_policy);
    return {
      id: step.id,
      action,
      reads: actionReads(action),
      timeoutMs: (step.timeout_seconds ?? execConfig.step_timeout_secs ?? DEFAULT_TIMEOUT_SECONDS) * 1000,
      retry: step.retry_policy ?? inheritedRetry,
      fallback: step.fallback_step_id === undefined ? undefined : lookUp(places, step.fallback_step_id),
      gate: planGate(step, action),
      saveAs: step.save_as === undefined ? undefined : parsePath(step.save_as),
      stub: planStub(stubs.get(`step_${step.order}`) ?? stubs.get(step.id)),
    };
  });
}

function planAction(step: Step, agents: ReadonlyMap<string, Agent>): Action {
  if (step.type === "tool") return { type: "tool", tool: step.tool, args: parseTemplate(step.args) };
  const agent = lookUp(agents, step.agent_id);
  if (agent.model === undefined) throw new TypeError(`The model of agent "${agent.id}" was not resolved`);
  const prompt = step.prompt === undefined ? undefined : parseTemplate(step.prompt);
  return { type: "agent", agent, model: agent.model, prompt };
}

function actionReads(action: Action): PlannedStep["reads"] {
  if (action.type === "tool") return action.args.reads;
  return mergeReads([readsOf("state"), action.prompt?.reads ?? readsOf("input")]);
}

/** A step that can act on the world asks first; any other shows its work. */
function planGate({ hitl }: Step, action: Action): Gate | undefined {
  if (!hitl?.interrupt) return undefined;
  return {
    approvalKey: hitl.approval_key,
    when: hitl.when ?? (action.type === "tool" ? "before" : "after"),
    timeoutMs: hitl.timeout_seconds * 1000,
    onReject: hitl.on_reject,
  };
}

function planStub(stub: NonNullable<ExecConfig["test"]>["stub_responses"][string] | undefined): TestStub | undefined {
  if (!stub) return undefined;
  const { output, then_output: thenOutput, fail_times: failures } = stub;
  return { failures: failures ?? 0, output: failures === undefined ? (output ?? thenOutput) : (thenOutput ?? output) };
}
