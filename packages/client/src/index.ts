export { type Client, createClient } from "./create-client.ts";
export type * from "./requests.ts";
export type { Connection } from "./transport.ts";
export type { WaitOptions } from "./wait-until.ts";
