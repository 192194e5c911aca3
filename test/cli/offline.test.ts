import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { createSandbox, type Sandbox } from "./sandbox.ts";

let box: Sandbox;
beforeEach(() => {
  box = createSandbox();
  return box.remove;
});

const MISTAKEN = `name: typos
steps:
  - agent_id: writter
    save_to: draft
agents:
  - { id: writer, instructions: Write. }
`;

test("validate names the file, line, column and pointer of every problem", async () => {
  box.write("typos.yaml", MISTAKEN);

  const { code, stdout } = await box.drover(["validate", "typos.yaml"]);

  expect(code).toBe(4);
  expect(stdout).toContain("typos.yaml:3:5: /steps/0/agent_id: ");
  expect(stdout).toContain("typos.yaml:4:5: /steps/0/save_to: ");
});

test("validate judges each file, and an unreadable one decides the exit code", async () => {
  box.write("bare.json", { name: "bare", steps: [{ agent_id: "a" }] });
  box.write("cut.json", '{"name":');

  const { code, stdout } = await box.drover(["validate", "--format", "json", "bare.json", "cut.json", "none.json"]);

  expect(code).toBe(1);
  expect(JSON.parse(stdout)).toMatchObject({
    valid: false,
    files: [
      { file: "bare.json", status: "valid", notes: [expect.stringContaining("no agents")] },
      { file: "cut.json", status: "invalid", problems: [{ line: 1, column: 9 }] },
      { file: "none.json", status: "unreadable" },
    ],
  });
});

test("run refuses bad input before it starts a server, and blames the right source", async () => {
  box.write("bare.json", { name: "bare", steps: [{ agent_id: "a" }] });
  box.write("agents.yaml", "agents:\n  - id: a\n    instructions: 7\n");
  const run = (...args) => box.drover(["run", "bare.json", ...args]);

  const refusals = await Promise.all([
    run("--input", "x"),
    run("--input", "x", "--agents", "agents.yaml"),
    run("--input", "x", "--state", "{a:1}"),
    run(),
  ]);

  expect(refusals).toEqual(
    ["bare.json:5:7: /steps/0/agent_id", "agents.yaml:3:5: /agents/0/instructions", "--state:1:2", "--input TEXT"].map(
      (place) => ({ code: 4, stdout: "", stderr: expect.stringContaining(place) }),
    ),
  );
  expect(readdirSync(box.dataDir)).toEqual([]);
});

test("init overwrites nothing unasked", async () => {
  box.write("workflow.yaml", "mine");

  expect(await box.drover(["init"])).toMatchObject({ code: 1, stderr: expect.stringContaining("--force") });
  expect(readFileSync(join(box.folder, "workflow.yaml"), "utf8")).toBe("mine");
  expect(existsSync(join(box.folder, "drover.config.mjs"))).toBe(false);

  expect(await box.drover(["init", "--force"])).toMatchObject({ code: 0 });
  expect(await box.drover(["validate", "workflow.yaml"])).toMatchObject({ code: 0 });
});

test.each([
  [["api"], {}, 2, /DATABASE_URL[^]*REDIS_URL[^]*DROVER_API_KEY/],
  [["valdate"], {}, 2, /Did you mean validate/],
  [["trace", "1"], {}, 1, /Start `drover dev`/],
  [["trace", "1"], { DROVER_URL: "http://127.0.0.1:8080" }, 2, /DROVER_API_KEY is not/],
])("%j with %j says what is missing", async (args, env, code, message) => {
  expect(await box.drover(args, env)).toEqual({ code, stdout: "", stderr: expect.stringMatching(message) });
});
