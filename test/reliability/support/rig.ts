import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import type { TestContext } from "vitest";
import { until } from "../../support/chat-driver.js";
import { builtCommand } from "../../support/command.js";
import { startDiscordServer } from "../../support/discord-server.js";
import { cleanEnv, writeFiles } from "../../support/home.js";
import { startSlackServer } from "../../support/slack-server.js";
import { startTelegramServer } from "../../support/telegram-server.js";

export const HTTP_TOKEN = "planted-http-token";
export const SHIFTED_CLOCK = ["--require", fileURLToPath(new URL("shifted-clock.cjs", import.meta.url))];
const SERVERS = { telegram: startTelegramServer, discord: startDiscordServer, slack: startSlackServer };
const KEPT_OUTPUT = 200_000;

export type Rig = Awaited<ReturnType<typeof openRig>>;

/**
 * The built command on a scratch home, with HTTP and the named chat servers. Unlike a chat stage it never opens the
 * bot's store, so a restart meets the files as a crash left them. `node` holds options for Node.
 */
export async function openRig(
  { onTestFinished }: TestContext,
  { platforms = [], people = 1, files = {}, config = {}, env = {}, node = [] } = {},
) {
  const home = realpathSync(mkdtempSync(join(tmpdir(), "cuegate-rig-")));
  const chats = await Promise.all(
    platforms.map(async (platform) => {
      const server = await SERVERS[platform]();
      return { server, people: Array.from({ length: people }, (_, index) => server.person(`Person${index}`)) };
    }),
  );
  const allowed = chats.map(({ server, people }) => server.config(people));
  // The stand-in agents keep their records in the home, and count on real process numbers.
  const settings = Object.assign({ sandbox: "none", http: { port: 0, token: HTTP_TOKEN } }, ...allowed, config);
  writeFiles(home, { "cuegate.yaml": settings, ...files });

  const children = new Set();
  let output = "";
  let url: string | undefined;
  let bot: ReturnType<typeof cli>;

  function cli(args: string[], options = {}) {
    const fixed = { env: cleanEnv(home, env), extendEnv: false, reject: false, cwd: home };
    const child = execa(process.execPath, [...node, builtCommand, ...args], { ...fixed, input: "", ...options });
    for (const stream of [child.stdout, child.stderr]) {
      stream.on("data", (chunk) => (output = (output + chunk).slice(-KEPT_OUTPUT)));
    }
    children.add(child);
    child.then(() => children.delete(child));
    return child;
  }

  function spawn(): void {
    bot = cli(["start"], { buffer: false });
    bot.stdout.on("data", (chunk) => (url ??= /Console +(http:\/\/127\.0\.0\.1:\d+)/.exec(chunk)?.[1]));
    // Another program may be given its port. The "close" event can come after a test that awaits the bot has gone on.
    bot.then(() => (url = undefined));
  }

  const waitFor = (find, what: string) => until(find, () => `${what}. The bot said:\n${output.slice(-3000)}`);

  async function ready(): Promise<void> {
    await waitFor(() => url, "the bot to listen");
    for (const { server } of chats) await server.ready();
  }

  /** A GET, or with a body a POST. */
  async function api(path: string, body?: unknown, headers = {}) {
    if (!url) throw new Error("The bot is not listening.");
    const response = await fetch(url + path, {
      method: body === undefined ? "GET" : "POST",
      headers: { authorization: `Bearer ${HTTP_TOKEN}`, ...headers },
      body: JSON.stringify(body),
    });
    const text = await response.text();
    const isJson = response.headers.get("content-type")?.includes("json");
    return { status: response.status, text, body: isJson ? JSON.parse(text) : undefined };
  }

  const view = async (run: string) => (await api(`/api/runs/${run}`)).body;
  const read = (name: string): string => (existsSync(join(home, name)) ? readFileSync(join(home, name), "utf8") : "");

  onTestFinished(async () => {
    await Promise.all([...children].map((child) => child.kill("SIGKILL") && child));
    await Promise.all(chats.map(({ server }) => server.close()));
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  });

  return {
    home,
    chats,
    settings,
    cli,
    api,
    view,
    read,
    spawn,
    ready,
    waitFor,
    bot: () => bot,
    output: () => output,
    write: (more) => writeFiles(home, more),
    json: async (...args: string[]) => JSON.parse((await cli([...args, "--json"])).stdout),
    async start(): Promise<void> {
      spawn();
      await ready();
    },
    stop(signal: NodeJS.Signals) {
      bot.kill(signal);
      return bot;
    },
    execute: async (workflow: string, inputs = {}): Promise<string> =>
      (await api(`/api/workflows/${workflow}/execute`, { inputs })).body.id,
    reaches: (run: string, status: string) =>
      waitFor(async () => {
        const seen = await view(run);
        return seen.status === status && seen;
      }, `${run} to be ${status}`),
    says: (words: string) => waitFor(() => output.includes(words), `the bot to say "${words}"`),
    /** The newest message with these words. */
    sees: (server, conversation: string, words: string) =>
      waitFor(() => server.messages(conversation).findLast(({ text }) => text.includes(words)), `"${words}" in chat`),
    /** For a bot that was started with `SHIFTED_CLOCK`. */
    async shiftClock(milliseconds: number): Promise<void> {
      writeFiles(home, { clock: String(milliseconds) });
      bot.kill("SIGUSR2");
      await waitFor(() => output.includes(`clock shifted by ${milliseconds};`), "the clock to move");
    },
  };
}
