const BRACKETED_LABEL = /^\s*<[^<>]*>\s*$/;
const OPERATOR = /[=!]=|&&|\|\||[\p{L}\p{N}_)\]'"]\s*[<>]|^[\s(]*!+[\p{L}_$(]/u;

/**
 * Whether an edge's `condition` is an expression rather than a label. `<` and `>` count only after an operand and `!`
 * only before one, so "<none>", ">100", "a->b" and "Done!" are labels.
 */
export function isGuard(condition: string): boolean {
  return OPERATOR.test(condition) && !BRACKETED_LABEL.test(condition);
}
