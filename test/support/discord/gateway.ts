import { once } from "node:events";
import type { Server } from "node:http";
import { WebSocketServer } from "ws";
import { CHANNEL, type World } from "./world.js";

const OP = { dispatch: 0, heartbeat: 1, identify: 2, resume: 6, reconnect: 7, invalid: 9, hello: 10, ack: 11 };
const INTENT = { guildMessages: 1 << 9, directMessages: 1 << 12, messageContent: 1 << 15 };
const PRIVILEGED = (1 << 1) | (1 << 8);

/** One bot's gateway. A resumed session gets what it missed, and a new one gets nothing. */
export function openGateway(world: World, server: Server) {
  const { settings, me, violations } = world;
  const sockets = new WebSocketServer({ server });
  const address = () => world.settings.gatewayUrl ?? world.origin.replace("http", "ws");
  /** Every identify and resume, in order. */
  const logins: { kind: "identify" | "resume"; intents?: number }[] = [];
  let session: { id: string; intents: number; events: object[]; socket; hasListed?: boolean } | undefined;

  const send = (socket, payload) => socket?.send(JSON.stringify(payload));

  function dispatch(t: string, d: object): void {
    if (!session) return;
    session.events.push({ op: OP.dispatch, s: session.events.length + 1, t, d });
    send(session.socket, session.events.at(-1));
  }

  function identify(socket, { token, intents }) {
    logins.push({ kind: "identify", intents });
    if (token !== settings.token) return socket.close(4004);
    if (--settings.loginsLeft < 0) violations.push("logged in past the daily limit, which resets the token");
    if (intents & PRIVILEGED || (intents & INTENT.messageContent && !settings.messageContent)) {
      violations.push("asked for an intent that is not switched on");
      return socket.close(4014);
    }
    session = { id: world.newId(), intents, events: [], socket };
    dispatch("READY", {
      v: 10,
      user: me,
      application: { id: me.id, flags: 0 },
      guilds: [{ id: world.guild, unavailable: true }],
      session_id: session.id,
      resume_gateway_url: address(),
    });
    const channels = [...world.channels.values()].filter(({ type }) => type === CHANNEL.text);
    dispatch("GUILD_CREATE", {
      id: world.guild,
      name: "Team",
      channels: channels.map((channel) => world.channelObject(channel)),
      roles: [],
      members: [],
      voice_states: [],
    });
  }

  function resume(socket, { session_id, seq }) {
    logins.push({ kind: "resume" });
    if (session?.id !== session_id) return send(socket, { op: OP.invalid, d: false });
    session.socket = socket;
    for (const event of session.events.slice(seq)) send(socket, event);
    dispatch("RESUMED", {});
  }

  sockets.on("connection", (socket) => {
    const handlers = {
      [OP.heartbeat]: () => send(socket, { op: OP.ack }),
      [OP.identify]: identify,
      [OP.resume]: resume,
    };
    socket.on("error", () => {});
    socket.on("message", (data) => {
      const { op, d } = JSON.parse(String(data));
      handlers[op]?.(socket, d);
    });
    socket.on("close", (code) => {
      if (session?.socket !== socket) return;
      session.socket = undefined;
      if (code === 1000 || code === 1001) session = undefined;
    });
    send(socket, { op: OP.hello, d: { heartbeat_interval: 41_250 } });
  });

  return {
    address,
    logins,
    dispatch,
    socket: () => session?.socket,
    /** Sends a message as the session's intents allow. */
    dispatchMessage(message, event = "MESSAGE_CREATE"): void {
      const intents = session?.intents ?? 0;
      if (!(intents & (message.guild_id ? INTENT.guildMessages : INTENT.directMessages))) return;
      const isReadable = !message.guild_id || intents & INTENT.messageContent || message.mentions.includes(me);
      dispatch(event, isReadable ? message : { ...message, content: "", attachments: [] });
    },
    noteListing() {
      if (session) session.hasListed = true;
    },
    /** A bot lists its commands once it listens. The ping tells a live bot from one that has just been killed. */
    async isListening(): Promise<boolean> {
      const socket = session?.hasListed && session.socket;
      if (!socket) return false;
      socket.ping();
      const isAlive = once(socket, "pong").then(() => true);
      return Promise.race([isAlive, once(socket, "close").then(() => false)]).catch(() => false);
    },
    /** Closes the connection with a code, or cuts it. What happens from now on waits for a resume. */
    drop(code?: number): void {
      if (session) session.socket = undefined;
      for (const socket of sockets.clients) code ? socket.close(code) : socket.terminate();
    },
  };
}
