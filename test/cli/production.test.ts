import { afterAll, beforeAll, expect, test } from "vitest";
import { createDatabase, throwawayValkey } from "../support/servers.ts";
import { createSandbox } from "./sandbox.ts";

const box = createSandbox();
const [database, valkey] = await Promise.all([createDatabase(), throwawayValkey()]);
const servers = { DATABASE_URL: database.url, REDIS_URL: valkey.url };
let client;

beforeAll(async () => {
  box.write(
    "drover.config.mjs",
    `setInterval(() => {}, 1000);
    export default {
      tools: {
        careless() {
          Promise.reject(new RangeError("a customer's secret"));
          return "done";
        },
        hangs: () => new Promise(() => console.error("hanging")),
      },
    };`,
  );
  for (const tool of ["careless", "hangs"]) box.write(`${tool}.json`, { name: tool, steps: [{ type: "tool", tool }] });

  const migrate = async () => (await box.drover(["migrate", "up", "--json"], { DATABASE_URL: database.url })).stdout;
  expect(JSON.parse(await migrate()).applied).not.toEqual([]);
  expect(JSON.parse(await migrate()).applied).toEqual([]);

  const api = box.start(["api"], { ...servers, DROVER_API_KEY: "key" });
  const [url] = await api.untilPrinted(/http:\/\/127\.0\.0\.1:\d+/);
  client = { DROVER_URL: url, DROVER_API_KEY: "key" };
});

afterAll(async () => {
  await box.remove();
  await Promise.all([database.drop(), valkey.stop()]);
});

test("a worker outlives a tool's stray rejection, logs JSON only, and exits despite an open timer", async () => {
  const worker = box.start(["worker"], servers);

  expect(await box.drover(["run", "careless.json", "--input", "x"], client)).toMatchObject({ stdout: "done\n" });
  const { code, stdout, stderr } = await worker.kill("SIGTERM");

  const logged = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(code).toBe(0);
  expect(logged).toContainEqual(expect.objectContaining({ type: "RangeError" }));
  expect(stdout + stderr).not.toContain("secret");
});

test("the stub never stands in unasked", async () => {
  box.write("ask.json", { name: "ask", steps: [{ agent_id: "a" }], agents: [{ id: "a", instructions: "Answer." }] });

  const { code, stderr } = await box.drover(["run", "ask.json", "--input", "x"], client);

  expect([code, stderr]).toEqual([4, expect.stringContaining("DROVER_DEFAULT_MODEL")]);
});

test("a second signal ends a draining worker at once", async () => {
  const worker = box.start(["worker"], { ...servers, DROVER_SHUTDOWN_GRACE_SECONDS: "3600" });
  box.start(["run", "hangs.json", "--input", "x"], client);
  await worker.untilPrinted(/hanging/);

  const impatience = setInterval(() => void worker.kill("SIGTERM"), 100);

  expect(await worker.ended.finally(() => clearInterval(impatience))).toMatchObject({ code: 143 });
});
