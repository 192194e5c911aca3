export { defaultDataDir } from "./data-dir.ts";
export { type Embedded, type EmbeddedOptions, startEmbedded } from "./embedded.ts";
export { EmbeddedError } from "./errors.ts";
export { startPostgres } from "./postgres.ts";
export type { Server, ServerOptions } from "./server.ts";
export { startValkey } from "./valkey.ts";
