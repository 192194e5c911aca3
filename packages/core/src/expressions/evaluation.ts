import type { Arrow, Link, Term } from "@drover/spec";
import { Budget } from "./budget.ts";
import { DeadEnd } from "./errors.ts";
import { FUNCTIONS } from "./functions.ts";
import { iterate } from "./iterations.ts";
import { callMethod } from "./methods.ts";
import { BINARY, UNARY } from "./operators.ts";
import { readProperty, type Value } from "./value.ts";

export interface Environment {
  /** JSON, or undefined. Asked at most once per condition or template, and only if evaluation reaches the name. */
  lookup(name: string): unknown;
  /** What `Date.now()` gives. */
  nowMs: number;
  /** Told the definition's text of each read that found nothing, once per condition or template. */
  onMissing(source: string): void;
}

/** The interpreter's state for one condition, or for all the placeholders of one template. */
export class Evaluation {
  readonly budget = new Budget();
  readonly #environment: Environment;
  readonly #variables = new Map<string, Value>();
  readonly #parameters: Value[] = [];
  readonly #reported = new Set<string>();

  constructor(environment: Environment) {
    this.#environment = environment;
  }

  /** `guarded` says that whoever receives the value deals with its absence, so that is not worth a report. */
  evaluate(term: Term, guarded = false): Value {
    this.budget.work(1);
    switch (term.kind) {
      case "literal":
        return term.value;
      case "parameter":
        return this.#parameters[term.slot];
      case "variable": {
        const value = this.#lookUp(term.name);
        if (value === undefined && !guarded) this.reportMissing(term.name);
        return value;
      }
      case "array":
        this.budget.allocateItems(term.items.length);
        return this.#evaluateAll(term.items);
      case "chain":
        return this.#followChain(term.target, term.links, guarded);
      case "call":
        return FUNCTIONS[term.name](this.#evaluateAll(term.args), this.budget, this.#environment.nowMs);
      case "unary":
        return UNARY[term.operator](this.evaluate(term.operand, term.operator === "typeof"), this.budget);
      case "binary":
        return BINARY[term.operator](this.evaluate(term.left), this.evaluate(term.right), this.budget);
      case "logical":
        if (term.operator === "&&") return this.evaluate(term.left) && this.evaluate(term.right, guarded);
        if (term.operator === "||") return this.evaluate(term.left) || this.evaluate(term.right, guarded);
        return this.evaluate(term.left, true) ?? this.evaluate(term.right, guarded);
      case "conditional":
        return this.evaluate(this.evaluate(term.test) ? term.ifTrue : term.ifFalse, guarded);
    }
  }

  reportMissing(source: string): void {
    if (this.#reported.has(source)) return;
    this.#reported.add(source);
    this.#environment.onMissing(source);
  }

  #evaluateAll(terms: readonly Term[]): Value[] {
    return terms.map((term) => this.evaluate(term));
  }

  #lookUp(name: string): Value {
    // oxlint-disable-next-line typescript/no-unsafe-type-assertion -- checking would mean walking the whole value
    if (!this.#variables.has(name)) this.#variables.set(name, this.#environment.lookup(name) as Value);
    return this.#variables.get(name);
  }

  #followChain(target: Term, links: readonly Link[], guarded: boolean): Value {
    let value = this.evaluate(target, true);
    for (const link of links) {
      if (value === undefined || value === null) {
        if (link.optional) return undefined;
        throw new DeadEnd(link.source);
      }
      value = this.#followLink(value, link);
    }
    if (value === undefined && !guarded && !links.some((link) => link.optional)) {
      const last = links.at(-1);
      if (last?.kind === "property") this.reportMissing(last.source);
    }
    return value;
  }

  #followLink(receiver: NonNullable<Value>, link: Link): Value {
    this.budget.work(1);
    switch (link.kind) {
      case "property":
        return readProperty(receiver, this.evaluate(link.key), this.budget);
      case "method":
        return callMethod(receiver, link.name, this.#evaluateAll(link.args), this.budget);
      case "iteration": {
        const initial = link.initial === undefined ? [] : [this.evaluate(link.initial)];
        return iterate(receiver, link.name, (...args) => this.#apply(link.arrow, args), initial, this.budget);
      }
    }
  }

  /** An arrow can neither escape nor call itself, so one slot per parameter is all the closure that it needs. */
  #apply({ firstSlot, parameterCount, body }: Arrow, args: readonly Value[]): Value {
    this.budget.work(parameterCount);
    for (let index = 0; index < parameterCount; index++) this.#parameters[firstSlot + index] = args[index];
    return this.evaluate(body);
  }
}
