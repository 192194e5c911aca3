import type { AnyNode } from "acorn";

const EXPLANATIONS: Partial<Record<AnyNode["type"], string>> = {
  ArrowFunctionExpression: "an arrow function is allowed only inside some, every, find, filter, map or reduce",
  AssignmentExpression: "assignment is not allowed; to compare, write `===`",
  BlockStatement: "an arrow function's body must be one expression, without braces",
  Literal: "regular expressions and BigInt literals are not allowed",
  NewExpression: "`new` is not allowed",
  ObjectExpression: "object literals are not allowed",
  SequenceExpression: "the comma operator is not allowed; to combine tests, write `&&` or `||`",
  SpreadElement: "spread is not allowed; to join lists, use `concat`",
  TemplateLiteral: "template literals are not allowed; to join text, write `+`",
};

/** Why a piece of valid JavaScript is not part of the language, and what to write instead. */
export function explainRefusal(node: AnyNode): string {
  const explanation = EXPLANATIONS[node.type];
  if (explanation !== undefined) return explanation;
  return "operator" in node ? `the operator \`${node.operator}\` is not allowed` : "this syntax is not allowed";
}
