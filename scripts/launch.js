// What every npm script runs. It has to work on Node 20 with nothing installed, so it and all that it imports
// statically are plain JavaScript that uses only Node's own modules.
import { delimiter, dirname, join } from "node:path";
import { installDependencies } from "./launcher/dependencies.js";
import { chooseNode } from "./launcher/node.js";
import { exitWithNpm, runOrExit } from "./launcher/run.js";

const root = dirname(import.meta.dirname);
const [name = "", ...args] = process.argv.slice(2);

const build = ["node", "scripts/build.js"];
const lint = ["oxlint"];
const checkImports = ["node", "scripts/check-imports.js"];
const typecheck = ["turbo", "run", "typecheck", "typecheck:tooling", "--output-logs=errors-only"];

/** @type {Record<string, { steps: string[][], runsTypeScript?: true }>} */
const TASKS = {
  start: { steps: [build, ["node", "bin/drover.js", "dev", "--example", ...args]] },
  build: { steps: [build] },
  test: { steps: [build, ["vitest", "run", ...args]], runsTypeScript: true },
  bench: { steps: [build, ["node", "test/bench/main.ts", ...args]], runsTypeScript: true },
  format: { steps: [["oxfmt", ...args]] },
  lint: { steps: [[...lint, ...args], checkImports] },
  typecheck: { steps: [[...typecheck, ...args]] },
  check: { steps: [["oxfmt", "--check"], lint, checkImports, typecheck] },
};

const task = Object.hasOwn(TASKS, name) ? TASKS[name] : undefined;
if (!task) {
  console.error(`Usage: node scripts/launch.js ${Object.keys(TASKS).join("|")} [ARGUMENTS]`);
  process.exit(2);
}

process.chdir(root);
exitWithNpm();
await installDependencies();
const nodeBin = await chooseNode({ required: task.runsTypeScript ?? false });
const env = {
  ...process.env,
  PATH: [join(root, "node_modules/.bin"), nodeBin, process.env.PATH].join(delimiter),
  TURBO_TELEMETRY_DISABLED: "1",
};
for (const step of task.steps) await runOrExit(step, { env });
