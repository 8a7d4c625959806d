import type { Cuegate } from "../../src/app/app-port.js";
import type { CallerOperations } from "../../src/operations/operations-port.js";
import type { SignIn } from "./sign-in.js";

/** What one running server shares among its routes. */
export interface Site {
  app: Cuegate;
  /** Whoever is signed in is the operator. */
  operator: CallerOperations;
  signIn: SignIn;
  /** Aborted when the server starts to close, so that streams end. */
  closing: AbortSignal;
  consoleFolder: string;
  /** How many replies had each status code. */
  replies: Map<number, number>;
}
