import type { Link, Reads, Term } from "./tree.ts";

export function readsOf(roots: readonly Term[]): Reads {
  const variables = new Set<string>();
  const stepIds = new Set<string>();
  const stateKeys = new Set<string>();
  let readsAllSteps = false;

  function visit(term: Term, firstLink?: Link): void {
    if (term.kind === "variable") {
      variables.add(term.name);
      const key = literalKeyOf(firstLink);
      if (term.name === "state" && key !== undefined) stateKeys.add(key);
      if (term.name !== "steps") return;
      if (key === undefined) readsAllSteps = true;
      else stepIds.add(key);
    }
    if (term.kind === "chain") visit(term.target, term.links[0]);
    for (const operand of operandsOf(term)) visit(operand);
  }

  for (const root of roots) visit(root);
  return { variables, steps: readsAllSteps ? "all" : stepIds, stateKeys };
}

function literalKeyOf(link: Link | undefined): string | undefined {
  return link?.kind === "property" && link.key.kind === "literal" ? String(link.key.value) : undefined;
}

function operandsOf(term: Term | Link): readonly Term[] {
  switch (term.kind) {
    case "literal":
    case "variable":
    case "parameter":
      return [];
    case "array":
      return term.items;
    case "chain":
      return term.links.flatMap(operandsOf);
    case "property":
      return [term.key];
    case "call":
    case "method":
      return term.args;
    case "iteration":
      return term.initial === undefined ? [term.arrow.body] : [term.arrow.body, term.initial];
    case "unary":
      return [term.operand];
    case "binary":
    case "logical":
      return [term.left, term.right];
    case "conditional":
      return [term.test, term.ifTrue, term.ifFalse];
  }
}
