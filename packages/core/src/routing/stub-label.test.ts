import { expect, test } from "vitest";
import { edgesOf, planOfSketch } from "../../../../test/support/plans.ts";
import { stubLabel } from "../index.ts";

const label = (condition: string, to?: string) => ({ from: "router", condition, ...(to && { to }) });
const deeper = [label("deeper", "inner"), ...edgesOf("inner>start")];

test.each([
  ["the last label that leads forward", [label("a", "x"), label("b", "y"), label("again", "start")], "b"],
  ["a node rather than the end", [label("on", "x"), label("stop")], "on"],
  ["the end rather than the loop", [label("stop"), ...deeper], "stop"],
  ["further into the loop rather than back", [...deeper, label("again", "start")], "deeper"],
  ["the last label if all lead back", [label("again", "start"), label("stay", "router")], "stay"],
  ["no label meant for a failure", [label("a", "x"), label("b", "y"), { ...label("c", "z"), on: "failure" }], "b"],
  ["nothing where there is one label", [label("a", "x")], undefined],
  ["nothing where there is another way out", [label("a", "x"), label("b", "y"), ...edgesOf("router>z")], undefined],
])("the stub answers %s", (_, edges, expected) => {
  const plan = planOfSketch({ edges: [...edgesOf("start>router"), ...edges] });
  expect(
    stubLabel(
      plan,
      plan.nodes.find(({ id }) => id === "router")!,
    ),
  ).toBe(expected);
});
