import { once } from "node:events";
import { Agent, request } from "node:http";
import { text } from "node:stream/consumers";

export const LOOPBACK = "127.0.0.1";

const agent = new Agent({ keepAlive: true, maxFreeSockets: 2000 });

export type Send = (method: string, path: string, body?: unknown) => Promise<string>;

/** One client for Drover and Restate alike. It shares their cores, and `fetch` would take more of them. */
export function httpClient(port: number, headers: Record<string, string> = {}): Send {
  const withBody = { ...headers, "content-type": "application/json" };
  return async (method, path, body) => {
    const sent = request({
      agent,
      host: LOOPBACK,
      port,
      method,
      path,
      headers: body === undefined ? headers : withBody,
    });
    const [response] = await once(sent.end(JSON.stringify(body)), "response");
    const reply = await text(response);
    if (response.statusCode >= 300) throw new Error(`${method} ${path} got ${response.statusCode}: ${reply}`);
    return reply;
  };
}
