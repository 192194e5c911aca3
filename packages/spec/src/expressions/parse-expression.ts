import { parseExpressionAt } from "acorn";
import { readsOf } from "./reads.ts";
import { ExpressionSyntaxError, type Origin } from "./syntax-error.ts";
import { translate, type Refuse } from "./translate.ts";
import type { Expression } from "./tree.ts";
import { MAX_EXPRESSION_CHARS } from "./vocabulary.ts";

export function parseExpression(text: string): Expression {
  return parseExpressionIn({ text, path: [] }, 0, text.length);
}

/** Parses one stretch of a string, and reports positions in the whole string. */
export function parseExpressionIn(origin: Origin, start: number, end: number): Expression {
  const text = origin.text.slice(start, end);
  const refuse: Refuse = (offset, cause) => {
    throw new ExpressionSyntaxError(origin, start + offset, cause);
  };

  const source = text.trim();
  if (source === "") refuse(0, "the expression is empty");
  if (source.length > MAX_EXPRESSION_CHARS) {
    refuse(0, `the expression has ${source.length} characters, and the limit is ${MAX_EXPRESSION_CHARS}`);
  }

  const syntax = parseJavaScript(text, refuse);
  // acorn stops at the end of the first expression and ignores the rest.
  const rest = text.slice(syntax.end).trimStart();
  if (rest !== "") refuse(text.length - rest.length, `unexpected \`${rest.trimEnd()}\` after the expression`);

  const root = translate(syntax, { text, parameters: [], refuse });
  return { source, root, reads: readsOf([root]) };
}

function parseJavaScript(text: string, refuse: Refuse) {
  try {
    return parseExpressionAt(text, 0, { ecmaVersion: 2022, preserveParens: true });
  } catch (error) {
    if (!(error instanceof SyntaxError && "pos" in error && typeof error.pos === "number")) throw error;
    if (error.pos >= text.trimEnd().length) return refuse(error.pos, "the expression ends too early");
    const cause = error.message.replace(/ \(\d+:\d+\)$/, "");
    return refuse(error.pos, cause.charAt(0).toLowerCase() + cause.slice(1));
  }
}
