import { setTimeout as sleep } from "node:timers/promises";
import type { Api, Context } from "grammy";
import type { Cuegate } from "../../src/app/app-port.js";
import { reportIfOld } from "../../src/app/old-host.js";
import { boundWorkflow } from "../../src/chat/bindings.js";
import { workflowForCommand } from "../../src/chat/menu.js";
import type { Incoming } from "../../src/chat/platform-port.js";
import { type Connection, connect } from "./connection.js";
import { reasonOf, within } from "./failures.js";
import { type Identity, incomingOf, moveOf } from "./incoming.js";
import { grammyOf } from "./uploads.js";

const RETRY_MS = 5000;
const OLDEST_GRAMMY = "1.25.0";

// These name nothing of grammY's, since the types of two versions do not fit each other.
export interface HostBot {
  api: { getMe(): Promise<unknown> };
  command?(name: never, ...middleware: never[]): unknown;
}

export type TelegramMiddleware = (
  context: { api: object; me: object; update: object },
  next: () => Promise<void>,
) => Promise<void>;

export interface TelegramOptions {
  /** False leaves the bot's command menu alone. */
  menu?: boolean;
}

/**
 * Middleware for a grammY bot; what is not ours passes on. Give it the `bot` too, so that messages left from before a
 * restart, and those of schedules, go out without waiting for a first update.
 */
export function telegram(app: Cuegate, bot?: HostBot, { menu = true }: TelegramOptions = {}): TelegramMiddleware {
  const hostApi = bot?.api as Api | undefined;
  const hostCommands = commandsAddedTo(bot);
  let connecting: Promise<Connection> | undefined;
  let connection: Connection | undefined;
  const early: Parameters<NonNullable<Connection["menu"]>["noteHostCall"]>[] = [];
  /** The messages in pieces that are kept from the host. */
  const claimed = new WeakSet<Promise<boolean>>();

  function open(identity: Identity): Promise<Connection> {
    connecting ??= connect(app, identity, { hasMenu: menu, hostCommands }).then(
      (opened) => {
        connection = opened;
        checkVersion(app, identity.api);
        for (const call of early.splice(0)) opened.menu?.noteHostCall(...call);
        return opened;
      },
      (error: unknown) => {
        connecting = undefined;
        throw error;
      },
    );
    return connecting;
  }

  async function openEarly(api: Api): Promise<void> {
    for (let tries = 0; !connection; tries++) {
      try {
        await open({ api, me: await api.getMe(within()) });
      } catch (error) {
        if (tries === 0) app.log.warn({}, `Telegram is not ready, and is tried again: ${reasonOf(error)}`);
        await sleep(RETRY_MS, undefined, { ref: false });
      }
    }
  }

  if (hostApi) {
    hostApi.config.use((call, method, payload, signal) => {
      const done = call(method, payload, signal);
      if (connection) connection.menu?.noteHostCall(method, payload, done);
      else if (method.endsWith("MyCommands")) early.push([method, payload, done]);
      return done;
    });
    // A moment later, so that the rest of the host's set-up applies to our calls too.
    setImmediate(openEarly, hostApi);
  }

  return async (hostContext, next) => {
    const context = hostContext as Context;
    const identity = { api: hostApi ?? context.api, me: context.me };
    const { inbox, menu } = await open(identity);
    const incoming = incomingOf(identity, context.update);
    const command = commandOf(incoming);
    const isHosts = menu?.isForeign(command) || (command !== "wf" && hostCommands.has(command));
    const isCandidate = incoming ? !isHosts : moveOf(context.update) !== undefined;
    if (!isCandidate) return next();

    const { stored, handled, isPiece } = inbox.accept(context.update);
    await stored;
    if (!incoming || !isPiece) return (await handled) ? undefined : next();
    // A host may hold the next piece back until we return, so a piece cannot wait for chat's verdict.
    const isAddressed = command === "wf" || (await workflowForCommand(app, command, true)) !== undefined;
    if (isAddressed || (await boundWorkflow(app, incoming.conversation))) claimed.add(handled);
    if (!claimed.has(handled)) await next();
  };
}

/** The commands that the host registers from now on. Those before ours get each update first anyway. */
function commandsAddedTo(bot: HostBot | undefined): ReadonlySet<string> {
  const names = new Set<string>();
  const register = bot?.command?.bind(bot);
  if (!bot || !register) return names;
  bot.command = (name, ...middleware) => {
    for (const one of [name].flat()) names.add(String(one).toLowerCase());
    return register(name, ...middleware);
  };
  return names;
}

function checkVersion(app: Cuegate, api: Api): void {
  const version = grammyOf(api)?.version;
  if (version === undefined) return;
  const effect = "files that people send may not be read";
  reportIfOld(app, { name: "grammY", version, oldest: OLDEST_GRAMMY, effect, fix: "npm install grammy@1" });
}

function commandOf(incoming: Incoming | undefined): string {
  return (incoming?.kind === "message" && incoming.text.match(/^\/(\w+)/)?.[1]?.toLowerCase()) || "";
}
