import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { type DriverOptions, type Fault, type Person, until, type Write } from "./chat-driver.js";
import { addressOf, botApi } from "./telegram/bot-api.js";
import { floodControl } from "./telegram/flood.js";
import { people } from "./telegram/people.js";
import { Refusal } from "./telegram/refusal.js";
import { readParameters } from "./telegram/request.js";
import { updateQueue } from "./telegram/updates.js";

const TOKEN = "4242:loopback-only-token";
const WRITE = /^(send(?!ChatAction)|edit)/;

export type TelegramServer = Awaited<ReturnType<typeof startTelegramServer>>;

/** A Bot API server on loopback that holds a bot to Telegram's rules. It is a `ChatDriver`. */
export async function startTelegramServer({ floodLimits = false }: DriverOptions = {}) {
  const me = { id: 4242, is_bot: true, first_name: "Cuegate", username: "cuegate_test_bot" };
  /** A test may change these at any time. `beforeDownload` can hold a download up. */
  const settings = {
    privacy: true,
    webhook: "",
    menuBytes: 6000,
    answerWithinMs: 15_000,
    beforeDownload: async () => {},
  };
  const calls: { method: string; parameters; status?: number }[] = [];
  const writes: Write[] = [];
  const violations: string[] = [];
  const acknowledgements: number[] = [];
  const faults: Fault[] = [];
  /** When the bot was given what it has not yet responded to, by conversation or press. */
  const awaited = new Map<string, number>();
  const flood = floodControl(floodLimits);

  const updates = updateQueue(({ message, callback_query: press }) => {
    if (!message && !press) return;
    if (message && !message.text?.startsWith("/") && message.reply_to_message?.from.id !== me.id) return;
    const key = press?.id ?? addressOf(message.chat.id, message.is_topic_message && message.message_thread_id);
    if (!awaited.has(key)) awaited.set(key, performance.now());
  });
  const wire = (chat, { id, topic, text }) => ({
    message_id: id,
    date: Math.floor(Date.now() / 1000),
    chat: chat.info,
    from: me,
    text,
    ...(topic && { message_thread_id: topic, is_topic_message: true }),
  });
  const world = {
    me,
    settings,
    updates,
    wire,
    chats: new Map(),
    presses: new Map(),
    files: new Map(),
    menus: new Map(),
  };
  const methods = botApi(world);

  function acknowledge(key: string): void {
    if (awaited.has(key)) acknowledgements.push(performance.now() - awaited.get(key));
    awaited.delete(key);
  }

  function takeFault({ kind, conversation }: Write, text = ""): Fault | undefined {
    const index = faults.findIndex(
      (one) =>
        (one.on ?? kind) === kind &&
        (one.conversation ?? conversation) === conversation &&
        text.includes(one.containing ?? ""),
    );
    return index < 0 ? undefined : faults.splice(index, 1)[0];
  }

  function write(method: string, parameters, response: ServerResponse) {
    const chat = Number(parameters.chat_id);
    const edited = world.chats.get(chat)?.messages.find(({ id }) => id === parameters.message_id);
    const conversation = addressOf(chat, parameters.message_thread_id ?? edited?.topic);
    const entry: Write = {
      kind: method.startsWith("send") ? "send" : "edit",
      conversation,
      at: Date.now(),
      status: 200,
    };
    writes.push(entry);
    try {
      flood.checkWait(chat);
      const fault = takeFault(entry, parameters.text ?? parameters.caption);
      if (fault?.kind === "rate-limit") throw flood.block(chat, fault.seconds, false);
      if (fault?.kind === "error")
        throw new Refusal(fault.status, DESCRIPTIONS[fault.status] ?? "Internal Server Error");
      flood.count(chat);
      const result = methods[method](parameters);
      if (entry.kind === "send") acknowledge(conversation);
      if (fault?.kind === "cut") response.destroy();
      return result;
    } catch (error) {
      entry.status = error.status;
      throw error;
    }
  }

  async function call(method: string, parameters, response: ServerResponse) {
    if (!Object.hasOwn(methods, method)) throw new Refusal(404, "Not Found", { deserved: true });
    if (WRITE.test(method)) return write(method, parameters, response);
    if (method === "sendChatAction") flood.checkWait(Number(parameters.chat_id));
    if (method === "answerCallbackQuery") acknowledge(parameters.callback_query_id);
    return methods[method](parameters, new Promise((resolve) => response.once("close", resolve)));
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(request.url, "http://127.0.0.1");
    const [, isFile, token, method] = decodeURIComponent(url.pathname).match(/^(\/file)?\/bot([^/]*)\/(.*)$/) ?? [];
    const record = { method, parameters: {}, status: undefined };
    const reply = (status: number, body: object) => {
      record.status = status;
      response.writeHead(status, { "content-type": "application/json" }).end(JSON.stringify(body));
    };
    try {
      record.parameters = await readParameters(request, url);
      if (token !== TOKEN) throw /^\d+:/.test(token) ? new Refusal(401, "Unauthorized") : new Refusal(404, "Not Found");
      if (isFile) {
        await settings.beforeDownload();
        return void response.end(world.files.get(method.replace("documents/", "")));
      }
      calls.push(record);
      reply(200, { ok: true, result: await call(method, record.parameters, response) });
    } catch (error) {
      const { status = 500, message: description, parameters, deserved = request.complete } = error;
      if (deserved) violations.push(`${method}: ${description}`);
      reply(status, { ok: false, error_code: status, description, parameters });
    }
  }

  const server = createServer({ keepAliveTimeout: 75_000 }, serve);
  const listen = (port: number) => once(server.listen(port, "127.0.0.1"), "listening");
  await listen(0);
  const { port } = server.address() as AddressInfo;
  const apiRoot = `http://127.0.0.1:${port}`;

  async function close(): Promise<void> {
    const closed = new Promise((resolve) => server.close(resolve));
    server.closeAllConnections();
    await closed;
  }

  return {
    platform: "telegram",
    apiRoot,
    token: TOKEN,
    me,
    settings,
    updates,
    /** Every call with the right token, in order. A long poll has no status until it ends. */
    calls,
    writes,
    violations,
    acknowledgements,
    ...people(world),
    /** The default command menu. */
    commands: (): { command: string; description: string }[] => methods.getMyCommands({}),
    config: (allowed: Person[]) => ({ telegram: { token: TOKEN, apiRoot, allow: allowed.map(({ id }) => id) } }),
    ready: async () => void (await until(updates.isPolled, "a bot to poll")),
    inject: (fault: Fault) => void faults.push(fault),
    outage: close,
    restore: async () => void (await listen(port)),
    close,
  };
}

const DESCRIPTIONS = {
  400: "Bad Request: can't parse entities: Unsupported start tag",
  403: "Forbidden: bot was blocked by the user",
};
