import { maxHeaderSize, STATUS_CODES } from "node:http";
import type { Socket } from "node:net";
import type { Logger } from "@drover/engine";
import { DroverError, type ErrorCode, type ErrorResponse } from "@drover/spec";
import type { ConnectionError, FastifyError, FastifyReply, FastifyRequest } from "fastify";

/** A code that is not here only ever ends a run, which is no error of HTTP. */
export const STATUSES: Partial<Record<ErrorCode, number>> = {
  InvalidRequest: 400,
  InvalidWorkflowDefinition: 400,
  ModelNotConfigured: 400,
  ModelNotPriced: 400,
  UnknownTool: 400,
  authentication_failed: 401,
  PermissionDenied: 403,
  NotFound: 404,
  RunNotFound: 404,
  BatchNotFound: 404,
  WorkflowNotFound: 404,
  ApprovalNotFound: 404,
  UploadStalled: 408,
  VersionConflict: 409,
  IdempotencyConflict: 409,
  InvalidRunState: 409,
  AlreadyApproved: 409,
  HumanTimeout: 410,
  LimitExceeded: 413,
  UnsupportedMediaType: 415,
  UnsupportedFeature: 422,
  InternalError: 500,
  Unavailable: 503,
  WaitTimeout: 504,
};

export function sendError(
  thrown: FastifyError | DroverError,
  request: FastifyRequest,
  reply: FastifyReply,
  log: Logger,
): void {
  const { code, message, details } = thrown instanceof DroverError ? thrown : translate(thrown, request);
  if (code === "InternalError") log.error({ err: thrown, route: request.routeOptions.url }, "A request failed");
  if (code === "authentication_failed") reply.header("www-authenticate", "Bearer");
  if (code === "Unavailable") reply.header("retry-after", 1);
  const body: ErrorResponse = { error: { code, message, ...(details.length > 0 && { details: [...details] }) } };
  reply
    .code(STATUSES[code] ?? 500)
    .type("application/json")
    .send(body);
}

/** Answers what Node could not read as HTTP, for which there is no request and no reply. */
export function refuseUnreadable({ code: fault }: ConnectionError, socket: Socket): void {
  const error: ErrorResponse["error"] =
    fault === "HPE_HEADER_OVERFLOW"
      ? { code: "LimitExceeded", message: `The URL and headers are larger than ${maxHeaderSize} bytes. Shorten them.` }
      : { code: "InvalidRequest", message: `The request could not be read as HTTP (${fault}).` };
  const [status = 500, body] = [STATUSES[error.code], JSON.stringify({ error })];
  const headers = `content-type: application/json\r\ncontent-length: ${body.length}\r\nconnection: close`;
  if (socket.writable) socket.write(`HTTP/1.1 ${status} ${STATUS_CODES[status]}\r\n${headers}\r\n\r\n${body}`);
  socket.destroy();
}

function translate(error: FastifyError, request: FastifyRequest): DroverError {
  if (error.validation) {
    const part = error.validationContext === "body" ? "" : `/${error.validationContext}`;
    const details = error.validation.map(({ instancePath, message = "" }) => ({ path: part + instancePath, message }));
    return new DroverError(
      "InvalidRequest",
      details.map(({ path, message }) => `${path}: ${message}`).join("; "),
      details,
    );
  }
  if (error.code === "FST_ERR_CTP_BODY_TOO_LARGE") {
    const limit = `DROVER_MAX_BODY_BYTES=${request.routeOptions.bodyLimit}`;
    return new DroverError("LimitExceeded", `The body is larger than ${limit}. Send less, or raise the limit.`);
  }
  if (error.code === "FST_ERR_CTP_INVALID_MEDIA_TYPE") {
    return new DroverError("UnsupportedMediaType", 'The body must be JSON. Send "Content-Type: application/json".');
  }
  if (error.statusCode !== undefined && error.statusCode < 500) return new DroverError("InvalidRequest", error.message);
  return new DroverError("InternalError", "Drover met a fault of its own; see the API's log.");
}
