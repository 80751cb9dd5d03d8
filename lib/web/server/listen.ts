import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { errorCode } from "../../errors.ts";

/** Lets the last answers out before the connections are cut. */
const LINGER_MS = 300;

export interface Listening {
  port: number;
  close(): void;
}

/** A browser may take `localhost` for either loopback address, so no other program may hold our port on one of them. */
export async function listenOnLoopback(listener: RequestListener): Promise<Listening> {
  const first = await listen(listener, "127.0.0.1", 0);
  const { port } = first.address() as AddressInfo;
  const servers = [first];
  try {
    servers.push(await listen(listener, "::1", port));
  } catch (error) {
    // Any other failure is that of a machine without IPv6.
    if (errorCode(error) === "EADDRINUSE") {
      first.close();
      return listenOnLoopback(listener);
    }
  }
  return {
    port,
    close() {
      for (const server of servers) {
        server.close();
        setTimeout(() => server.closeAllConnections(), LINGER_MS).unref();
      }
    },
  };
}

async function listen(listener: RequestListener, host: string, port: number): Promise<Server> {
  const server = createServer(listener).listen(port, host);
  await once(server, "listening");
  return server;
}
