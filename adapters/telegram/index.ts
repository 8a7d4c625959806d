import { setTimeout as sleep } from "node:timers/promises";
import type { Api, Context, MiddlewareFn } from "grammy";
import type { Cuegate } from "../../src/app/app-port.js";
import { boundWorkflow } from "../../src/chat/bindings.js";
import { nameForCommand } from "../../src/chat/command-names.js";
import type { Incoming } from "../../src/chat/platform-port.js";
import { type Connection, connect } from "./connection.js";
import { reasonOf, within } from "./failures.js";
import { type Identity, incomingOf, moveOf } from "./incoming.js";

const RETRY_MS = 5000;

export interface TelegramOptions {
  /** False leaves the bot's command menu alone. */
  menu?: boolean;
}

/**
 * Middleware for a grammY bot; what is not ours passes on. Give it the `bot` too, so that messages left from before a
 * restart, and those of schedules, go out without waiting for a first update.
 */
export function telegram(
  app: Cuegate,
  bot?: { api: Api },
  { menu = true }: TelegramOptions = {},
): MiddlewareFn<Context> {
  let connecting: Promise<Connection> | undefined;
  let connection: Connection | undefined;
  const early: Parameters<NonNullable<Connection["menu"]>["noteHostCall"]>[] = [];
  /** The messages in pieces that are kept from the host. */
  const claimed = new WeakSet<Promise<boolean>>();

  function open(identity: Identity): Promise<Connection> {
    connecting ??= connect(app, identity, { hasMenu: menu }).then(
      (opened) => {
        connection = opened;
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

  if (bot) {
    bot.api.config.use((call, method, payload, signal) => {
      const done = call(method, payload, signal);
      if (connection) connection.menu?.noteHostCall(method, payload, done);
      else if (method.endsWith("MyCommands")) early.push([method, payload, done]);
      return done;
    });
    // A moment later, so that the rest of the host's set-up applies to our calls too.
    setImmediate(openEarly, bot.api);
  }

  return async (context, next) => {
    const identity = { api: bot?.api ?? context.api, me: context.me };
    const { inbox, menu } = await open(identity);
    const incoming = incomingOf(identity, context.update);
    const command = commandOf(incoming);
    const isCandidate = incoming ? !menu?.isForeign(command) : moveOf(context.update) !== undefined;
    if (!isCandidate) return next();

    const { stored, handled, isPiece } = inbox.accept(context.update);
    await stored;
    if (!incoming || !isPiece) return (await handled) ? undefined : next();
    // A host may hold the next piece back until we return, so a piece cannot wait for chat's verdict.
    const names = app.catalog.list().map(({ name }) => name);
    const isAddressed = command === "wf" || nameForCommand(command, names) !== undefined;
    if (isAddressed || (await boundWorkflow(app, incoming.conversation))) claimed.add(handled);
    if (!claimed.has(handled)) await next();
  };
}

function commandOf(incoming: Incoming | undefined): string {
  return (incoming?.kind === "message" && incoming.text.match(/^\/(\w+)/)?.[1]?.toLowerCase()) || "";
}
