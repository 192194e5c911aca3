import type { Problem } from "../errors.ts";
import {
  EDGE_VARIABLES,
  ExpressionSyntaxError,
  parseExpression,
  parseTemplate,
  STEP_VARIABLES,
  type Expression,
} from "../expressions/index.ts";
import { isGuard } from "../guard.ts";
import { problemAt, type Place } from "../place.ts";
import { pointer } from "../pointer.ts";
import { quote, suggest } from "../wording.ts";
import { valuesOf, type Outline } from "./outline.ts";

interface Scope {
  /** Absent where any other name is a state key. */
  variables?: ReadonlySet<string>;
  stepIds: ReadonlySet<string>;
}

export function* checkExpressions({ steps, graph }: Outline): Iterable<Problem> {
  const nodeIds = valuesOf((graph?.nodes ?? []).map((node) => node.id));
  const stepIds = new Set([...steps.map((step) => step.id), ...nodeIds]);
  const inStep = { variables: new Set(STEP_VARIABLES), stepIds };
  const onEdge = { variables: new Set(EDGE_VARIABLES), stepIds };

  for (const { value, path } of steps.flatMap((step) => step.templates)) {
    if (value !== undefined) yield* checkSource({ value, path }, parseTemplate, inStep);
  }
  for (const { when, condition } of graph?.edges ?? []) {
    if (when !== undefined) yield* checkSource(when, parseExpression, onEdge);
    if (condition !== undefined && isGuard(condition.value))
      yield* checkSource(condition, parseExpression, { stepIds });
  }
}

function* checkSource<T>(
  source: Place<T>,
  parse: (value: T) => Pick<Expression, "reads">,
  { variables, stepIds }: Scope,
): Iterable<Problem> {
  let reads: Expression["reads"];
  try {
    ({ reads } = parse(source.value));
  } catch (error) {
    if (!(error instanceof ExpressionSyntaxError)) throw error;
    yield { path: source.path + pointer(...error.path), message: error.message };
    return;
  }

  for (const name of reads.variables) {
    if (variables === undefined || variables.has(name)) continue;
    const fix = suggest(name, variables, `Use one of ${[...variables].join(", ")}; state keys are under "state".`);
    yield problemAt(source, `There is no variable ${quote(name)} here. ${fix}`);
  }
  for (const id of reads.steps === "all" ? [] : reads.steps) {
    if (stepIds.has(id)) continue;
    const fix = suggest(id, stepIds, "Name one that exists.");
    yield problemAt(source, `This reads "steps" under ${quote(id)}, but no step or node has that id. ${fix}`);
  }
}
