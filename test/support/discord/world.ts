import { rateLimits } from "./rate-limits.js";

const EPOCH = 1_420_070_400_000;

export const CHANNEL = { text: 0, direct: 1, thread: 11 };
export const MESSAGE_CONTENT_FLAG = 1 << 19;

export type World = ReturnType<typeof createWorld>;

/** What the parts of the loopback Discord share: one bot, one server, and what has happened there. */
export function createWorld(floodLimits: boolean) {
  /** A test may change these at any time. */
  const settings = {
    token: "loopback.only.token",
    /** Whether the Message Content intent is switched on in the developer portal. */
    messageContent: true,
    /** Added to Discord's clock, which ids, interaction tokens, nonces and the age of messages follow. */
    skewMs: 0,
    loginsLeft: 1000,
    /** More fields of the application. */
    application: {},
    /** It can hold a download up. */
    beforeDownload: async () => {},
  };
  const now = () => Date.now() + settings.skewMs;
  let made = 0;
  const newId = () => String((BigInt(now() - EPOCH) << 22n) + BigInt(++made));
  const me = { id: newId(), username: "cuegate_test_bot", discriminator: "0", bot: true };

  return {
    settings,
    now,
    newId,
    me,
    guild: newId(),
    /** Such as `http://127.0.0.1:1234`, once the server listens. */
    origin: "",
    limits: rateLimits(floodLimits),
    channels: new Map(),
    /** By id, each with its roles and the id of its direct channel. */
    members: new Map(),
    interactions: new Map(),
    commands: new Map(),
    downloads: new Map(),
    writes: [],
    faults: [],
    violations: [] as string[],
    acknowledgements: [] as number[],

    channelObject({ id, type, person, parent, archived = false, locked = false }) {
      if (type === CHANNEL.direct) return { id, type, recipients: [this.members.get(person).user] };
      const thread = type === CHANNEL.thread && { parent_id: parent, thread_metadata: { archived, locked } };
      return { id, type, name: "general", guild_id: this.guild, ...thread };
    },
    messageObject: ({ id, channel, text, components = [], flags = 0, at }) => ({
      id,
      type: 0,
      channel_id: channel,
      author: me,
      content: text,
      components,
      flags,
      timestamp: new Date(at).toISOString(),
      attachments: [],
      embeds: [],
      mentions: [],
      mention_roles: [],
    }),
  };
}
