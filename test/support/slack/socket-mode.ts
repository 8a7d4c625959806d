import { randomUUID } from "node:crypto";
import type { Server } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";
import type { Workspace } from "./workspace.js";

const DEADLINE_MS = 3000;
const PING_MS = 10_000;
const MAX_CONNECTIONS = 10;

/**
 * Socket Mode. An event that was not acknowledged comes again on the next connection, sooner than Slack's own minutes.
 * An interaction never does.
 */
export function socketMode(server: Server, workspace: Workspace) {
  const sockets = new WebSocketServer({ server });
  const pending = new Map();
  const open = () => [...sockets.clients].filter((socket) => socket.readyState === socket.OPEN);

  function transmit(envelope, socket: WebSocket | undefined = open().at(-1)): void {
    envelope.socket = socket;
    envelope.sentAt = performance.now();
    const { envelope_id, type, payload } = envelope;
    const accepts_response_payload = type !== "events_api";
    socket?.send(
      JSON.stringify({ envelope_id, type, payload, accepts_response_payload, retry_attempt: envelope.tries++ }),
    );
  }

  sockets.on("connection", (socket) => {
    if (open().length > MAX_CONNECTIONS) workspace.violations.push("too many sockets");
    // The client gives up on a server that has stopped pinging it.
    const pinging = setInterval(() => socket.ping(), PING_MS);
    socket.on("error", () => {}).on("close", () => clearInterval(pinging));
    socket.on("message", (data) => {
      const { envelope_id, payload } = JSON.parse(String(data));
      const envelope = pending.get(envelope_id);
      if (!pending.delete(envelope_id)) return;
      const tookMs = performance.now() - envelope.sentAt;
      workspace.acknowledgements.push(tookMs);
      envelope.onAcknowledged(tookMs > DEADLINE_MS ? {} : payload);
    });
    socket.send(JSON.stringify({ type: "hello", num_connections: open().length }));
    for (const envelope of pending.values()) {
      if (envelope.type === "events_api" && !open().includes(envelope.socket)) transmit(envelope, socket);
    }
  });

  return {
    /** The socket of a bot that has just been killed still looks open, so it has to answer. */
    async isConnected(): Promise<boolean> {
      const socket = open().at(-1);
      return new Promise((resolve) => {
        if (!socket) return resolve(false);
        const onClose = () => resolve(false);
        socket
          .once("close", onClose)
          .once("pong", () => resolve(socket.off("close", onClose).readyState === socket.OPEN));
        socket.ping();
      });
    },
    unacknowledged: () => pending.size,
    send(type: string, payload, onAcknowledged = (_payload) => {}): void {
      const envelope = { envelope_id: randomUUID(), type, payload, onAcknowledged, tries: 0 };
      pending.set(envelope.envelope_id, envelope);
      transmit(envelope);
    },
    /** As Slack ends a connection: with a word, and then it sends nothing more on it. */
    disconnect(reason: string): void {
      for (const socket of open()) {
        socket.send(JSON.stringify({ type: "disconnect", reason }));
        socket.close();
      }
    },
    drop(): void {
      for (const socket of sockets.clients) socket.terminate();
    },
  };
}
