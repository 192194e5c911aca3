import type { Agent } from "../format/agent.ts";
import { isJsonObject } from "../json.ts";
import { child, elements, type Place } from "../place.ts";

/** Gives the pointer to a field of a canonical agent in the request that it was read from, as its author spelled it. */
export function agentLocator(body: unknown): (agentId: string, field: keyof Agent) => string {
  const request: Place = { value: isJsonObject(body) ? body : undefined, path: "" };
  const beside = child(request, "agents");
  const list = beside.value === undefined ? child(child(request, "workflow"), "agents") : beside;
  // Of an agent that is listed several times, the first listing is the one that stays in the map.
  const listings = elements(list).toReversed();
  const agents = new Map(listings.map((agent) => [child(agent, "id").value, agent]));

  return (agentId, field) => {
    const agent = agents.get(agentId) ?? list;
    const provider = child(agent, "provider");
    const spellings = field === "model" ? [child(provider, "provider_id"), provider] : [child(provider, field)];
    return (spellings.find(({ value }) => value !== undefined) ?? child(agent, field)).path;
  };
}
