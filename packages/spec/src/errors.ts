/** Every code that a caller can meet. Callers branch on these, never on a message. */
export const ERROR_CODES = {
  authentication_failed: "The API key is missing or wrong",
  InvalidRequest: "The request is malformed, or a value in it is past a limit",
  InvalidWorkflowDefinition: "The workflow failed validation",
  InvalidSettings: "A setting or the config module is wrong",
  UnsupportedFeature: "The workflow is valid but uses something that Drover does not run",
  UnsupportedMediaType: "The body is of a type that the route does not take",
  UploadStalled: "The client stopped sending in the middle of a file",
  LimitExceeded: "A request is too large to read, or a step's output or the state is past a limit",
  NotFound: "No such route",
  RunNotFound: "No such run",
  BatchNotFound: "No such batch",
  WorkflowNotFound: "No published version matches",
  VersionConflict: "That version is published with other content",
  IdempotencyConflict: "That idempotency key was used with another body",
  InvalidRunState: "The run's or the batch's status does not allow this",
  ModelNotConfigured: "An agent has no model, or names a provider or key that is not configured",
  ModelNotPriced: "A budget in dollars covers a model that has no known price",
  UnknownTool: "A step names a tool that has no handler",
  PermissionDenied: "A tool needs a permission that is not granted",
  WaitTimeout: "The run was still going when the wait ended",
  Unavailable: "Postgres or the API cannot be reached",
  StepExecutionFailed: "A step failed on purpose: the role `__fail__` or a test stub's `fail_times`",
  ProviderError: "The model's server failed or refused the request",
  ProviderAuthFailed: "The model's server refused the key",
  QuotaExhausted: "The provider account has no quota left",
  RateLimited: "The provider answered 429 ten times in a row",
  BudgetExceeded: "The run's budget has no room for its next call",
  ModelRefused: "The model refused, or its reply was filtered",
  ReplyTruncated: "The reply was cut off before its end",
  EmptyReply: "The model answered with no text",
  ToolExecutionFailed: "A tool threw, or returned something that is not JSON",
  InvalidToolArguments: "A tool's arguments do not fit its schema",
  ExpressionError: "An expression or template could not be evaluated",
  NoRouteMatched: "A router's output matched none of its conditions",
  IterationLimitReached: "A node was visited more often than `max_iterations` allows",
  Timeout: "A step or the workflow ran past its time limit",
  WorkerCrashed: "A task took its worker down five times",
  HumanRejected: "A person refused an approval",
  HumanTimeout: "An approval expired",
  ApprovalNotFound: "The run has no approval with that key",
  AlreadyApproved: "The approval was decided before",
  InternalError: "A fault in Drover",
} as const;

export type ErrorCode = keyof typeof ERROR_CODES;

/** One thing wrong with a document. `path` is a JSON pointer into it, as its author spelled it. */
export interface Problem {
  path: string;
  message: string;
}

export class DroverError extends Error {
  override readonly name = "DroverError";
  readonly code: ErrorCode;
  readonly details: readonly Problem[];

  constructor(code: ErrorCode, message: string, details: readonly Problem[] = [], options?: ErrorOptions) {
    super(message, options);
    this.code = code;
    this.details = details;
  }
}
