import type { Expression, Json, Template, TemplatePart } from "@drover/spec";
import type { Budget } from "./budget.ts";
import { blaming, DeadEnd, ExpressionError } from "./errors.ts";
import { Evaluation, type Environment } from "./evaluation.ts";
import { readJson, refuseNonFinite, writeJson } from "./json-text.ts";
import { isPrimitive, type Value } from "./value.ts";

type Present = Exclude<Value, undefined>;

/** Answers for a string that is one placeholder whose value is missing. */
type IfMissing = (expression: Expression) => undefined;

/** Undefined only when the whole template is one placeholder whose value is missing. */
export function render(template: Template, environment: Environment): Json | undefined {
  const evaluation = new Evaluation(environment);
  return renderPart(template.root, evaluation, ({ source }) => {
    evaluation.reportMissing(source);
  });
}

/** For prompts, where a gap would go unnoticed: any missing value throws. */
export function renderText(template: Template, environment: Environment): string {
  const value = renderPart(template.root, new Evaluation(environment), refuseMissing) ?? "";
  return typeof value === "string" ? value : JSON.stringify(value);
}

function renderPart(part: TemplatePart, evaluation: Evaluation, ifMissing: IfMissing): Json | undefined {
  switch (part.kind) {
    case "constant":
      return part.value;
    case "placeholder":
      return fill(part.expression, evaluation, asJson, ifMissing);
    case "text":
      return part.pieces
        .map((piece) => (typeof piece === "string" ? piece : fill(piece, evaluation, asText, refuseMissing)))
        .join("");
    case "array":
      return part.items.map((item) => renderPart(item, evaluation, ifMissing) ?? null);
    case "object": {
      const entries = part.entries.flatMap(([key, item]) => {
        const value = renderPart(item, evaluation, ifMissing);
        return value === undefined ? [] : [[key, value] as const];
      });
      // Unlike assignment, this keeps a key named `__proto__` as data.
      return Object.fromEntries(entries);
    }
  }
}

function fill<Result>(
  expression: Expression,
  evaluation: Evaluation,
  convert: (value: Present, budget: Budget) => Result,
  ifMissing: IfMissing,
): Result | undefined {
  return blaming(expression.source, () => {
    const value = valueOf(expression, evaluation);
    return value === undefined ? ifMissing(expression) : convert(value, evaluation.budget);
  });
}

function valueOf(expression: Expression, evaluation: Evaluation): Value {
  try {
    return evaluation.evaluate(expression.root, true);
  } catch (error) {
    if (error instanceof DeadEnd) return undefined;
    throw error;
  }
}

function refuseMissing({ source }: Expression): never {
  throw new ExpressionError(
    `The placeholder {{ ${source} }} has no value. If that is expected, add \`?? ""\` to it, ` +
      "and write `?.` after any part that may be missing.",
  );
}

function asText(value: Present, budget: Budget): string {
  if (typeof value !== "string") {
    return value === null ? "" : writeJson(value, { indent: "", nonFinite: "refuse" }, budget);
  }
  budget.allocateText(value.length);
  return value;
}

/** Lists and objects are copied, so a tool that changes its arguments cannot change the run's state. */
function asJson(value: Present, budget: Budget): Json {
  if (!isPrimitive(value)) return readJson(asText(value, budget), budget);
  refuseNonFinite(value);
  return typeof value === "string" ? asText(value, budget) : value;
}
