import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { CommandError, EXIT, type ExitCode } from "../command-error.ts";
import { print, printJson, shellQuote } from "../terminal.ts";

const WORKFLOW = `name: order-status
steps:
  - id: look-up
    type: tool
    tool: find_order
    args:
      order: "{{ input }}"
    save_as: order
  - id: answer
    agent_id: writer
    prompt: "Order {{ state.order.id }} is {{ state.order.status }} and due in {{ state.order.days_left }} days."
agents:
  - id: writer
    instructions: Tell the customer where their order is, in two friendly sentences.
`;

const CONFIG = `const ORDERS = new Map([["A-1042", { id: "A-1042", status: "shipped", days_left: 2 }]]);

export default {
  // With no provider's key in the environment, the offline stub stands in for the model.
  // To use a real one, set OPENAI_API_KEY and name it here:
  // defaultModel: "openai/gpt-4o-mini",
  tools: {
    find_order: {
      description: "Look up an order by its id",
      inputSchema: { type: "object", properties: { order: { type: "string" } }, required: ["order"] },
      handler: async ({ order }) => {
        if (!ORDERS.has(order)) throw new Error(\`There is no order \${order}.\`);
        return ORDERS.get(order);
      },
    },
  },
};
`;

export async function init(folder: string, { force, json }: { force?: boolean; json?: boolean }): Promise<ExitCode> {
  const files = new Map([
    [join(folder, "workflow.yaml"), WORKFLOW],
    [join(folder, "drover.config.mjs"), CONFIG],
  ]);
  const rival = join(folder, "drover.config.ts");
  if (existsSync(rival)) {
    throw new CommandError(EXIT.failed, `${rival} exists, and a folder has one config module. Choose another folder.`);
  }
  const existing = [...files.keys()].filter((file) => existsSync(file));
  if (existing.length > 0 && !force) {
    throw new CommandError(EXIT.failed, `Nothing was written. Pass --force to overwrite ${existing.join(" and ")}.`);
  }

  await mkdir(folder, { recursive: true });
  for (const [file, content] of files) await writeFile(file, content, { flag: force ? "w" : "wx" });

  const created = [...files.keys()];
  const enter = folder === "." ? "" : `cd ${shellQuote(folder)} && `;
  if (json) printJson({ created });
  else print(`Created ${created.join(" and ")}. Run it:\n\n  ${enter}drover run workflow.yaml --input A-1042`);
  return EXIT.ok;
}
