import { existsSync, mkdtempSync, readFileSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { execa } from "execa";
import { expect, type TestContext } from "vitest";
import { createCuegate } from "../../src/app/app.js";
import { silentLog } from "../../src/system/log.js";
import { type ChatDriver, type SeenMessage, until } from "../support/chat-driver.js";
import { builtCommand } from "../support/command.js";
import { cleanEnv, writeFiles } from "../support/home.js";

/** All that the contract needs to know of a chat adapter. */
export interface Adapter<Driver = ChatDriver> {
  open(): Promise<Driver>;
  /** Connects an app in this process, whose config holds `driver.config(...)`. */
  connect(app, driver: Driver): Promise<{ close(): unknown }>;
  /** Set for a terminal: one person, one conversation and no network, so the rest of the contract does not apply. */
  local?: { args: string[]; wire(child, driver: Driver): void };
  /** A message as a person reads it, for a driver that gives markup as it was sent. */
  readable?(text: string): string;
  /** The platform drops a repeated send by its nonce. */
  honoursNonce?: boolean;
  /** The platform has no way to send a message without a sound. */
  alwaysSounds?: boolean;
}

export const script = (id, run, more = {}) => ({ id, kind: "script", run, ...more });
export const gate = (id, more = {}) => ({ id, kind: "gate", title: "Ship it?", ...more });
/** A step that notes each time it runs, and gives the count. `stage.runsOf` reads the notes. */
export const counted = (id, more = {}) =>
  script(id, `echo >> "$HOME/${id}.count"; echo "${id} $(grep -c '' "$HOME/${id}.count")"`, more);
/** A step that runs until `stage.release()`. */
export const held = (id) => script(id, 'until [ -e "$HOME/released" ]; do sleep 0.05; done; echo released');
/** An agent that answers with a function of its turn and briefing. */
export const agentOf = (answer, traits = {}) => ({
  open: async (briefing) => ({ traits, ask: async (turn) => ({ text: await answer(turn, briefing) }) }),
});

/**
 * A bot on a scratch home with people around it: Ann and Bob are allowed, Root is the admin and Eve a stranger.
 * With `built`, the bot is the built command and a restart is a SIGKILL. It cleans up through the test's own context,
 * so tests may run concurrently.
 */
export async function openStage<Driver extends ChatDriver>(
  adapter: Adapter<Driver>,
  { onTestFinished }: TestContext,
  files = {},
  { config = {}, built = false, prepare = (_driver: Driver) => {}, ...options } = {},
) {
  const driver = await adapter.open();
  const [ann, bob, root, eve] = ["Ann", "Bob", "Root", "Eve"].map((name) => driver.person(name));
  const home = realpathSync(mkdtempSync(join(tmpdir(), "cuegate-chat-")));
  const admins = adapter.local ? [] : [root.address];
  const write = (more) => writeFiles(home, typeof more === "function" ? more({ ann, bob, root, driver }) : more);
  write({ "cuegate.yaml": { http: false, admins, ...driver.config([ann, bob]), ...config } });
  write(files);
  prepare(driver);

  const logged: string[] = [];
  const note = (_fields, message: string) => void logged.push(message);
  const log = { ...silentLog, warn: note, error: note };
  const openApp = () => createCuegate({ home, env: cleanEnv(home), log, ...options });
  let app = built ? await openApp() : undefined;
  let halt = async () => {};

  async function start({ awaitReady = true } = {}) {
    if (built) {
      const args = [builtCommand, "start", ...(adapter.local?.args ?? [])];
      const child = execa(process.execPath, args, { env: cleanEnv(home), extendEnv: false, reject: false, cwd: home });
      for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => logged.push(String(chunk)));
      adapter.local?.wire(child, driver);
      halt = async () => {
        child.kill("SIGKILL");
        await child;
      };
    } else {
      app = await openApp();
      await app.start();
      const connection = await adapter.connect(app, driver);
      halt = async () => {
        await app.engine.close(0);
        await app.chat.close();
        await connection.close();
        await app.close();
      };
    }
    if (awaitReady) await driver.ready();
  }

  const readable = (text: string) => (adapter.readable?.(text) ?? text).replaceAll("\u200b", "");
  const messages = (conversation = ann.address) =>
    driver.messages(conversation).map((message) => ({ ...message, text: readable(message.text) }));
  const texts = (conversation = ann.address) => messages(conversation).map(({ text }) => text);
  const matches = (text: string, wanted) => (typeof wanted === "string" ? text.includes(wanted) : wanted.test(text));
  const heard = (person, conversation) => [...texts(conversation), ...driver.notices(person).map(readable)];
  const missing = (what, person, conversation) => () =>
    `${what} in:\n${[...heard(person, conversation), ...logged].join("\n---\n")}`;
  const sees = (wanted, conversation = ann.address): Promise<SeenMessage> =>
    until(
      () =>
        messages(conversation).findLast((one) =>
          typeof wanted === "function" ? wanted(one) : matches(one.text, wanted),
        ),
      missing(wanted, ann, conversation),
    );

  /** Does something, and waits for new words to that person, whether the platform shows them to all or in private. */
  async function told(act: () => Promise<void>, wanted, person, conversation): Promise<string> {
    const find = () => heard(person, conversation).filter((text) => matches(text, wanted));
    const before = find().length;
    await act();
    return until(() => find().length > before && find().at(-1), missing(wanted, person, conversation));
  }

  onTestFinished(async () => {
    await halt();
    await app.close();
    await driver.close();
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
    expect(driver.violations).toEqual([]);
  });
  await start();

  return {
    driver,
    home,
    logged,
    ann,
    bob,
    root,
    eve,
    /** With `built`, it only reads the bot's store. */
    get app() {
      return app;
    },
    write,
    messages,
    texts,
    sees,
    told,
    start,
    stop: () => halt(),
    async restart() {
      await halt();
      await start();
    },
    say: (text, person = ann, conversation = person.address, sent = []) => driver.say(person, conversation, text, sent),
    ask: (text, wanted, person = ann, conversation = person.address) =>
      told(() => driver.say(person, conversation, text), wanted, person, conversation),
    press: (message, label, person = ann) => driver.press(person, message, label),
    pressAndHear: (message, label, wanted, person = ann) =>
      told(() => driver.press(person, message, label), wanted, person, message.conversation),
    /** The newest card that can be approved and has this text. */
    card: (wanted = "", conversation = ann.address) =>
      sees(({ text, buttons }) => matches(text, wanted) && buttons[0]?.label.includes("Approve"), conversation),
    reaches: (run, status) =>
      until(
        async () => {
          const view = await app.engine.view(run);
          return view?.status === status && view;
        },
        missing(`${run} to be ${status}`, ann, ann.address),
      ),
    runIds: async () => (await app.store.runs({ limit: 100 })).map(({ run }) => run.id).reverse(),
    /** Resolves when every outbox message so far has been sent, and its receipt stored. */
    delivered: () => until(async () => (await app.store.pendingConversations()).length === 0, "an empty outbox"),
    release: () => writeFiles(home, { released: "" }),
    runsOf(step) {
      const file = join(home, `${step}.count`);
      return existsSync(file) ? readFileSync(file, "utf8").length : 0;
    },
  };
}
