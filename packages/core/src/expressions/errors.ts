/** Its message quotes the definition and never the data, so traces may hold it. */
export class ExpressionError extends Error {
  override readonly name = "ExpressionError";
}

/** Why an operation gave up, before it is known which expression to blame. It must not quote data either. */
export class Fault extends Error {}

/** A read through undefined or null, which ends the evaluation where JavaScript would throw a TypeError. */
export class DeadEnd extends Error {
  readonly source: string;

  constructor(source: string) {
    super();
    this.source = source;
  }
}

export function blaming<Result>(source: string, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    throw error instanceof Fault ? new ExpressionError(`Cannot evaluate \`${source}\`: ${error.message}`) : error;
  }
}
