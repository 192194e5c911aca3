export { ExpressionError } from "./errors.ts";
export type { Environment } from "./evaluation.ts";
export { holds } from "./holds.ts";
export { render, renderText } from "./render.ts";
