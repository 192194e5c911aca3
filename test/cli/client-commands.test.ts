import { execSync } from "node:child_process";
import { readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { ROOT } from "../support/drover-process.ts";
import { createSandbox } from "./sandbox.ts";

const box = createSandbox();
let dev;

const toolWorkflow = (tool, more = {}) => ({
  name: tool,
  steps: [{ id: "only", type: "tool", tool, args: { input: "{{ input }}", state: "{{ state }}" }, ...more }],
});
const runIdIn = (text) => /Run ([\da-f-]{36})/.exec(text)![1];

beforeAll(async () => {
  box.write(
    "drover.config.mjs",
    `const tried = new Set();
    export default {
      tools: {
        echo: ({ input, state }) => input + (state.suffix ?? ""),
        fails_once(_, { runId }) {
          if (tried.has(runId)) return "second time lucky";
          tried.add(runId);
          throw new Error("not \\u001b[2Jyet");
        },
        hangs: (_, { signal }) => new Promise((resolve) => signal.addEventListener("abort", resolve)),
      },
    };`,
  );
  for (const tool of ["echo", "fails_once", "hangs", "absent"]) box.write(`${tool}.json`, toolWorkflow(tool));
  dev = await box.startDev();
});
afterAll(box.remove);

test("the curl line that dev prints works, and the key is private", async () => {
  const [curl] = await dev.untilPrinted(/curl [^]*?\n\n/);
  const keyFile = join(box.dataDir, "api-key");

  expect(JSON.parse(execSync(curl, { encoding: "utf8", stdio: "pipe" }))).toMatchObject({ status: "Completed" });
  expect(curl).not.toContain(readFileSync(keyFile, "utf8").trim());
  expect([keyFile, join(box.dataDir, "dev.json")].map((file) => statSync(file).mode & 0o777)).toEqual([0o600, 0o600]);
});

test("run gives a pipe the output alone, unchanged", async () => {
  const ran = await box.drover(["run", "echo.json", "--input", "é\u001B[1m", "--state", '{"suffix": "!"}']);

  expect(ran).toMatchObject({ code: 0, stdout: "é\u001B[1m!\n" });
  expect(ran.stderr).not.toContain("simulated");
});

test("the example runs as it is, is called simulated, and can be traced", async () => {
  const { code, stdout, stderr } = await box.drover(["run", join(ROOT, "examples/support-ticket.json"), "--json"]);
  const run = JSON.parse(stdout);

  expect([code, run.status, stderr]).toEqual([0, "Completed", expect.stringContaining("simulated")]);
  const traced = await box.drover(["trace", run.run_id, "--verbose"]);
  expect(traced.stdout).toMatch(/^reply +reply +writer +Completed[^]*WorkflowCompleted/m);
});

test("what only the server can refuse is still located in the file", async () => {
  expect(await box.drover(["run", "absent.json", "--input", "x"])).toMatchObject({
    code: 4,
    stderr: expect.stringMatching(/UnknownTool[^]*absent\.json:7:7: \/steps\/0\/tool/),
  });
});

test("a published workflow runs by range and by alias, and cannot be changed", async () => {
  expect(await box.drover(["publish", "echo.json", "1.2.0", "--alias", "stable"])).toMatchObject({ code: 0 });

  for (const target of ["echo@^1", "echo@stable"]) {
    expect(await box.drover(["run", target, "--input", "hi"])).toMatchObject({ code: 0, stdout: "hi\n" });
  }
  const conflict = await box.drover(["publish", "hangs.json", "echo@1.2.0", "--json"]);
  expect([conflict.code, JSON.parse(conflict.stdout).error.code]).toEqual([4, "VersionConflict"]);
});

test("a failed run is reported safely and can be redriven", async () => {
  const failed = await box.drover(["run", "fails_once.json", "--input", "x"]);

  expect(failed).toMatchObject({ code: 1, stdout: "", stderr: expect.stringContaining("ToolExecutionFailed") });
  expect(failed.stderr).not.toContain("\u001B");
  const redriven = await box.drover(["redrive", runIdIn(failed.stderr), "--wait"]);
  expect(redriven).toMatchObject({ code: 0, stdout: "second time lucky\n" });
});

test("a paused run prints the command that approves it", async () => {
  box.write("gated.json", toolWorkflow("echo", { hitl: { approval_key: "go" } }));

  const paused = await box.drover(["run", "gated.json", "--input", "approved text"]);
  const [, command] = /To approve: drover (.*)/.exec(paused.stderr)!;

  expect(paused.code).toBe(3);
  expect(await box.drover([...command.split(" "), "--wait"])).toMatchObject({ code: 0, stdout: "approved text\n" });
});

test("cancel ends a run that another command waits for", async () => {
  const waiting = box.start(["run", "hangs.json", "--input", "x"]);
  const [, runId] = await waiting.untilPrinted(/Run (\S+)\n/);

  expect(await box.drover(["cancel", runId])).toMatchObject({ code: 0, stdout: expect.stringContaining("Cancelled") });
  expect(await waiting.ended).toMatchObject({ code: 1, stderr: expect.stringContaining("Cancelled") });
});

test("Ctrl-C cancels the run", async () => {
  const waiting = box.start(["run", "hangs.json", "--input", "x"]);
  const [, runId] = await waiting.untilPrinted(/Run (\S+)\n/);

  expect(await waiting.kill("SIGINT")).toMatchObject({ code: 130 });
  expect((await box.drover(["trace", runId])).stdout).toMatch(/^Status +Cancelled$/m);
});

test("DROVER_URL and its key come before the running dev", async () => {
  const refused = await box.drover(["run", "echo.json", "--input", "x"], { DROVER_URL: dev.url, DROVER_API_KEY: "no" });

  expect(refused).toMatchObject({ code: 1, stderr: expect.stringContaining("authentication_failed") });
});

test("a second dev points at the first", async () => {
  expect(await box.drover(["dev"])).toMatchObject({ code: 1, stderr: expect.stringContaining(dev.url) });
});
