import type * as js from "acorn";
import { explainRefusal } from "./refusals.ts";
import type { Arrow, Link, Term } from "./tree.ts";
import {
  BINARY_OPERATORS,
  FUNCTIONS,
  GLOBALS,
  isOneOf,
  ITERATIONS,
  METHODS,
  REFUSED_PROPERTIES,
  UNARY_OPERATORS,
} from "./vocabulary.ts";

export type Refuse = (offset: number, cause: string) => never;

interface Scope {
  text: string;
  /** The parameters of the enclosing arrow functions, by slot. */
  parameters: readonly string[];
  refuse: Refuse;
}

const NAMED_CONSTANTS = new Map([
  ["undefined", undefined],
  ["NaN", NaN],
  ["Infinity", Infinity],
]);

/** Turns acorn's tree into ours. This is the allow-list: syntax with no case here is refused. */
export function translate(node: js.AnyNode, scope: Scope): Term {
  const term = (child: js.AnyNode) => translate(child, scope);
  switch (node.type) {
    case "ParenthesizedExpression":
    case "ChainExpression":
      return term(node.expression);
    case "Literal":
      if (typeof node.value === "bigint" || node.regex !== undefined || node.value instanceof RegExp) break;
      return { kind: "literal", value: node.value };
    case "Identifier":
      return translateName(node, scope);
    case "ArrayExpression":
      return {
        kind: "array",
        items: node.elements.map((item) => term(item ?? scope.refuse(node.start, "a list cannot have empty places"))),
      };
    case "MemberExpression":
      return extendChain(node.object, translateProperty(node, scope), scope);
    case "CallExpression":
      return translateCall(node, scope);
    case "UnaryExpression":
      if (!isOneOf(UNARY_OPERATORS, node.operator)) break;
      return { kind: "unary", operator: node.operator, operand: term(node.argument) };
    case "BinaryExpression":
      if (!isOneOf(BINARY_OPERATORS, node.operator)) break;
      return { kind: "binary", operator: node.operator, left: term(node.left), right: term(node.right) };
    case "LogicalExpression":
      return { kind: "logical", operator: node.operator, left: term(node.left), right: term(node.right) };
    case "ConditionalExpression":
      return {
        kind: "conditional",
        test: term(node.test),
        ifTrue: term(node.consequent),
        ifFalse: term(node.alternate),
      };
    default:
  }
  return scope.refuse(node.start, explainRefusal(node));
}

function translateName({ name, start }: js.Identifier, scope: Scope): Term {
  const slot = scope.parameters.lastIndexOf(name);
  if (slot !== -1) return { kind: "parameter", slot };
  if (NAMED_CONSTANTS.has(name)) return { kind: "literal", value: NAMED_CONSTANTS.get(name) };
  if (GLOBALS.has(name)) {
    const calls = FUNCTIONS.filter((known) => known === name || known.startsWith(`${name}.`));
    scope.refuse(start, `\`${name}\` can only be used in a call to ${calls.join(", ")}`);
  }
  if (REFUSED_PROPERTIES.has(name)) scope.refuse(start, `\`${name}\` cannot be read`);
  return { kind: "variable", name };
}

function extendChain(object: js.AnyNode, link: Link, scope: Scope): Term {
  const target = translate(object, scope);
  // Parentheses end a chain: in `(a?.b).c`, the `?.` does not protect `.c`.
  return target.kind === "chain" && object.type !== "ParenthesizedExpression"
    ? { ...target, links: [...target.links, link] }
    : { kind: "chain", target, links: [link] };
}

function translateProperty(node: js.MemberExpression, scope: Scope): Link {
  const name = dottedName(node);
  const key: Term = name === undefined ? translate(node.property, scope) : { kind: "literal", value: name };
  if (key.kind === "literal" && REFUSED_PROPERTIES.has(key.value)) {
    scope.refuse(node.property.start, `\`${key.value}\` cannot be read`);
  }
  return { kind: "property", key, optional: node.optional, source: scope.text.slice(node.start, node.end) };
}

function translateCall(node: js.CallExpression, scope: Scope): Term {
  const { callee } = node;
  const source = scope.text.slice(callee.start, callee.end);
  const args = () => node.arguments.map((argument) => translate(argument, scope));
  if (node.optional) scope.refuse(callee.end, "`?.()` is not allowed; put the `?.` before the method's name");

  const global = globalName(callee, scope);
  if (global !== undefined && isOneOf(FUNCTIONS, global)) return { kind: "call", name: global, args: args() };
  if (global !== undefined || callee.type !== "MemberExpression") {
    return scope.refuse(callee.start, `\`${source}\` is not a function; there are ${FUNCTIONS.join(", ")}`);
  }

  const name = dottedName(callee) ?? "";
  const place = { optional: callee.optional, source };
  if (isOneOf(METHODS, name))
    return extendChain(callee.object, { kind: "method", name, args: args(), ...place }, scope);
  if (!isOneOf(ITERATIONS, name)) {
    const known = [...METHODS, ...ITERATIONS].join(", ");
    return scope.refuse(callee.property.start, `\`${source}\` is not an allowed method; there are ${known}`);
  }

  const [callback, initial] = node.arguments;
  if (callback?.type !== "ArrowFunctionExpression" || node.arguments.length > (name === "reduce" ? 2 : 1)) {
    const example = name === "reduce" ? "(sum, x) => sum + x, 0" : "x => x.done";
    return scope.refuse(callee.end, `\`${name}\` takes an inline arrow function, as in \`${name}(${example})\``);
  }
  const arrow = translateArrow(callback, scope);
  const link: Link = { kind: "iteration", name, arrow, initial: initial && translate(initial, scope), ...place };
  return extendChain(callee.object, link, scope);
}

function translateArrow(node: js.ArrowFunctionExpression, scope: Scope): Arrow {
  if (node.async) scope.refuse(node.start, "an arrow function cannot be async");
  const names = node.params.map((parameter) =>
    parameter.type === "Identifier"
      ? parameter.name
      : scope.refuse(parameter.start, "a parameter must be a plain name"),
  );
  const body = translate(node.body, { ...scope, parameters: [...scope.parameters, ...names] });
  return { firstSlot: scope.parameters.length, parameterCount: names.length, body };
}

/** The name of a callee like `parseInt` or `Math.max`, unless a parameter hides that global. */
function globalName(callee: js.AnyNode, scope: Scope): string | undefined {
  const root = callee.type === "MemberExpression" ? callee.object : callee;
  if (root.type !== "Identifier" || !GLOBALS.has(root.name) || scope.parameters.includes(root.name)) return undefined;
  return callee.type === "MemberExpression" ? `${root.name}.${dottedName(callee) ?? ""}` : root.name;
}

function dottedName({ computed, property }: js.MemberExpression): string | undefined {
  return !computed && property.type === "Identifier" ? property.name : undefined;
}
