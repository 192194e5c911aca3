import type { BinaryOperator, FunctionName, IterationName, MethodName, UnaryOperator } from "./vocabulary.ts";

/** Everything that the language can say. What has no shape here cannot be evaluated. */
export type Term =
  | { kind: "literal"; value: string | number | boolean | null | undefined }
  | { kind: "array"; items: readonly Term[] }
  | { kind: "variable"; name: string }
  /** An arrow function's parameter. Slots count the parameters of all enclosing arrows, outermost first. */
  | { kind: "parameter"; slot: number }
  /** `a.b[0].trim()`, kept flat because a `?.` that finds nothing skips all the links after it. */
  | { kind: "chain"; target: Term; links: readonly Link[] }
  | { kind: "call"; name: FunctionName; args: readonly Term[] }
  | { kind: "unary"; operator: UnaryOperator; operand: Term }
  | { kind: "binary"; operator: BinaryOperator; left: Term; right: Term }
  | { kind: "logical"; operator: "&&" | "||" | "??"; left: Term; right: Term }
  | { kind: "conditional"; test: Term; ifTrue: Term; ifFalse: Term };

export type Link = {
  optional: boolean;
  /** The chain's text up to and including this link's name. */
  source: string;
} & (
  | { kind: "property"; key: Term }
  | { kind: "method"; name: MethodName; args: readonly Term[] }
  | { kind: "iteration"; name: IterationName; arrow: Arrow; initial: Term | undefined }
);

export interface Arrow {
  firstSlot: number;
  parameterCount: number;
  body: Term;
}

/** What evaluation may look up, so that names can be checked early and nothing else need be loaded. */
export interface Reads {
  variables: ReadonlySet<string>;
  /** The ids read under `steps`, or "all" when the text does not say which. */
  steps: ReadonlySet<string> | "all";
  /** The keys that the text names under `state`. It may read others, by a computed key or with the state as a whole. */
  stateKeys: ReadonlySet<string>;
}

export interface Expression {
  source: string;
  root: Term;
  reads: Reads;
}

export type TemplatePart =
  | { kind: "constant"; value: string | number | boolean | null }
  /** A string that is one placeholder and nothing else. */
  | { kind: "placeholder"; expression: Expression }
  | { kind: "text"; pieces: readonly (string | Expression)[] }
  | { kind: "array"; items: readonly TemplatePart[] }
  | { kind: "object"; entries: readonly (readonly [string, TemplatePart])[] };

export interface Template {
  root: TemplatePart;
  reads: Reads;
}
