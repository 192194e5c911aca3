export * from "./batch.ts";
export * from "./error.ts";
export * from "./probe.ts";
export * from "./registry.ts";
export * from "./run.ts";
export * from "./step.ts";
