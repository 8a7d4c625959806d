import type { IncomingMessage, ServerResponse } from "node:http";
import type { Cuegate } from "../../src/app/app-port.js";
import type { Access } from "./access.js";

/** What one running server shares among its routes. */
export interface Site {
  app: Cuegate;
  access: Access;
  /** Aborted when the server starts to close, so that streams end. */
  closing: AbortSignal;
  consoleFolder: string;
  /** How many replies had each status code. */
  replies: Map<number, number>;
}

export type Router = (request: IncomingMessage, response: ServerResponse, body: Buffer) => Promise<void>;
