import { existsSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { ROOT } from "../support/drover-process.ts";
import { startScriptedModel } from "../support/scripted-model.ts";
import { createSandbox } from "./sandbox.ts";

const box = createSandbox();
const model = await startScriptedModel();

const read = (name) => readFileSync(join(box.folder, name), "utf8");
const batch = (...args) => box.drover(["batch", ...args]);
const idIn = (text) => /Batch ([\da-f-]{36})/.exec(text)![1];
const commandAfter = (label, text) => new RegExp(`${label}: drover (.*)`).exec(text)![1].split(" ");

beforeAll(() => {
  box.write(
    "drover.config.mjs",
    `import { existsSync } from "node:fs";
    import { setTimeout as sleep } from "node:timers/promises";
    export default {
      defaultModel: "local/small",
      providers: { local: { baseUrl: "${model.url}", models: { small: { price: { input: 1000, output: 2000 } } } } },
      tools: {
        async shout({ text }, { signal }) {
          if (text === "bad") throw new Error("Unreadable");
          while (text === "slow" && !existsSync("go")) await sleep(20, undefined, { signal });
          return { loud: text.toUpperCase() };
        },
      },
    };`,
  );
  const steps = [{ id: "only", type: "tool", tool: "shout", args: { text: "{{ state.text }}" } }];
  box.write("shout.json", { name: "shout", steps });
  box.write("items.csv", "ID;Text\r\n01;café\r\n02;tea\r\n");
});
afterAll(() => Promise.all([box.remove(), model.close()]));

test.each([
  ["items.csv", 2, "would overwrite items.csv"],
  ["link.csv", 2, "would overwrite items.csv"],
  [".", 2, "not a regular file"],
  ["absent/out.csv", 1, "Cannot write absent/out.csv: no such file or directory"],
  ["out.xlsx", 4, "workbooks"],
])("--out %s is refused before anything starts", async (out, code, message) => {
  rmSync(join(box.folder, "link.csv"), { force: true });
  symlinkSync("items.csv", join(box.folder, "link.csv"));

  expect(await batch("run", "shout.json", "items.csv", "--out", out)).toMatchObject({
    code,
    stderr: expect.stringContaining(message),
  });
  expect(readdirSync(box.dataDir)).toEqual([]);
});

test("with no API, Ctrl-C stops the work and re-attaching starts it again", async () => {
  box.write("slow.csv", "id,text\n1,slow\n");
  const running = box.start(["batch", "run", "shout.json", "slow.csv", "--out", "slow-out.csv"], {
    DROVER_SHUTDOWN_GRACE_SECONDS: "0",
  });
  const [, id] = await running.untilPrinted(/Batch (\S+): 1 item/);

  expect(await batch("status", id)).toMatchObject({ code: 0, stdout: expect.stringContaining("Running") });
  const { code, stderr } = await running.kill("SIGINT");
  expect({ code, stderr }).toMatchObject({ code: 130, stderr: expect.stringContaining("stops until you re-attach") });
  expect(box.liveServers()).toEqual([]);

  box.write("go", "");
  expect(await batch("status", id)).toMatchObject({ stderr: expect.stringContaining(`drover batch watch ${id}`) });
  expect(await box.drover(commandAfter("To re-attach", stderr))).toMatchObject({ code: 0 });
  expect(read("slow-out.csv")).toContain("1,slow,SLOW,Completed");
});

describe("with drover dev", () => {
  beforeAll(() => box.startDev().then(() => {}));

  test("run writes the spreadsheet back, and results prints it", async () => {
    const ran = await batch("run", "shout.json", "items.csv", "--out", "out.csv", "--json");

    expect(ran.code).toBe(0);
    const report = JSON.parse(ran.stdout);
    expect(report).toMatchObject({ status: "Completed", counts: { completed: 2 } });
    expect(read("out.csv")).toBe(
      "\uFEFFID,Text,loud,status,error\r\n01,café,CAFÉ,Completed,\r\n02,tea,TEA,Completed,\r\n",
    );
    expect(readdirSync(box.folder).filter((name) => name.endsWith(".partial"))).toEqual([]);
    const { stdout } = await batch("results", report.batch_id);
    expect(stdout.match(/"id":"\d+"/g)).toEqual(['"id":"01"', '"id":"02"']);
  });

  test("a bad row early in a large file is reported with its file and line", async () => {
    box.write("bad.csv", `id,text\n1,a\n1,b\n${"2,c\n".repeat(5_000_000)}`);

    expect(await batch("run", "shout.json", "bad.csv", "--out", "never.csv")).toMatchObject({
      code: 4,
      stderr: expect.stringContaining('bad.csv: Line 3: The id "1" is also on line 2'),
    });
    expect(existsSync(join(box.folder, "never.csv"))).toBe(false);
  });

  test("failures are shown by cause, and corrected in the exported rows", async () => {
    box.write("mixed.jsonl", '{"id": "a", "text": "fine"}\n{"id": "b", "text": "bad"}\n');
    const ran = await batch("run", "shout.json", "mixed.jsonl", "--out", "mixed-out.jsonl");
    const id = idIn(ran.stderr);

    expect(ran.code).toBe(1);
    expect((await batch("status", id)).stdout).toMatch(/1 +ToolExecutionFailed +such as item b: .*Unreadable/);
    await batch("results", id, "--status", "failed", "--out", "failed.csv");
    box.write("failed.csv", read("failed.csv").replace("bad", "mended"));

    const redriven = await batch(
      "redrive",
      id,
      "--error",
      "ToolExecutionFailed",
      "--items",
      "failed.csv",
      "--out",
      "all.tsv",
    );
    expect(redriven.code).toBe(0);
    expect(read("all.tsv")).toContain("a\tfine\tFINE\tCompleted\t\r\nb\tmended\tMENDED\tCompleted");
  });

  test("redrive takes another workflow", async () => {
    box.write("one-bad.csv", "text\nbad\n");
    box.write("gentle.json", read("shout.json").replace("state.text", "state.text + '!'"));
    const id = idIn((await batch("run", "shout.json", "one-bad.csv", "--out", "one.csv")).stderr);

    expect(await batch("redrive", id, "--workflow", "gentle.json", "--out", "one.csv")).toMatchObject({ code: 0 });
    expect(read("one.csv")).toContain("bad,BAD!,Completed");
  });

  test("a sample of the example pauses with a forecast, and the printed command finishes it", async () => {
    model.script(() => '{"category": "billing"}');
    const files = ["triage.yaml", "tickets.csv"].map((name) => join(ROOT, "examples", name));

    const sampled = await batch("run", ...files, "--input-column", "message", "--sample", "2", "--out", "triaged.csv");

    expect(sampled).toMatchObject({ code: 3, stdout: expect.stringContaining("for the other 3: $0.06 and 45 tokens") });
    expect(read("triaged.csv").match(/billing,Completed/g)).toHaveLength(2);
    expect(await box.drover(commandAfter("To go on", sampled.stderr))).toMatchObject({ code: 0 });
    expect(read("triaged.csv").match(/billing,Completed/g)).toHaveLength(5);
  });

  test("a batch at its cap says how to raise it", async () => {
    const capped = await batch(
      "run",
      join(ROOT, "examples/triage.yaml"),
      "items.csv",
      "--max-cost",
      "0.01",
      "--out",
      "c.csv",
    );

    expect(capped).toMatchObject({ code: 3, stderr: expect.stringContaining("--max-cost DOLLARS --out c.csv") });
    expect(await batch("resume", idIn(capped.stderr), "--max-cost", "500", "--wait")).toMatchObject({ code: 0 });
  });

  test("Ctrl-C only detaches, and the batch can then be paused and cancelled", async () => {
    rmSync(join(box.folder, "go"), { force: true });
    box.write("slow.csv", "id,text\n1,slow\n");
    const running = box.start(["batch", "run", "shout.json", "slow.csv", "--out", "later.csv"]);
    const [, id] = await running.untilPrinted(/Batch (\S+): 1 item/);

    expect(await running.kill("SIGINT")).toMatchObject({
      code: 130,
      stderr: expect.stringContaining("goes on without"),
    });
    expect((await batch("pause", id)).stdout).toContain("Paused");
    expect((await batch("cancel", id)).stdout).toContain("Cancelled");
    expect(await batch("watch", id)).toMatchObject({ code: 1, stdout: expect.stringContaining("1 cancelled") });
  });
});
