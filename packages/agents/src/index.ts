export type { CallOutcome, ModelCall } from "./call-model.ts";
export { buildContext, type ContextSources } from "./context.ts";
export { createModels, type Models, type ModelsOptions } from "./models.ts";
export { type ModelLimits, type ProvidersConfig, providersSchema } from "./providers-config.ts";
export type { Resolution } from "./resolve-model.ts";
export type { StatedLimits } from "./stated-limits.ts";
export { STUB_MODEL, stubReply } from "./stub.ts";
