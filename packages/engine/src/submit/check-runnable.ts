import type { Plan } from "@drover/core";
import { agentLocator, pointer, type Definition, type ErrorCode, type Problem } from "@drover/spec";
import type { Backend } from "../backend/backend.ts";

interface Obstacle extends Problem {
  code: ErrorCode;
}

const UNSUPPORTED_AGENT_FIELDS = ["tools", "output_schema", "memory_config"] as const;

/**
 * Why this installation cannot run a valid workflow. Running it regardless would quietly do less than it says. The
 * pointers lead into `body`, the request that holds the workflow.
 */
export function* obstacles(
  { config, models }: Pick<Backend, "config" | "models">,
  { workflow, agents }: Definition,
  plan: Plan,
  body: unknown,
): Iterable<Obstacle> {
  const locate = agentLocator(body);
  const live = plan.steps.filter(({ stub }) => stub?.output === undefined);
  const liveAgents = new Set(live.flatMap(({ action }) => (action.type === "agent" ? [action.agent.id] : [])));

  for (const agent of agents) {
    if (!liveAgents.has(agent.id)) continue;
    const resolution = models.resolve(agent);
    if (!resolution.ok) {
      yield { code: "ModelNotConfigured", path: locate(agent.id, resolution.field), message: resolution.message };
    }
    for (const field of UNSUPPORTED_AGENT_FIELDS) {
      const value = agent[field];
      if (value === undefined || (Array.isArray(value) && value.length === 0)) continue;
      const message = `Agent "${agent.id}" has "${field}", which Drover does not run. Remove it.`;
      yield { code: "UnsupportedFeature", path: locate(agent.id, field), message };
    }
  }

  for (const [place, { id, action, stub }] of plan.steps.entries()) {
    if (action.type !== "tool" || stub?.output !== undefined) continue;
    const path = pointer("workflow", "steps", place, "tool");
    const calls = `Step "${id}" calls the tool "${action.tool}"`;
    const tool = config.tools[action.tool];
    if (!tool) {
      yield {
        code: "UnknownTool",
        path,
        message: `${calls}, which is not configured. Add it under "tools" in the config module.`,
      };
    }
    for (const permission of tool?.permissions.filter((needed) => !config.grants.includes(needed)) ?? []) {
      const message = `${calls}, which needs the permission "${permission}". Add it to "grants" in the config module.`;
      yield { code: "PermissionDenied", path, message };
    }
  }

  if (workflow.external_bindings?.length) {
    const message = "Drover does not run external bindings. Remove them.";
    yield { code: "UnsupportedFeature", path: pointer("workflow", "external_bindings"), message };
  }
}
