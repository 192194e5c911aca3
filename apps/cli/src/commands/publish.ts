import { readInputLimits } from "@drover/engine/settings";
import { readPublishRequest } from "@drover/spec";
import { EXIT, type ExitCode } from "../command-error.ts";
import { connect } from "../connect.ts";
import { accept, readWorkflowDraft, send } from "../documents/draft.ts";
import { print, printJson, tell } from "../terminal.ts";

export interface PublishOptions {
  agents?: string;
  alias?: string;
  json?: boolean;
}

const RUN_KEYS = ["state", "exec_config"];

export async function publish(file: string, target: string, options: PublishOptions): Promise<ExitCode> {
  const inputLimits = readInputLimits(process.env);
  const { body, locate } = await readWorkflowDraft(file, options.agents, inputLimits);
  const draft = { body: { workflow: body.workflow ?? null, agents: body.agents ?? [] }, locate };
  const { definition } = accept(readPublishRequest(draft.body, inputLimits.limits), draft).value;
  const at = target.lastIndexOf("@");
  const name = at === -1 ? definition.workflow.name : target.slice(0, at);
  const version = target.slice(at + 1);

  const client = await connect();
  const published = await send(draft, (sent) => client.workflows.publish(name, version, sent));
  if (options.alias !== undefined) await client.workflows.setAlias(name, options.alias, version);

  for (const key of RUN_KEYS) if (key in body) tell(`"${key}" belongs to a run, so it was not published.`);
  if (options.json) printJson({ ...published, alias: options.alias });
  else print(`Published ${name}@${version}${options.alias === undefined ? "" : ` as ${name}@${options.alias}`}`);
  return EXIT.ok;
}
