import { Annotation, END, START, StateGraph } from "@langchain/langgraph";
import { PostgresSaver } from "@langchain/langgraph-checkpoint-postgres";
import { Pool } from "pg";
import { type Contender, oneByOne, type Site } from "../contender.ts";
import { freshPostgres } from "../servers.ts";
import { step } from "../step.js";
import type { Workload } from "../workloads.ts";
import { PINS } from "./install.ts";

const POOL_SIZE = 20;
const IN_FLIGHT = 50;

const State = Annotation.Root({
  value: Annotation<string>(),
  parts: Annotation<string[]>({ reducer: (parts, more) => parts.concat(more), default: () => [] }),
});

/** LangGraph as a library, writing each checkpoint to Postgres before it goes on. */
export async function startLangGraph(site: Site): Promise<Contender> {
  const postgres = await freshPostgres(site);
  const checkpointer = new PostgresSaver(new Pool({ connectionString: postgres.url, max: POOL_SIZE }));
  await checkpointer.setup();
  const graph = buildGraph(site.workload).compile({ checkpointer });

  const runOne = async (id: string) =>
    (await graph.invoke({ value: id }, { configurable: { thread_id: id }, durability: "sync" })).value;
  return {
    versions: { LangGraph: PINS["@langchain/langgraph"], ...postgres.versions },
    run: oneByOne(site.workload.inFlight ?? IN_FLIGHT, runOne),
  };
}

function buildGraph({ shape: { kind, names }, holdMs }: Workload) {
  const graph = new StateGraph<typeof State.spec, typeof State.State, typeof State.Update, string>(State);
  if (kind === "chain") {
    for (const [index, name] of names.entries()) {
      graph.addNode(name, async ({ value }) => ({ value: await step(name, value, holdMs) }));
      graph.addEdge(names[index - 1] ?? START, name);
    }
    return graph.addEdge(names.at(-1)!, END);
  }

  graph.addNode("split", async ({ value }) => ({ value: await step("split", value, holdMs) }));
  graph.addNode("join", async ({ parts }) => ({ value: await step("join", parts.toSorted().join(""), holdMs) }));
  for (const name of names) {
    graph.addNode(name, async ({ value }) => ({ parts: [await step(name, value, holdMs)] })).addEdge("split", name);
  }
  return graph
    .addEdge(START, "split")
    .addEdge([...names], "join")
    .addEdge("join", END);
}
