import type { ErrorCode } from "@drover/spec";

/** Whether trying the same step again could help. */
export type Recourse =
  /** It would fail the same way. */
  | { kind: "none" }
  /** It might pass, but only a retry policy that the author wrote allows another try. */
  | { kind: "policy" }
  /** The provider stumbled: retried even with no policy, and not before `retryAfterMs`. */
  | { kind: "transient"; retryAfterMs?: number }
  /** The provider asked for a pause, which uses no attempt. */
  | { kind: "throttled"; retryAfterMs?: number };

export interface Failure {
  code: ErrorCode;
  /** Drover's own words, free of user text, so that traces and logs may hold them. */
  summary: string;
  /** What the tool or the provider said. It may quote user text, so it stays out of traces and logs. */
  detail?: string;
  recourse: Recourse;
}

const MAX_DETAIL_CHARS = 2000;

/** What a tool or a provider said, cut to the length of a `detail`. */
export function clipDetail(said: string): string {
  return said.length > MAX_DETAIL_CHARS ? `${said.slice(0, MAX_DETAIL_CHARS).toWellFormed()}…` : said;
}

/** The whole story, for the run's owner. */
export function describeFailure({ summary, detail }: Pick<Failure, "summary" | "detail">): string {
  return detail === undefined ? summary : `${summary}: ${detail}`;
}
