export type { Redis } from "ioredis";
export { connectRedis, evictionPolicy, isConnected, takeTurn } from "./connect.ts";
export * from "./consume.ts";
export * from "./coordinator.ts";
export { jobIdOf, runKeyOf, type RunKey, type RunTicket, type TaskJob } from "./job.ts";
export * from "./limiter/limiter.ts";
export * from "./limiter/lines.ts";
export * from "./signals.ts";
export * from "./task-queue.ts";
