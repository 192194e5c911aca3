export type { Config, Tool, ToolContext } from "./config.ts";
export { loadConfig } from "./load-config.ts";
export * from "./read-settings.ts";
