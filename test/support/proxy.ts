import { once } from "node:events";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { until } from "./until.ts";

interface Link {
  client: Socket;
  server: Socket;
  /** Springs when the server next speaks. */
  replyTrap?: Trap;
  isSilent?: boolean;
}

interface Trap {
  pattern: RegExp;
  holds: "request" | "reply";
  sprung?: { release: () => void; cut: () => void };
}

export type Proxy = Awaited<ReturnType<typeof startProxy>>;

/**
 * Stands between a process and a server on loopback, so that a test can stop the process at an exact point. A pattern
 * is tried on each chunk that the client sends, read as Latin-1; on loopback a small request is a single chunk.
 */
export async function startProxy(targetUrl: string) {
  const url = new URL(targetUrl);
  const target = { host: url.hostname, port: Number(url.port), noDelay: true };
  const links = new Set<Link>();
  const traps = new Set<Trap>();
  let network: "up" | "down" | "silent" = "up";

  function cut(link: Link): void {
    links.delete(link);
    link.client.destroy();
    link.server.destroy();
  }

  function spring(trap: Trap, link: Link, from: Socket, pass: () => void): void {
    from.pause();
    const release = () => {
      pass();
      from.resume();
    };
    trap.sprung = { release, cut: () => cut(link) };
  }

  function relay(link: Link): void {
    const { client, server } = link;
    client.on("data", (chunk: Buffer) => {
      const trap = [...traps].find(({ pattern }) => pattern.test(chunk.toString("latin1")));
      if (trap) traps.delete(trap);
      if (trap?.holds === "reply") link.replyTrap = trap;
      if (trap?.holds === "request") spring(trap, link, client, () => server.write(chunk));
      else server.write(chunk);
    });
    server.on("data", (chunk: Buffer) => {
      if (link.replyTrap) spring(link.replyTrap, link, server, () => client.write(chunk));
      else client.write(chunk);
      link.replyTrap = undefined;
    });
  }

  /** For good, as when a firewall forgets a connection. */
  function mute(link: Link): void {
    link.isSilent = true;
    for (const socket of [link.client, link.server]) socket.removeAllListeners("data").resume();
  }

  const listener = createServer({ noDelay: true }, (client) => {
    if (network === "down") return void client.destroy();
    const link = { client, server: connect(target) };
    links.add(link);
    for (const socket of [client, link.server]) socket.on("error", () => cut(link)).on("close", () => cut(link));
    if (network === "silent") mute(link);
    else relay(link);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  url.port = String((listener.address() as AddressInfo).port);

  /** Holds one connection, once. What `untilHeld` gives can let it go on, or cut it. */
  function setTrap(trap: Trap) {
    traps.add(trap);
    return { untilHeld: () => until(() => trap.sprung) };
  }

  return {
    /** The target's URL, with the proxy's port. */
    url: url.href,
    /** The server does not get the next request that matches. */
    holdRequest: (pattern: RegExp) => setTrap({ pattern, holds: "request" }),
    /** The server acts on the next request that matches, and the client does not hear of it. */
    holdReply: (pattern: RegExp) => setTrap({ pattern, holds: "reply" }),
    /** Cuts every connection, and each new one. */
    goDown() {
      network = "down";
      links.forEach(cut);
    },
    /** Drops every byte and leaves the sockets open. */
    goSilent() {
      network = "silent";
      links.forEach(mute);
    },
    /** New connections work again. */
    comeBack() {
      network = "up";
    },
    /** How many dead connections their clients still keep. */
    silentConnections: () => [...links].filter(({ isSilent }) => isSilent).length,
    async close() {
      const closed = once(listener.close(), "close");
      links.forEach(cut);
      await closed;
    },
  };
}
