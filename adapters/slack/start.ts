import { setTimeout as sleep } from "node:timers/promises";
import type { Cuegate } from "../../src/app/app-port.js";
import { settingsOf } from "../../src/config/platform-settings.js";
import { backOffMs } from "../../src/system/back-off.js";
import { within } from "../../src/system/within.js";
import { Api } from "./api.js";
import { type Bot, identify } from "./check.js";
import { Directory } from "./directory.js";
import { explainFailure, retryAfterMs, type SetUpProblem, setUpProblemIn, type TokenKind } from "./failures.js";
import { type Interaction, Interactions, type SlashCommand } from "./interactions.js";
import { type MessageEvent, Messages, notePrompt } from "./messages.js";
import { createPlatform } from "./platform.js";
import { Problems } from "./problems.js";
import { SLACK } from "./settings.js";
import { type Envelope, listen } from "./socket.js";

const BACK_OFF = { firstMs: 500, longestMs: 60_000 };
/** Slack replaces a connection every few hours. One that lasted this long is opened again at once. */
const LASTED_MS = 10_000;
const GOODBYE_MS = 2000;
const SOCKET_MODE_OFF: SetUpProblem = {
  subject: "slack socket mode",
  message: "Socket Mode is switched off for the Slack app.",
  fix: "Switch it on under Socket Mode at api.slack.com/apps.",
};

/** Runs the bot on the config's tokens. It resolves at once; a failure to connect is reported and tried again. */
export async function startSlack(app: Cuegate): Promise<{ close(): Promise<void> }> {
  const bot = new SlackBot(app);
  return { close: () => bot.close() };
}

class SlackBot {
  private readonly problems: Problems;
  private readonly api: Api;
  private readonly directory: Directory;
  private readonly interactions: Interactions;
  private readonly stopping = new AbortController();
  private readonly detach: () => void;
  private readonly running: Promise<void>;
  private reading?: { bot: string; messages: Messages };
  private hasConnected = false;

  constructor(private readonly app: Cuegate) {
    this.problems = new Problems(app);
    this.api = new Api(() => ({ ...settingsOf(app.config, SLACK), env: app.config.env }), this.problems.report);
    this.directory = new Directory(this.api);
    this.interactions = new Interactions(app, this.api, this.directory);
    // Sending needs no socket, so admins on Slack itself hear of a wrong app-level token.
    this.detach = app.chat.attach(
      createPlatform(this.api, this.directory, {
        onPrompt: (conversation, person, id) => notePrompt(app, conversation, person, id),
        replacePressed: (conversation, id, content) => this.interactions.replacePressed(conversation, id, content),
        onOutsideChannel: (conversation) => this.inBackground(this.interactions.sayNotInChannel(conversation)),
      }),
    );
    this.running = this.stayConnected();
  }

  async close(): Promise<void> {
    this.stopping.abort();
    this.detach();
    this.api.close();
    await within(GOODBYE_MS, this.running);
    await this.reading?.messages.close();
  }

  private async stayConnected(): Promise<void> {
    const { signal } = this.stopping;
    for (let failures = 0; !signal.aborted; ) {
      const began = performance.now();
      const leastWaitMs = await this.connect();
      failures = leastWaitMs === undefined && performance.now() - began > LASTED_MS ? 0 : failures + 1;
      if (failures > 0)
        await sleep(Math.max(leastWaitMs ?? 0, backOffMs(failures, BACK_OFF)), 0, { signal }).catch(() => {});
    }
  }

  /** Resolves when the connection is over. After a failure it gives the least time to wait. */
  private async connect(): Promise<number | undefined> {
    const { signal } = this.stopping;
    let token: TokenKind = "bot";
    try {
      const bot = await identify(this.api);
      if ("fix" in bot) {
        this.problems.report(bot);
        return 0;
      }
      bot.missingScopes.forEach(this.problems.report);
      const messages = await this.messagesFor(bot);
      if (signal.aborted) return 0;
      token = "app";
      const listener = {
        onHello: (connections: number) => this.connected(bot, connections),
        onEnvelope: (envelope: Envelope) => this.inBackground(this.take(envelope, messages)),
      };
      if ((await listen(this.api.access(), listener, signal)) === "link_disabled")
        this.problems.report(SOCKET_MODE_OFF);
      return undefined;
    } catch (error) {
      const problem = setUpProblemIn(error, token);
      const { message, fix } = explainFailure(error, token);
      if (problem) this.problems.report(problem);
      else if (!signal.aborted) this.app.log.warn({}, `${message} ${fix} Trying again.`);
      return retryAfterMs(error) ?? 0;
    }
  }

  private async messagesFor({ id }: Bot): Promise<Messages> {
    if (this.reading?.bot === id) return this.reading.messages;
    await this.reading?.messages.close();
    // Without the list, each name is looked up when it is needed.
    this.directory.loadNames().catch(() => {});
    const messages = new Messages(this.app, this.api, this.directory, id);
    await messages.replay();
    this.reading = { bot: id, messages };
    return messages;
  }

  private connected(bot: Bot, connections: number): void {
    const { log } = this.app;
    log.info({}, `Slack is connected as ${bot.name} in ${bot.team}.`);
    // One more may be our own, which Slack has yet to see closed.
    if (connections > (this.hasConnected ? 2 : 1)) {
      log.warn(
        {},
        "Another program may be connected as this Slack app, and would get some of its events. Stop it, or give Cuegate its own app.",
      );
    }
    this.hasConnected = true;
    this.inBackground(this.problems.keepOnly(bot.missingScopes));
  }

  private async take({ type, body, ack }: Envelope, messages: Messages): Promise<void> {
    // If the socket has closed meanwhile, Slack sends an event again, and its key is then known.
    const acknowledge = (payload?: object): Promise<boolean> =>
      ack(payload).then(
        () => true,
        () => false,
      );
    if (type === "slash_commands") return this.interactions.command(body as SlashCommand, acknowledge);
    if (type === "interactive") return this.interactions.interaction(body as Interaction, acknowledge);
    const { event } = body as { event?: MessageEvent & { type: string } };
    if (event?.type === "message" || event?.type === "app_mention") await messages.take(event);
    await acknowledge();
  }

  private inBackground(work: Promise<void>): void {
    work.catch((error) => {
      if (!this.stopping.signal.aborted) this.app.log.error({ error }, "A Slack event could not be handled");
    });
  }
}
