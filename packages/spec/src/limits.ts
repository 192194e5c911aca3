export interface Limits {
  maxValueBytes: number;
  maxSteps: number;
  maxJsonDepth: number;
  maxBatchItems: number;
}

export const DEFAULT_LIMITS: Limits = {
  maxValueBytes: 8 * 1024 * 1024,
  maxSteps: 1000,
  maxJsonDepth: 64,
  maxBatchItems: 10_000_000,
};

const SETTINGS: Record<keyof Limits, string> = {
  maxValueBytes: "DROVER_MAX_VALUE_BYTES",
  maxSteps: "DROVER_MAX_STEPS",
  maxJsonDepth: "DROVER_MAX_JSON_DEPTH",
  maxBatchItems: "DROVER_MAX_BATCH_ITEMS",
};

/** A limit as an operator would set it, such as `DROVER_MAX_STEPS=1000`. */
export function settingOf(limits: Limits, limit: keyof Limits): string {
  return `${SETTINGS[limit]}=${limits[limit]}`;
}
