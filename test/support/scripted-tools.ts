import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { json } from "node:stream/consumers";
import { until } from "./until.ts";

export interface ToolCall {
  /** `toolStep` puts the step's id in `args.step`. */
  args: any;
  idempotencyKey: string;
  runId: string;
  /** The worker that made the call. */
  pid: number;
  /** Becomes true when the worker hangs up, or dies, before it is answered. */
  aborted: boolean;
  /** Answers a held call. */
  reply: (output: unknown) => void;
  /** Makes a held call throw. */
  fail: (message: string) => void;
}

/** Gives the tool's output. If it throws, so does the tool. */
export type ToolScript = (call: ToolCall) => unknown;

export type ScriptedTools = Awaited<ReturnType<typeof startScriptedTools>>;

const NAME_THE_STEP: ToolScript = ({ args }) => args.step;

/** The other end of the `remote`, `deaf` and `crash` tools, on loopback. */
export async function startScriptedTools() {
  const calls: ToolCall[] = [];
  const heldSteps = new Set<string>();
  const heldCalls = new Set<ToolCall>();
  let currentScript = NAME_THE_STEP;

  async function answer(call: ToolCall): Promise<void> {
    try {
      call.reply(await currentScript(call));
    } catch (error) {
      call.fail(error instanceof Error ? error.message : String(error));
    }
  }

  async function receive(request: IncomingMessage, response: ServerResponse): Promise<void> {
    function send(body: object): void {
      if (!response.writableEnded) response.end(JSON.stringify(body));
    }
    const call: ToolCall = {
      ...((await json(request)) as Pick<ToolCall, "args" | "idempotencyKey" | "runId" | "pid">),
      aborted: response.destroyed,
      reply: (output) => send({ output }),
      fail: (error) => send({ error }),
    };
    response.once("close", () => (call.aborted = !response.writableFinished));
    calls.push(call);
    if (heldSteps.has(call.args?.step)) heldCalls.add(call);
    else await answer(call);
  }

  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => {
    receive(request, response).catch(() => response.destroy());
  });
  await once(server.listen({ host: "127.0.0.1", port: 0, backlog: 4096 }), "listening");

  const callsFor = (step: string) => calls.filter((call) => call.args?.step === step);

  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    calls,
    callsFor,
    /** Replaces the script, which starts out answering with the step's id. */
    script(script: ToolScript) {
      currentScript = script;
    },
    /** Leaves these steps' calls unanswered, until they are released or replied to one by one. */
    hold(...steps: string[]) {
      for (const step of steps) heldSteps.add(step);
    },
    /** Lets the script answer these steps' calls, both held and future ones. */
    release(...steps: string[]) {
      for (const step of steps) heldSteps.delete(step);
      for (const call of heldCalls) if (!heldSteps.has(call.args.step) && heldCalls.delete(call)) void answer(call);
    },
    /** The step's `nth` call, counted from 1, once it has been made. */
    untilCalled: (step: string, nth = 1) => until(() => callsFor(step)[nth - 1]),
    reset() {
      for (const call of heldCalls) call.fail("The test is over");
      heldCalls.clear();
      heldSteps.clear();
      calls.length = 0;
      currentScript = NAME_THE_STEP;
    },
    async close() {
      const closed = once(server.close(), "close");
      server.closeAllConnections();
      await closed;
    },
  };
}
