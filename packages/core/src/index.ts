export * from "./failure.ts";
export * from "./note.ts";
export * from "./usage.ts";
