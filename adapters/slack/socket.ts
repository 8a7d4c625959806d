import { SocketModeClient } from "@slack/socket-mode";
import { within } from "../../src/system/within.js";
import { type Access, clientOptions, SILENT } from "./api.js";

const GOODBYE_MS = 1000;
/** The client's own five seconds would drop a healthy connection whenever this process is busy for that long. */
const PONG_PATIENCE_MS = 20_000;

export interface Envelope {
  type: string;
  body: unknown;
  ack(payload?: object): Promise<void>;
}

interface Listener {
  /** `connections` counts the app's open sockets, this one included. */
  onHello(connections: number): void;
  onEnvelope(envelope: Envelope): void;
}

/**
 * One Socket Mode connection. It resolves at its end with Slack's reason, if it gave one, and rejects if it cannot be
 * opened. The client's own reconnection is off, since a failure in it is a rejection that nobody can catch.
 */
export async function listen(access: Access, listener: Listener, signal: AbortSignal): Promise<string | undefined> {
  const options = clientOptions(access);
  const client = new SocketModeClient({
    appToken: access.appToken ?? "",
    autoReconnectEnabled: false,
    clientPingTimeout: PONG_PATIENCE_MS,
    clientOptions: options,
    logger: SILENT,
  });
  let reason: string | undefined;
  let failure: unknown;
  let stop = (): void => {};
  const ended = new Promise<void>((resolve) => {
    stop = resolve;
  });
  signal.addEventListener("abort", stop);
  client.once("disconnected", stop);
  client.on("slack_event", listener.onEnvelope);
  client.on("error", (error) => {
    failure = error;
  });
  // The client passes on neither of these.
  client.on("ws_message", (data: Buffer) => {
    const control = controlMessageIn(data);
    if (control?.type === "hello") listener.onHello(control.num_connections ?? 1);
    if (control?.type !== "disconnect") return;
    reason = control.reason;
    stop();
  });
  try {
    await Promise.race([client.start().then(() => ended), ended]);
    if (failure && !signal.aborted) throw failure;
    return reason;
  } catch (error) {
    throw error ?? failure ?? new Error("the connection was dropped");
  } finally {
    signal.removeEventListener("abort", stop);
    client.off("slack_event", listener.onEnvelope);
    // A socket that opens from now on is closed too.
    client.on("connected", () => client.disconnect());
    const closing = client.disconnect();
    options.agent.destroy();
    if (signal.aborted) await within(GOODBYE_MS, closing);
  }
}

function controlMessageIn(data: Buffer): { type?: string; reason?: string; num_connections?: number } | undefined {
  try {
    return data.includes('"envelope_id"') ? undefined : JSON.parse(data.toString());
  } catch {
    return undefined;
  }
}
