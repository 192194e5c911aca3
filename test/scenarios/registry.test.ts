import { expect } from "vitest";
import { chain, toolStep } from "../support/workflows.ts";
import { echo, gate, scenarios } from "./scenario.ts";

const test = scenarios();

const saying = (text: string) => chain(echo("a", text));
const publish = (fleet, name: string, version: string, body: object = saying(version)) =>
  fleet.request("PUT", `/v1/workflows/${name}/versions/${version}`, { body });

test("a version never changes: the same content in any spelling is 200, and other content 409", async ({ fleet }) => {
  const first = await publish(fleet, "fixed", "1.0.0");
  const definition = { ...saying("1.0.0").workflow, execution_mode: "Linear", retry_policy: null };

  expect(first.body.schema_hash).toMatch(/^sha256:[\da-f]{64}$/);
  expect(await publish(fleet, "fixed", "1.0.0", { definition })).toMatchObject({ status: 200, body: first.body });
  expect(await publish(fleet, "fixed", "1.0.0", saying("other"))).toMatchObject({
    status: 409,
    body: { error: { code: "VersionConflict" } },
  });

  const fetched = await fleet.client.workflows.get("fixed", "1.0.0");
  expect(fetched).toMatchObject({ ...first.body, definition: saying("1.0.0") });
  expect((await publish(fleet, "fixed", "1.0.0", fetched.definition)).status).toBe(200);
});

test("of rival publishers of one version, one wins", async ({ fleet }) => {
  const answers = await Promise.all(["a", "b", "c"].map((text) => publish(fleet, "raced", "1.0.0", saying(text))));

  expect(answers.map(({ status }) => status).toSorted((a, b) => a - b)).toEqual([200, 409, 409]);
});

test("a range gives its highest version, and a pre-release only when it names one", async ({ fleet }) => {
  for (const version of ["1.2.0", "1.10.0", "1.2.5", "2.0.0", "2.1.0-beta.1"]) await publish(fleet, "ranged", version);
  const expected = {
    "1.2.0": "1.2.0",
    "=1.2.0": "1.2.0",
    "^1.0.0": "1.10.0",
    "~1.2": "1.2.5",
    "1.*": "1.10.0",
    "*": "2.0.0",
    ">=1.2.1, <1.10": "1.2.5",
    ">=1.2.1,<1.10": "1.2.5",
    "1.0.0 - 1.2.3 || 3": "1.2.0",
    ">=2.1.0-alpha": "2.1.0-beta.1",
    "^3": "WorkflowNotFound",
    latest: "WorkflowNotFound",
  };

  for (const [range, version] of Object.entries(expected)) {
    const { body } = await fleet.request("GET", `/v1/workflows/ranged/resolve?range=${encodeURIComponent(range)}`);
    expect(body.version ?? body.error.code, range).toBe(version);
  }
});

test("an alias can be moved, and a run keeps the version that it started with", async ({ fleet }) => {
  const { workflows } = fleet.client;
  const live = { workflow_ref: { name: "moving", version: "live" } };
  await publish(fleet, "moving", "1.0.0", chain(toolStep("wait", gate("ok")), echo("a", "old")));
  await workflows.setAlias("moving", "live", "1.0.0");
  const early = await fleet.submit(live);
  await early.untilSettled();

  await publish(fleet, "moving", "2.0.0", saying("new"));
  await workflows.setAlias("moving", "live", "2.0.0");
  await early.approve("ok");

  expect(await early.untilSettled()).toMatchObject({ workflow_version: "1.0.0", result: { output: "old" } });
  expect(await fleet.run(live)).toMatchObject({ workflow_version: "2.0.0", result: { output: "new" } });
});

test("any text can be a name", async ({ fleet }) => {
  const name = "team/ö 'x'; -- %00?#";
  await fleet.client.workflows.publish(name, "1.0.0+build", saying("found"));
  await fleet.client.workflows.setAlias(name, "__proto__", "1.0.0+build");

  expect((await fleet.run({ workflow_ref: { name, version: "__proto__" } })).result?.output).toBe("found");
});
