/** A string of a definition, and where in a template value it lies. */
export interface Origin {
  text: string;
  path: (string | number)[];
}

export class ExpressionSyntaxError extends Error {
  override readonly name = "ExpressionSyntaxError";
  /** The keys and indexes that lead to the faulty string inside a template value. */
  readonly path: (string | number)[];

  constructor({ text, path }: Origin, offset: number, cause: string) {
    super(`At ${describePosition(text, offset)}: ${cause}`);
    this.path = path;
  }
}

function describePosition(text: string, offset: number): string {
  const before = text.slice(0, offset);
  const column = `column ${offset - before.lastIndexOf("\n")}`;
  return text.includes("\n") ? `line ${before.split("\n").length}, ${column}` : column;
}
