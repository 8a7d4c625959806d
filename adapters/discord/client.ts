import { type APIApplication, Client, GatewayIntentBits as Intent, Options, SimpleShardingStrategy } from "discord.js";
import type { SocketRelay } from "../../src/network/socket-relay.js";
import { type Access, mayReadMessages, restOptions } from "./application.js";

/** The adapter reads raw events, so it needs none of these. */
const NO_CACHES = {
  ApplicationCommandManager: 0,
  ApplicationEmojiManager: 0,
  AutoModerationRuleManager: 0,
  DMMessageManager: 0,
  EntitlementManager: 0,
  GuildEmojiManager: 0,
  GuildForumThreadManager: 0,
  GuildMemberManager: 0,
  GuildMessageManager: 0,
  GuildScheduledEventManager: 0,
  GuildStickerManager: 0,
  GuildTextThreadManager: 0,
  MessageManager: 0,
  PresenceManager: 0,
  ReactionManager: 0,
  StageInstanceManager: 0,
  ThreadManager: 0,
  ThreadMemberManager: 0,
  UserManager: 0,
  VoiceStateManager: 0,
};

/** A client of our own. It opens no connection to the gateway until the promise that `mayConnect` gives is settled. */
export async function createClient(
  access: Access,
  application: APIApplication,
  relay: SocketRelay,
  mayConnect: () => Promise<void>,
): Promise<Client> {
  const intents = [Intent.Guilds, Intent.GuildMessages, Intent.DirectMessages];
  return new Client({
    intents: mayReadMessages(application) ? [...intents, Intent.MessageContent] : intents,
    rest: await restOptions(access),
    makeCache: Options.cacheWithLimits(NO_CACHES),
    // Nothing is read from the servers' data, and events that come while it is awaited would be missed.
    waitGuildTimeout: 0,
    ws: {
      // discord.js reconnects twice a second for ever, even when destroyed between two tries. It looks up the session
      // before each try, which makes that the one place where it can be held back.
      buildStrategy(manager) {
        const { retrieveSessionInfo } = manager.options;
        manager.options.retrieveSessionInfo = async (shard) => {
          await mayConnect();
          const session = await retrieveSessionInfo(shard);
          return session && { ...session, resumeURL: relay.addressFor(session.resumeURL) };
        };
        const fetchGateway = manager.fetchGatewayInformation.bind(manager);
        manager.fetchGatewayInformation = async (force) => {
          const gateway = await fetchGateway(force);
          return { ...gateway, url: relay.addressFor(gateway.url) };
        };
        return new SimpleShardingStrategy(manager);
      },
    },
  });
}
