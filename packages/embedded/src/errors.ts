export type EmbeddedErrorCode = "DataDirInUse" | "DataDirUnusable" | "ProgramMissing" | "ServerFailed";

export class EmbeddedError extends Error {
  override readonly name = "EmbeddedError";
  readonly code: EmbeddedErrorCode;

  constructor(code: EmbeddedErrorCode, message: string, options?: ErrorOptions) {
    super(message, options);
    this.code = code;
  }
}
