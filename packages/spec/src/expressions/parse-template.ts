import type { Json } from "../json.ts";
import { parseExpressionIn } from "./parse-expression.ts";
import { readsOf } from "./reads.ts";
import { ExpressionSyntaxError, type Origin } from "./syntax-error.ts";
import type { Expression, Template, TemplatePart, Term } from "./tree.ts";

/** Any JSON value whose strings may hold `{{ expression }}`. Object keys are taken as written. */
export function parseTemplate(template: Json): Template {
  const roots: Term[] = [];

  function parsePart(value: Json, path: Origin["path"]): TemplatePart {
    if (Array.isArray(value)) {
      return { kind: "array", items: value.map((item, index) => parsePart(item, [...path, index])) };
    }
    if (typeof value === "object" && value !== null) {
      const entries = Object.entries(value).map(([key, item]) => [key, parsePart(item, [...path, key])] as const);
      return { kind: "object", entries };
    }
    if (typeof value !== "string" || !value.includes("{{")) return { kind: "constant", value };

    const pieces = splitText({ text: value, path });
    for (const piece of pieces) if (typeof piece !== "string") roots.push(piece.root);
    const [first] = pieces;
    return pieces.length === 1 && typeof first === "object"
      ? { kind: "placeholder", expression: first }
      : { kind: "text", pieces };
  }

  const root = parsePart(template, []);
  return { root, reads: readsOf(roots) };
}

function splitText(origin: Origin): (string | Expression)[] {
  const { text } = origin;
  const pieces: (string | Expression)[] = [];
  let done = 0;
  for (let open = text.indexOf("{{"); open !== -1; open = text.indexOf("{{", done)) {
    const close = findClose(origin, open);
    pieces.push(text.slice(done, open), parseExpressionIn(origin, open + 2, close));
    done = close + 2;
  }
  pieces.push(text.slice(done));
  return pieces.filter((piece) => piece !== "");
}

/** The language has no braces of its own, so the first `}}` outside a string literal ends the placeholder. */
function findClose(origin: Origin, open: number): number {
  const { text } = origin;
  let quote: string | undefined;
  for (let at = open + 2; at < text.length; at++) {
    const char = text[at];
    if (quote === undefined) {
      if (text.startsWith("}}", at)) return at;
      if (char === '"' || char === "'") quote = char;
    } else if (char === "\\") at++;
    else if (char === quote) quote = undefined;
  }
  const cause = quote === undefined ? "`{{` has no closing `}}`" : "a string in this placeholder is never closed";
  throw new ExpressionSyntaxError(origin, open, `${cause}; for literal braces, write {{ "{{" }}`);
}
