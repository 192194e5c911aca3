export { migrateUp } from "@drover/store";
export type { EngineOptions } from "./backend/backend.ts";
export { createLogger, type Logger } from "./backend/log.ts";
export { openDesk, type Desk } from "./desk.ts";
export { healthOf, readinessOf, VERSION } from "./readiness.ts";
export * from "./settings/index.ts";
export { startExecutor, type RunningExecutor } from "./start-executor.ts";
export type { Wait } from "./views/run-view.ts";
