export { parseExpression } from "./parse-expression.ts";
export { parseTemplate } from "./parse-template.ts";
export { ExpressionSyntaxError } from "./syntax-error.ts";
export type * from "./tree.ts";
export { EDGE_VARIABLES, STEP_VARIABLES } from "./vocabulary.ts";
export type { BinaryOperator, FunctionName, IterationName, MethodName, UnaryOperator } from "./vocabulary.ts";
