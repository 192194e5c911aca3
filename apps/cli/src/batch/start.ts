import type { BatchResponse } from "@drover/spec";
import { EXIT, type ExitCode } from "../command-error.ts";
import { send } from "../documents/draft.ts";
import { print, printJson, tell } from "../terminal.ts";
import { budgetOf, readBatchDraft, readRedriveDraft, withItemsFrom } from "./drafts.ts";
import { formatCount } from "./figures.ts";
import { follow } from "./follow.ts";
import { checkItems } from "./item-file.ts";
import type { BudgetOptions, FollowOptions, RedriveOptions, RunOptions } from "./options.ts";
import { checkOut, type OutFile } from "./out-file.ts";
import { batchCommand } from "./report.ts";
import { inSession, type Session } from "./session.ts";

export async function run(target: string, itemsFile: string, options: RunOptions): Promise<ExitCode> {
  const draft = withItemsFrom(itemsFile, await readBatchDraft(target, options));
  const items = await checkItems(itemsFile, options);
  const out = await checkOut(options, [itemsFile, target, options.agents], items.format);
  return inSession("batch", async (session) => {
    const { client, line, signal } = session;
    const { batch_id: id, total } = await send(draft, (body) =>
      client.batches.upload(body, items.toSend(line, signal)),
    );
    line.clear();
    tell(`Batch ${id}: ${itemsIn(total)}`);
    return follow(session, id, out, options.json);
  });
}

export async function watch(id: string, options: FollowOptions): Promise<ExitCode> {
  const out = await checkOut(options);
  return inSession("batch", (session) => follow(session, id, out, options.json));
}

export async function resume(id: string, options: BudgetOptions & FollowOptions): Promise<ExitCode> {
  return setGoing(options, await checkOut(options), ({ client }) => client.batches.resume(id, budgetOf(options)));
}

export async function redrive(id: string, options: RedriveOptions): Promise<ExitCode> {
  const { items: itemsFile, workflow, agents } = options;
  const draft = withItemsFrom(itemsFile ?? "--items", await readRedriveDraft(options));
  const items = itemsFile === undefined ? undefined : await checkItems(itemsFile, options);
  const out = await checkOut(options, [itemsFile, workflow, agents], items?.format);
  return setGoing(options, out, async ({ client, line, signal }) => {
    const batch = await send(draft, (body) => client.batches.redrive(id, body, items?.toSend(line, signal)));
    line.clear();
    tell(`Took up ${itemsIn(batch.redriven)} again.`);
    return batch;
  });
}

/** Follows the batch afterwards if the options ask for that. */
function setGoing(
  { wait, json }: FollowOptions,
  out: OutFile | undefined,
  change: (session: Session) => Promise<BatchResponse>,
): Promise<ExitCode> {
  const follows = wait === true || out !== undefined;
  return inSession(follows ? "batch" : "errand", async (session) => {
    const batch = await change(session);
    const { batch_id: id, status } = batch;
    if (follows) return follow(session, id, out, json);
    if (json) printJson(batch);
    else print(`Batch ${id}: ${status}`);
    if (session.isOwn && status === "Running")
      tell(`Nothing runs until \`drover dev\` does, or: ${batchCommand("watch", id)}`);
    return EXIT.ok;
  });
}

function itemsIn(count: number): string {
  return `${formatCount(count)} ${count === 1 ? "item" : "items"}`;
}
