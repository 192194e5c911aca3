import type { StepIdentity } from "./steps/common.ts";

type Written = Partial<StepIdentity>;

/**
 * Returns a function to call once for each step, in the order they are listed. It fills in a missing id with
 * `step_<position>` and a missing order with the next one up, passing over whatever the author has used.
 */
export function stepNamer(steps: readonly Written[], agentIds: readonly string[]) {
  const takenIds = new Set([...steps.map((step) => step.id), ...agentIds]);
  const takenOrders = new Set(steps.map((step) => step.order));
  let position = 0;
  let highestOrder = 0;

  function freeId(wanted: string): string {
    let id = wanted;
    for (let suffix = 2; takenIds.has(id); suffix++) id = `${wanted}_${suffix}`;
    takenIds.add(id);
    return id;
  }

  function freeOrder(): number {
    let order = highestOrder + 1;
    while (takenOrders.has(order)) order++;
    return order;
  }

  return (step: Written, wantedId?: string): StepIdentity => {
    position++;
    const order = step.order ?? freeOrder();
    highestOrder = Math.max(highestOrder, order);
    return { id: step.id ?? freeId(wantedId ?? `step_${position}`), order };
  };
}
