import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import { buffer } from "node:stream/consumers";
import { type DriverOptions, type Fault, type Person, until } from "./chat-driver.js";
import { checkMessage } from "./slack/block-rules.js";
import { people } from "./slack/people.js";
import { socketMode } from "./slack/socket-mode.js";
import { webApi } from "./slack/web-api.js";
import { APP_TOKEN, BOT, BOT_TOKEN, Refusal, Workspace } from "./slack/workspace.js";

const JSON_ARGUMENTS = new Set(["blocks", "view", "files"]);
const RESPONSE_USES = 5;

export type SlackServer = Awaited<ReturnType<typeof startSlackServer>>;

/** Slack on loopback, as a `ChatDriver`: the Web API, Socket Mode, files and response addresses, with their limits. */
export async function startSlackServer(options: DriverOptions = {}) {
  const workspace = new Workspace();
  const call = webApi(workspace, options);
  const { settings, violations } = workspace;

  const routes = {
    api(method: string, body: Buffer, token: string, response: ServerResponse) {
      const given = [...new URLSearchParams(String(body))];
      const args = given.map(([name, value]) => [name, JSON_ARGUMENTS.has(name) ? JSON.parse(value) : value]);
      const { isCut, ...result } = call(method, token, Object.fromEntries(args));
      if (isCut) return response.destroy();
      response.setHeader("x-oauth-scopes", settings.scopes.join(","));
      response.end(JSON.stringify({ ok: true, ...result }));
    },
    upload(id: string, body: Buffer, _token: string, response: ServerResponse) {
      workspace.files.get(id).bytes = body;
      response.end(`OK - ${body.length}`);
    },
    files(id: string, _body: Buffer, token: string, response: ServerResponse) {
      const mayRead = token === settings.botToken && settings.scopes.includes("files:read");
      response.setHeader("content-type", mayRead ? "application/octet-stream" : "text/html");
      response.end(mayRead ? workspace.files.get(id).bytes : "<!DOCTYPE html><title>Sign in</title>");
    },
    respond(trigger: string, body: Buffer, _token: string, response: ServerResponse) {
      const [interaction, message] = [workspace.interactions.get(trigger), JSON.parse(String(body))];
      if (++interaction.responses > RESPONSE_USES) throw new Refusal("used_url", { isViolation: true, status: 404 });
      checkMessage(message);
      if (message.response_type === "ephemeral") {
        if (message.replace_original !== false) violations.push("a notice took the place of its card");
        workspace.notify(interaction.user, message, interaction.conversation.split(";")[0]);
      } else if (message.replace_original && interaction.card) {
        Object.assign(interaction.card, { blocks: message.blocks, edits: interaction.card.edits + 1 });
      } else {
        violations.push("a notice was shown to everyone");
      }
      response.end("ok");
    },
  };

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const [, route, subject] = request.url.split("/");
    const token = request.headers.authorization?.replace("Bearer ", "");
    const body = await buffer(request).catch(() => undefined);
    try {
      if (body) routes[route](subject, body, token, response);
    } catch (error) {
      const {
        isViolation = !(error instanceof Refusal),
        why = "",
        needed,
        status = 200,
        seconds,
      } = error.details ?? {};
      if (isViolation) violations.push(`${subject}: ${error.message} ${why}`);
      response.writeHead(status, seconds ? { "retry-after": seconds } : {});
      response.end(JSON.stringify({ ok: false, error: error.message, needed }));
    }
  }

  const server = createServer(serve);
  const socket = socketMode(server, workspace);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const { port } = server.address();
  workspace.origin = `http://127.0.0.1:${port}`;

  async function outage(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    socket.drop();
    server.closeAllConnections();
    await closed;
  }

  function group({ hasBot = true } = {}): string {
    const channel = workspace.newId("C");
    workspace.channels.set(channel, { hasBot });
    return `slack:channel:${channel}`;
  }

  const users = people(workspace, socket);
  return {
    ...users,
    platform: "slack",
    me: { id: BOT },
    workspace,
    socket,
    settings,
    violations,
    writes: workspace.writes,
    acknowledgements: workspace.acknowledgements,
    config: (allowed: Person[]) => ({
      slack: {
        token: BOT_TOKEN,
        appToken: APP_TOKEN,
        apiRoot: `http://127.0.0.1:${port}/api`,
        allow: allowed.map(({ id }) => id),
      },
    }),
    ready: async () => void (await until(socket.isConnected, "a bot on Slack")),
    group,
    thread(): string {
      const conversation = group();
      const root = workspace.add({
        ...workspace.locate(conversation),
        user: users.person("Carol").id,
        text: "A topic",
      });
      return `${conversation};thread=${root.ts}`;
    },
    inject: (fault: Fault) => void workspace.faults.push(fault),
    outage,
    restore: async () => void (await once(server.listen(port, "127.0.0.1"), "listening")),
    close: outage,
  };
}
