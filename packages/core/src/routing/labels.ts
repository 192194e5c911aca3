import type { Json } from "@drover/spec";
import type { PlannedEdge, PlannedNode } from "../plan/plan.ts";
import { selectFrom, textOf } from "../values.ts";

// Not every punctuation mark: "C#" is not "C", and "-1" is not "1".
const DECORATION = /[\s"'`*_~.,;:!?¡¿…。、！？，：；()[\]{}\p{Pi}\p{Pf}「」『』]/u;

/** A reply as a model might dress it, `**"Billing."**`, without the dressing. */
export function looseForm(text: string): string {
  let [start, end] = [0, text.length];
  while (start < end && DECORATION.test(text.charAt(start))) start++;
  while (start < end && DECORATION.test(text.charAt(end - 1))) end--;
  return text.slice(start, end).normalize("NFC").toLowerCase();
}

/** The edges among `edges` whose label the output matches. A loose match counts only where none is exact. */
export function matchLabels(node: PlannedNode, edges: readonly PlannedEdge[], output: Json): PlannedEdge[] {
  if (!edges.some(({ test }) => test.kind === "label")) return [];
  const mapped = node.outputs.map(([, path]) => selectFrom(output, path));
  for (const values of [[output], mapped]) {
    const texts = values.flatMap((value) => (value === undefined ? [] : [textOf(value).trim()]));
    const exact = edges.filter(({ test }) => test.kind === "label" && texts.includes(test.label));
    if (exact.length > 0) return exact;
    const forms = new Set(texts.map(looseForm).filter((form) => form !== ""));
    const loose = edges.filter(({ test }) => test.kind === "label" && forms.has(test.loose));
    if (loose.length > 0) return loose;
  }
  return [];
}
