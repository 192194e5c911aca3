import { once } from "node:events";
import { createServer, type IncomingHttpHeaders, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text } from "node:stream/consumers";

export interface ScriptedCall {
  model: string;
  /** The agent's instructions, or "" if none were sent. */
  system: string;
  user: string;
  /** The whole request. */
  body: Record<string, unknown>;
  headers: IncomingHttpHeaders;
  /** In epoch milliseconds. */
  receivedAt: number;
  /** Becomes true when the connection closes before the reply has ended. */
  aborted: boolean;
}

type Headers = Record<string, string>;

export type ScriptedReply =
  | string
  /** `usage` is in the wire's spelling, and null leaves it out. */
  | { content?: unknown; finishReason?: string; refusal?: string; usage?: Record<string, unknown> | null }
  | { status: number; headers?: Headers; error?: string | Record<string, unknown> }
  /** Goes silent, before the headers or in the middle of the body, until the caller hangs up. */
  | { stall: "headers" | "body" }
  /** Drops the connection in the middle of the body. */
  | { reset: true }
  | { raw: string; status?: number; headers?: Headers };

export type Script = (call: ScriptedCall) => ScriptedReply | Promise<ScriptedReply>;

export interface ScriptedModel {
  /** The base URL, ending in /v1. */
  url: string;
  /** Replaces the script, which starts out answering "ok". If it throws, the call gets a 500. */
  script(script: Script): void;
  calls: ScriptedCall[];
  /** The calls whose system message is exactly this text. */
  callsFor(systemText: string): ScriptedCall[];
  connectionsAccepted(): number;
  close(): Promise<void>;
}

const DEFAULT_USAGE = { prompt_tokens: 10, completion_tokens: 5, total_tokens: 15 };
const JSON_HEADERS = { "content-type": "application/json" };
const HALF_A_BODY = '{"choices":[{"message":{"content":"The first half';

/** An OpenAI-compatible server on loopback, whose every reply a test decides. */
export async function startScriptedModel(): Promise<ScriptedModel> {
  const calls: ScriptedCall[] = [];
  let currentScript: Script = () => "ok";
  let connections = 0;

  async function decide(request: IncomingMessage, response: ServerResponse): Promise<ScriptedReply> {
    if (request.method !== "POST" || request.url !== "/v1/chat/completions") return { status: 404 };
    const call = await readCall(request);
    calls.push(call);
    call.aborted = response.destroyed;
    response.once("close", () => (call.aborted = !response.writableFinished));
    return currentScript(call);
  }

  // Idle connections stay open, so no test can lose the race between reusing one and the server closing it.
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    decide(request, response).then(
      (reply) => send(reply, response),
      (error: unknown) => send({ status: 500, error: `The script threw: ${String(error)}` }, response),
    );
  });
  server.on("connection", () => connections++);
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`,
    script(script) {
      currentScript = script;
    },
    calls,
    callsFor: (systemText) => calls.filter((call) => call.system === systemText),
    connectionsAccepted: () => connections,
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}

async function readCall(request: IncomingMessage): Promise<ScriptedCall> {
  const body: { model: string; messages: { role: string; content: string }[] } = JSON.parse(await text(request));
  const said = (role: string) => body.messages.find((message) => message.role === role)?.content ?? "";
  return {
    model: body.model,
    system: said("system"),
    user: said("user"),
    body,
    headers: request.headers,
    receivedAt: Date.now(),
    aborted: false,
  };
}

function send(reply: ScriptedReply, response: ServerResponse): void {
  if (typeof reply === "string") {
    send({ content: reply }, response);
  } else if ("raw" in reply) {
    response.writeHead(reply.status ?? 200, { ...JSON_HEADERS, ...reply.headers }).end(reply.raw);
  } else if ("stall" in reply) {
    if (reply.stall === "body") response.writeHead(200, JSON_HEADERS).write(HALF_A_BODY);
  } else if ("reset" in reply) {
    response.writeHead(200, JSON_HEADERS).write(HALF_A_BODY, () => response.destroy());
  } else if ("status" in reply) {
    const { status, headers, error = "A scripted failure" } = reply;
    const raw = JSON.stringify({ error: typeof error === "string" ? { message: error } : error });
    send({ status, headers, raw }, response);
  } else {
    const { content = null, refusal = null, finishReason = "stop", usage = DEFAULT_USAGE } = reply;
    const choice = { index: 0, message: { role: "assistant", content, refusal }, finish_reason: finishReason };
    send(
      { raw: JSON.stringify({ object: "chat.completion", choices: [choice], usage: usage ?? undefined }) },
      response,
    );
  }
}
