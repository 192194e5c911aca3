import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { cpSync, existsSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";
import { expect, onTestFinished, test } from "vitest";
import { identify, livePid } from "../packages/embedded/src/host/process-identity.js";
import { tempFolder } from "../packages/embedded/test/support.ts";

const root = dirname(import.meta.dirname);

/** Says who it is, then after its first signal waits for others and lists them all. */
const SIGNAL_COUNTER = `
  const heard = [];
  const keepAlive = setInterval(() => {}, 1000);
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {
    if (heard.push(signal) === 1) setTimeout(() => { console.log(heard.join()); clearInterval(keepAlive); }, 500);
  });
  console.log(process.pid, process.ppid);`;

/** The real launcher around a small app. Its lockfile asks for nothing, so it leaves the borrowed modules alone. */
function checkout(files) {
  const cwd = tempFolder();
  for (const path of ["package.json", "bin", "scripts", "packages/embedded/src/host"]) {
    cpSync(join(root, path), join(cwd, path), { recursive: true });
  }
  write(cwd, {
    "package-lock.json": '{"packages":{}}',
    "node_modules/.package-lock.json": '{"packages":{}}',
    ...files,
  });
  for (const name of ["esbuild", "env-paths"]) {
    symlinkSync(join(root, "node_modules", name), join(cwd, "node_modules", name));
  }
  return cwd;
}

function write(cwd, files) {
  for (const [path, content] of Object.entries<string>(files)) {
    mkdirSync(dirname(join(cwd, path)), { recursive: true });
    writeFileSync(join(cwd, path), content, { mode: 0o755 });
  }
}

const npm = (cwd, ...args) => spawnSync("npm", ["--silent", ...args], { cwd, encoding: "utf8" });

async function startInTerminal() {
  const cwd = checkout({ "apps/cli/src/main.ts": SIGNAL_COUNTER });
  const child = spawn("npm", ["--silent", "start"], { cwd, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  onTestFinished(() => void child.kill("SIGKILL"));
  const exited = once(child, "exit");
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const nextLine = async () => (await lines.next()).value;
  const [app, launcher] = (await nextLine()).split(" ").map(Number);
  const identities = [app, launcher].map((pid) => identify(pid)!);
  return { npm: child.pid!, group: -child.pid!, launcher, exited, nextLine, alive: () => identities.filter(livePid) };
}

test("npm start builds, passes arguments on and returns the app's exit code", () => {
  const cwd = checkout({
    "apps/cli/src/main.ts": 'await import("../../../packages/queue/src/join.ts"); process.exitCode = 4;',
    "packages/queue/src/join.ts": `import { readFileSync } from "node:fs";
      console.log(readFileSync(new URL("./join.lua", import.meta.url), "utf8"), JSON.stringify(process.argv.slice(2)));`,
    "packages/queue/src/join.lua": "return 1",
    "dist/stale.js": "",
  });
  expect(npm(cwd, "start", "--", "two words", "$HOME")).toMatchObject({
    status: 4,
    stdout: 'return 1 ["dev","--example","two words","$HOME"]\n',
  });
  expect(readdirSync(join(cwd, "dist"))).toEqual([expect.stringMatching(/^join-.*\.js$/), "join.lua", "main.js"]);
});

test.each([
  [{ "apps/cli/src/main.ts": 'import "./missing.ts";' }, "missing.ts"],
  [{ "apps/cli/src/main.ts": "", "packages/a/join.lua": "", "packages/b/join.lua": "" }, "same name"],
])("a build that fails runs nothing, and the command says that it is not built", (files, reason) => {
  const cwd = checkout(files);
  expect(npm(cwd, "start")).toMatchObject({ status: 1, stderr: expect.stringContaining(reason) });
  expect(spawnSync(process.execPath, ["bin/drover.js"], { cwd, encoding: "utf8" })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining("npm run build"),
  });
});

test.each([
  ["nothing changed", { version: "1.0.0" }, false],
  ["the lockfile names another version", { version: "2.0.0" }, true],
])("when %s, the launcher installs accordingly", (_when, wanted, installs) => {
  const cwd = checkout({
    "apps/cli/src/main.ts": "",
    "package-lock.json": JSON.stringify({ packages: { "": {}, a: wanted, "other-platform": { optional: true } } }),
    "node_modules/.package-lock.json": JSON.stringify({ packages: { a: { version: "1.0.0" } } }),
    "path/npm": "#!/bin/sh\ntouch installed",
  });
  const env = { ...process.env, PATH: `${join(cwd, "path")}:${process.env.PATH}` };
  expect(spawnSync(process.execPath, ["scripts/launch.js", "build"], { cwd, env }).status).toBe(0);
  expect(existsSync(join(cwd, "installed"))).toBe(installs);
});

test.each([
  ["Ctrl-C", "group", "SIGINT"],
  ["SIGTERM to npm alone", "npm", "SIGTERM"],
])("%s reaches the app once and lets it finish", async (_what, target, signal) => {
  const session = await startInTerminal();
  process.kill(session[target], signal);
  expect(await session.nextLine()).toBe(signal);
  await session.exited;
  await expect.poll(session.alive).toEqual([]);
});

test.each(["npm", "launcher", "group"])("kill -9 of the %s leaves nothing behind", async (target) => {
  const session = await startInTerminal();
  expect(session.alive()).toHaveLength(2);
  process.kill(session[target], "SIGKILL");
  await expect.poll(session.alive).toEqual([]);
});
