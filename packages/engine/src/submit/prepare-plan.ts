import { hash } from "node:crypto";
import { STUB_MODEL } from "@drover/agents";
import { compile, type Plan, type PlanSource } from "@drover/core";
import {
  checkStubKeys,
  firstProblems,
  type Budget,
  type Definition,
  type ExecConfig,
  type RunRequest,
  type WorkflowSource,
} from "@drover/spec";
import { LRUCache } from "lru-cache";
import type { Backend } from "../backend/backend.ts";
import type { Registry } from "../registry/registry.ts";
import { checkPriced } from "./check-priced.ts";
import { obstacles } from "./check-runnable.ts";
import { refusal } from "./refusal.ts";

export interface PreparedPlan {
  plan: Plan;
  planHash: string;
  workflowVersion: string | undefined;
}

type Stored = Omit<PreparedPlan, "workflowVersion">;

/** Short, so that a plan is saved again soon if Postgres should be restored to a time before it. */
const REMEMBER_MS = 10_000;

interface DraftPlan {
  /** If so, the plan is known to run here, and `store` writes nothing. */
  isStored: boolean;
  /** Checks that the plan can run here, within this budget, and stores it under its hash. */
  store: (budget?: Budget) => Promise<PreparedPlan>;
}

export type PreparePlan = (request: Pick<RunRequest, "source" | "execConfig">, body: unknown) => Promise<DraftPlan>;

/** Fixes everything that a run will depend on. */
export function planPreparer(backend: Backend, registry: Registry): PreparePlan {
  const serials = new WeakMap<Definition, number>();
  let lastSerial = 0;
  const recent = new LRUCache<string, Stored>({ max: 200, maxSize: 16 * 1024 * 1024, ttl: REMEMBER_MS });

  return async ({ source, execConfig }, body) => {
    const { definition, version } =
      source.kind === "ref" ? await registry.resolve(source.name, source.version) : { ...source, version: undefined };
    if (!serials.has(definition)) serials.set(definition, ++lastSerial);
    const key = `${serials.get(definition)} ${JSON.stringify(execConfig)}`;
    const known = recent.get(key);

    async function storeAnew(budget: Budget | undefined): Promise<Stored> {
      const strayStubs = checkStubKeys(definition.workflow, execConfig, body);
      if (strayStubs.length > 0) throw refusal(strayStubs);
      const { size, ...made } = await store(backend, definition, execConfig, source.kind, body, budget);
      recent.set(key, made, { size });
      return made;
    }

    return {
      isStored: known !== undefined,
      async store(budget) {
        if (known) await checkPriced(backend, known.plan, budget);
        return { ...(known ?? (await storeAnew(budget))), workflowVersion: version };
      },
    };
  };
}

async function store(
  backend: Backend,
  definition: Definition,
  execConfig: ExecConfig,
  from: WorkflowSource["kind"],
  body: unknown,
  budget: Budget | undefined,
) {
  // An agent that has no model is an obstacle, unless tests stub every step of it.
  const agents = definition.agents.map((agent) => {
    const resolution = backend.models.resolve(agent);
    return { ...agent, model: resolution.ok ? resolution.model : STUB_MODEL };
  });
  const planSource: PlanSource = { workflow: definition.workflow, agents, execConfig };
  const plan = compile(planSource);

  const found = firstProblems(obstacles(backend, definition, plan, body));
  const problems = found.map(({ path, message }) => ({ path: from === "ref" ? "/workflow_ref" : path, message }));
  if (found[0]) throw refusal(problems, found[0].code);
  await checkPriced(backend, plan, budget);

  const source = JSON.stringify(planSource);
  const planHash = hash("sha256", source, "base64url").slice(0, 22);
  const simulated = plan.steps.some(
    ({ stub, action }) => stub || (action.type === "agent" && action.model === STUB_MODEL),
  );
  await backend.store.savePlan({ hash: planHash, workflowName: plan.name, simulated, source });
  return { plan, planHash, size: source.length };
}
