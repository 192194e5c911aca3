import { expect } from "vitest";
import { testWithFleet } from "./fleet.ts";
import { until } from "./until.ts";
import { agentStep, chain, fanOut } from "./workflows.ts";

const test = testWithFleet();

test("a fleet's processes reach the scripted model and the scripted tools", async ({ fleet, model, tools }) => {
  model.script(() => "from the model");
  tools.script(({ args }) => args.previous);

  const run = await fleet.run(fanOut([agentStep("ask"), "look"]), { input: "from the input" });

  expect(run).toMatchObject({ status: "Completed", result: { output: '["from the model","from the input"]' } });
  expect(await fleet.request("GET", `/v1/runs/${run.run_id}`)).toMatchObject({ status: 200, body: run });
});

test("a held call shows its abort, and a case does not see the calls of the one before", async ({ fleet, tools }) => {
  tools.hold("slow");
  const run = await fleet.submit(chain("slow"));
  const call = await tools.untilCalled("slow");

  await run.cancel();

  await until(() => call.aborted);
  expect(tools.calls).toEqual([call]);
});
