#!/usr/bin/env node
// The bundle runs in this very process, on whichever Node started it. Node 20 cannot replace itself with a newer one,
// and behind a wrapper process a SIGKILL or SIGSTOP would miss the real worker.
import { existsSync } from "node:fs";

const main = new URL("../dist/main.js", import.meta.url);
if (!existsSync(main)) {
  console.error("Drover is not built: dist/ is missing. Run `npm run build` in Drover's folder.");
  process.exit(1);
}
await import(main.href);
