import {
  type APIInteraction,
  type APIRequest,
  type Client,
  Events,
  GatewayDispatchEvents,
  GatewayIntentBits,
  type GatewayMessageCreateDispatchData,
  type Interaction,
  RESTEvents,
  RequestMethod,
  Routes,
} from "discord.js";
import { LRUCache } from "lru-cache";
import type { Cuegate } from "../../src/app/app-port.js";
import { Inbox } from "../../src/chat/intake/inbox.js";
import { openApi } from "./api.js";
import { createChannels } from "./channels.js";
import { keepCommands } from "./command-menu.js";
import { actionOf } from "./components.js";
import { incomingMessage } from "./incoming.js";
import { createInteractions } from "./interactions.js";
import { createPlatform } from "./platform.js";
import type { DiscordPlugin } from "./plugin-port.js";
import { ENABLE_INTENT, NEEDS_INTENT } from "./words.js";

/** Pinning a message or previewing its link is an update too, and repeats the time of an edit made long ago. */
const RECENT_EDIT_MS = 5 * 60_000;

interface Terms {
  hints: boolean;
  /** The client is a host's. */
  isShared: boolean;
  /** It is of a version from before labelled modals. */
  isOld: boolean;
}

/** Serves chat on a client, from when it has logged in. */
export function plugInto(app: Cuegate, client: Client, terms: Terms): DiscordPlugin {
  // Clients before 14.22 know the event only by its old name, which later ones warn of.
  const readyEvent = (terms.isOld ? "ready" : Events.ClientReady) as Events.ClientReady;
  let plugin: DiscordPlugin | undefined;
  const begin = (ready: Client<true>): void => {
    plugin = serve(app, ready, terms);
  };
  if (client.isReady()) begin(client);
  else client.once(readyEvent, begin);
  return {
    owns: (interaction) => plugin?.owns(interaction) ?? false,
    close() {
      client.off(readyEvent, begin);
      plugin?.close();
      plugin = undefined;
    },
  };
}

function serve(app: Cuegate, client: Client<true>, { hints, isShared, isOld }: Terms): DiscordPlugin {
  const api = openApi(client);
  const channels = createChannels(api);
  const menu = keepCommands(app, api, client.application.id, isShared);
  const readsServers = client.options.intents.has([GatewayIntentBits.GuildMessages, GatewayIntentBits.MessageContent]);
  const interact = createInteractions({ app, rest: client.rest, channels, menu, readsServers, forms: !isOld });
  const detach = app.chat.attach(createPlatform(api, channels));
  const seen = new LRUCache<string, true>({ max: 2000 });

  const report = (error: unknown): void => app.log.error({ error }, "A Discord event could not be handled");
  // Discord sends no message twice, so one that takes a while would be lost to a crash without the inbox's journal.
  const inbox = new Inbox<GatewayMessageCreateDispatchData>(app.operations, {
    name: `discord-inbox:${client.user.id}`,
    idOf: ({ id, edited_timestamp: edited }) => `${id.padStart(20, "0")}${edited ?? ""}`,
    queueOf: ({ channel_id }) => channel_id,
    incomingOf: (message) => incomingMessage(message, { botId: client.user.id, channels, hints }),
    deliver: async (incoming) => incoming !== undefined && (await app.chat.receive({ ...incoming, isShared })).handled,
    onFailure: report,
  });
  const replayed = inbox.replay().catch(report);

  function onInteraction(interaction: APIInteraction): void {
    // Chat would not act twice on a repeat, but Discord counts a second acknowledgement as an error.
    if (seen.has(interaction.id)) return;
    seen.set(interaction.id, true);
    interact(interaction).catch(report);
  }

  function onMessage(message: GatewayMessageCreateDispatchData): void {
    if (!message.author.bot) replayed.then(() => inbox.accept(message).stored).catch(report);
  }

  function onUpdate(message: GatewayMessageCreateDispatchData): void {
    if (Date.now() - Date.parse(message.edited_timestamp ?? "") < RECENT_EDIT_MS) onMessage(message);
  }

  /** A host's bulk overwrite removes our commands along with its old ones. */
  function onHostCall({ method, path }: APIRequest): void {
    if (method === RequestMethod.Put && path === Routes.applicationCommands(client.application.id)) menu.recheck();
  }

  async function warnOfIntent(): Promise<void> {
    if (!readsServers && (await app.chat.readsMessages())) app.log.warn({}, `${NEEDS_INTENT} ${ENABLE_INTENT}`);
  }

  // Raw events arrive whatever the client caches, and whether or not it has the partials that direct messages need.
  client.ws.on(GatewayDispatchEvents.InteractionCreate, onInteraction);
  client.ws.on(GatewayDispatchEvents.MessageCreate, onMessage);
  client.ws.on(GatewayDispatchEvents.MessageUpdate, onUpdate);
  client.rest.on(RESTEvents.Response, onHostCall);
  warnOfIntent().catch(report);

  return {
    owns(hostInteraction) {
      const interaction = hostInteraction as Interaction;
      if ("customId" in interaction) return actionOf(interaction.customId) !== undefined;
      const { commandName: name, commandType: type, commandGuildId: guild } = interaction;
      return menu.targetOf({ name, type, guild }) !== undefined;
    },
    close() {
      client.ws.off(GatewayDispatchEvents.InteractionCreate, onInteraction);
      client.ws.off(GatewayDispatchEvents.MessageCreate, onMessage);
      client.ws.off(GatewayDispatchEvents.MessageUpdate, onUpdate);
      client.rest.off(RESTEvents.Response, onHostCall);
      inbox.close().catch(report);
      menu.close();
      detach();
      api.close();
    },
  };
}
