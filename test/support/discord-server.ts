import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { type DriverOptions, type Fault, type Person, until } from "./chat-driver.js";
import { channelRoutes } from "./discord/channel-routes.js";
import { commandRoutes } from "./discord/command-routes.js";
import { openGateway } from "./discord/gateway.js";
import { interactionRoutes } from "./discord/interaction-routes.js";
import { people } from "./discord/people.js";
import { Refusal } from "./discord/refusal.js";
import { createWorld, MESSAGE_CONTENT_FLAG } from "./discord/world.js";

export type DiscordServer = Awaited<ReturnType<typeof startDiscordServer>>;

/** Discord's REST API and gateway on loopback, holding a bot to Discord's rules. It is a `ChatDriver`. */
export async function startDiscordServer({ floodLimits = false }: DriverOptions = {}) {
  const world = createWorld(floodLimits);
  const { settings, me, violations } = world;
  const calls: { route: string; body; files; status?: number }[] = [];
  const server = createServer({ keepAliveTimeout: 75_000 }, serve);
  const gateway = openGateway(world, server);
  const commands = commandRoutes(world, gateway.noteListing);

  /** Named as in Discord's OpenAPI file. */
  const routes = Object.entries({
    "GET /applications/@me": () => ({
      ...{ id: me.id, name: "Cuegate", bot: me, approximate_guild_count: 1 },
      flags: settings.messageContent ? MESSAGE_CONTENT_FLAG : 0,
      ...settings.application,
    }),
    "GET /users/@me": () => me,
    "GET /gateway/bot": () => ({
      url: gateway.address(),
      shards: 1,
      session_start_limit: { total: 1000, remaining: settings.loginsLeft, reset_after: 60_000, max_concurrency: 1 },
    }),
    ...channelRoutes(world),
    ...interactionRoutes(world),
    ...commands.routes,
  }).map(([name, handle]) => {
    const pattern = new RegExp(`^${name.replace(" ", " /api/v10").replace(/{\w+}/g, "([^/]+)")}$`);
    return { name, handle, pattern };
  });

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const path = decodeURIComponent(request.url.split("?")[0]);
    if (path.startsWith("/attachments/")) return download(path.split("/")[2], response);
    const line = `${request.method} ${path}`;
    const route = routes.find(({ pattern }) => pattern.test(line));
    const call = { route: route?.name ?? line, body: undefined, files: [], status: undefined };
    const reply = (status: number, body?: object, headers = {}) => {
      call.status = status;
      response.writeHead(status, { ...(body && { "content-type": "application/json" }), ...headers });
      response.end(JSON.stringify(body));
    };
    try {
      Object.assign(call, await readBody(request));
      calls.push(call);
      if (!route) throw new Refusal(404, 0, "404: Not Found", { deserved: true });
      // An interaction's token stands in for the bot's, and is exempt from the global limit.
      if (!route.name.includes("_token}")) {
        if (request.headers.authorization !== `Bot ${settings.token}`) throw new Refusal(401, 0, "401: Unauthorized");
        world.limits.take("global");
      }
      const headers = {};
      const handed = { ...call, setHeaders: (more) => Object.assign(headers, more), cut: () => response.destroy() };
      const result = route.handle(handed, ...route.pattern.exec(line).slice(1));
      reply(result ? 200 : 204, result, headers);
    } catch (error) {
      const { status = 500, code, message, headers, deserved = request.complete } = error;
      if (deserved) violations.push(`${call.route}: ${message}`);
      reply(status, { code, message }, headers);
    }
  }

  async function download(id: string, response: ServerResponse): Promise<void> {
    await settings.beforeDownload();
    response.writeHead(world.downloads.has(id) ? 200 : 404).end(world.downloads.get(id));
  }

  const listen = (port: number) => once(server.listen(port, "127.0.0.1"), "listening");
  await listen(0);
  const { port } = server.address() as AddressInfo;
  world.origin = `http://127.0.0.1:${port}`;
  const apiRoot = `${world.origin}/api`;
  const registered = () => [...world.commands.values()];

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    gateway.drop();
    server.closeAllConnections();
    await closed;
  }

  return {
    platform: "discord",
    apiRoot,
    token: settings.token,
    me,
    guild: world.guild,
    settings,
    gateway,
    routes: routes.map(({ name }) => name),
    /** Every REST call, in order. */
    calls,
    writes: world.writes,
    violations,
    acknowledgements: world.acknowledgements,
    ...people(world, gateway),
    commands: registered,
    /** Registers a command as another program would. */
    addCommand: commands.upsert,
    /** Discord's links to attachments last only for a time. */
    expireAttachments: () => world.downloads.clear(),
    config: (allowed: Person[]) => ({
      discord: { token: settings.token, apiRoot, allow: allowed.map(({ id }) => id) },
    }),
    ready: async () => void (await until(() => registered().length > 0 && gateway.isListening(), "a bot to connect")),
    inject: (fault: Fault) => void world.faults.push(fault),
    outage: close,
    restore: async () => void (await listen(port)),
    close,
  };
}

async function readBody(request: IncomingMessage) {
  const bytes = await buffer(request);
  const type = request.headers["content-type"] ?? "";
  if (!type.startsWith("multipart/")) return { body: bytes.length > 0 ? JSON.parse(String(bytes)) : undefined };
  const form = await new Response(bytes, { headers: { "content-type": type } }).formData();
  const uploads = [...form.values()].filter((part) => typeof part !== "string");
  const files = uploads.map(async (file) => ({ name: file.name, bytes: Buffer.from(await file.arrayBuffer()) }));
  return { body: JSON.parse(String(form.get("payload_json"))), files: await Promise.all(files) };
}
