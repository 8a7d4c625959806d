import { checkMessage, checkView } from "./block-rules.js";
import { BOT, Refusal, shownText, TEAM, type Workspace } from "./workspace.js";

const TRIGGER_LIFE_MS = 3000;
/** Slack scans an upload before it shows it. */
const SCAN_MS = 30;

/** Each method's scope, and its calls a minute. Posts are counted for each channel. */
const RULES = {
  "auth.test": [undefined, 600],
  "apps.connections.open": [undefined, 600],
  "chat.postMessage": ["chat:write", 60],
  "chat.postEphemeral": ["chat:write", 100],
  "chat.update": ["chat:write", 50],
  "conversations.info": [undefined, 50],
  "conversations.open": ["im:write", 50],
  "conversations.replies": ["channels:history", 50],
  "files.getUploadURLExternal": ["files:write", 100],
  "files.completeUploadExternal": ["files:write", 100],
  "files.info": ["files:read", 100],
  "users.info": ["users:read", 100],
  "users.list": ["users:read", 20],
  "views.open": [undefined, 100],
};
/** Slack allows bursts, and does not say how long. These are our guesses. */
const burstOf = (method: string) => (method === "chat.postMessage" ? 10 : RULES[method][1] / 2);
const WRITES = { "chat.postMessage": "send", "files.completeUploadExternal": "send", "chat.update": "edit" };

/** Gives a function that answers one call, or throws a `Refusal`. `isCut` asks for the connection to be dropped. */
export function webApi(workspace: Workspace, { floodLimits = false }) {
  const { settings } = workspace;
  const limits = new Map<string, { fullAt: number; blockedUntil: number }>();
  const member = (id: string) => ({ id, name: id.toLowerCase(), profile: { display_name: workspace.members.get(id) } });

  function joined(channel: string): string {
    if (!workspace.channels.has(channel)) throw new Refusal("channel_not_found");
    if (!workspace.channels.get(channel).hasBot) throw new Refusal("not_in_channel");
    return channel;
  }

  const methods = {
    "auth.test": () => ({ user_id: BOT, user: "cuegate", team: "Loopback", team_id: TEAM, bot_id: "B00000001" }),
    "apps.connections.open": () => ({ url: `${workspace.origin.replace("http", "ws")}/link?ticket=1` }),
    "users.list": ({ limit }) => ({ members: [...workspace.members.keys()].slice(0, limit).map(member) }),
    "users.info": ({ user }) => workspace.directChannel(user) && { user: member(user) },
    "conversations.info": ({ channel }) => ({
      channel: { id: joined(channel), is_im: channel.startsWith("D"), is_channel: channel.startsWith("C") },
    }),
    "conversations.open": ({ users }) => ({ channel: { id: workspace.directChannel(users) } }),
    "conversations.replies": ({ channel, ts }) => ({ messages: [asEvent(workspace.find(joined(channel), ts))] }),
    "chat.postMessage"(args) {
      checkMessage(args);
      if (args.unfurl_links !== "false") workspace.violations.push("a link would be fetched for a preview");
      const { ts, channel } = workspace.add({ ...args, channel: joined(args.channel), user: BOT });
      return { ts, channel };
    },
    "chat.postEphemeral"(args) {
      checkMessage(args);
      workspace.notify(args.user, args, workspace.addressOf({ ...args, channel: joined(args.channel) }));
    },
    "chat.update"({ channel, ts, text, blocks }) {
      checkMessage({ text, blocks });
      const message = workspace.find(joined(channel), ts);
      if (!message) throw new Refusal("message_not_found");
      Object.assign(message, { text, blocks: blocks ?? message.blocks, edits: message.edits + 1 });
    },
    "views.open"({ trigger_id, view }) {
      checkView(view);
      const interaction = workspace.interactions.get(trigger_id);
      if (interaction.hasForm) throw new Refusal("exchanged_trigger_id", { isViolation: true });
      if (performance.now() - interaction.sentAt > TRIGGER_LIFE_MS) throw new Refusal("expired_trigger_id");
      interaction.hasForm = true;
      workspace.modals.set(interaction.user, view);
      if (shownText(view.blocks)) workspace.notify(interaction.user, view);
    },
    "files.getUploadURLExternal"({ filename, length }) {
      if (!(length > 0)) throw new Refusal("invalid_arguments", { isViolation: true, why: "an empty file" });
      if (settings.refusesUploads) throw new Refusal("file_uploads_disabled");
      const id = workspace.newId("F");
      workspace.files.set(id, { id, name: filename, size: Number(length), shares: {} });
      return { file_id: id, upload_url: `${workspace.origin}/upload/${id}` };
    },
    "files.completeUploadExternal"({ files: [{ id }], channel_id, thread_ts, blocks }) {
      const file = workspace.files.get(id);
      if (blocks) checkMessage({ blocks });
      if (file.bytes?.length !== file.size) throw new Refusal("file_not_found", { isViolation: true });
      const channel = joined(channel_id);
      setTimeout(() => {
        const { ts } = workspace.add({ channel, thread_ts, blocks, user: BOT, files: [file] });
        file.shares = { private: { [channel]: [{ ts }] } };
      }, SCAN_MS);
      return { files: [{ id }] };
    },
    "files.info": ({ file }) => ({ file: { ...workspace.files.get(file), bytes: undefined } }),
  };

  function authorise(method: string, token: string): void {
    const [own, other] = [settings.botToken, settings.appToken][method.startsWith("apps.") ? "reverse" : "slice"]();
    if (token !== own) throw new Refusal(token === other ? "not_allowed_token_type" : "invalid_auth");
    const [needed] = RULES[method];
    if (needed && !settings.scopes.includes(needed)) throw new Refusal("missing_scope", { needed });
  }

  function meter(method: string, channel: string, blockSeconds = 0): void {
    const key = method === "chat.postMessage" ? channel : method;
    const limit = limits.get(key) ?? { fullAt: 0, blockedUntil: 0 };
    limits.set(key, limit);
    const [now, gapMs] = [performance.now(), 60_000 / RULES[method][1]];
    const tooMany = (seconds: number, why?: string) =>
      new Refusal("ratelimited", { status: 429, seconds, why, isViolation: why !== undefined });
    if (blockSeconds > 0) limit.blockedUntil = now + blockSeconds * 1000;
    if (blockSeconds > 0) throw tooMany(blockSeconds);
    if (now < limit.blockedUntil - 50) throw tooMany(1, "a call during Retry-After");
    if (floodLimits && limit.fullAt - now > burstOf(method) * gapMs) throw tooMany(2, "too many calls");
    limit.fullAt = Math.max(limit.fullAt, now) + gapMs;
  }

  function write(kind, method: string, args) {
    const edited = kind === "edit" ? workspace.find(args.channel, args.ts) : undefined;
    const conversation = workspace.addressOf(edited ?? { ...args, channel: args.channel ?? args.channel_id });
    const index = workspace.faults.findIndex(
      ({ on = kind, containing = "", conversation: where = conversation }) =>
        on === kind && where === conversation && shownText(args.blocks).includes(containing),
    );
    const [fault] = index < 0 ? [] : workspace.faults.splice(index, 1);
    const record = { kind, conversation, at: Date.now(), status: 200 };
    workspace.writes.push(record);
    try {
      meter(method, args.channel, fault?.seconds);
      if (fault?.status >= 500) throw new Refusal("internal_error", { status: fault.status });
      if (fault?.status) throw new Refusal("restricted_action");
      return { ...methods[method](args), isCut: fault?.kind === "cut" };
    } catch (error) {
      record.status = error.details?.status ?? 400;
      throw error;
    }
  }

  return (method: string, token: string, args) => {
    if (!methods[method]) throw new Refusal("unknown_method", { isViolation: true });
    authorise(method, token);
    // Only a post takes a person's id for a channel.
    if (method === "chat.postMessage" && /^U/.test(args.channel)) args.channel = workspace.directChannel(args.channel);
    if (WRITES[method]) return write(WRITES[method], method, args);
    meter(method, args.channel);
    return methods[method](args) ?? {};
  };
}

/** A stored message as Slack hands it out. */
export function asEvent({ ts, channel, user, thread_ts, parent_user_id, text, attachments, edited, files, blocks }) {
  const listed = files?.map(({ bytes: _, ...file }) => file);
  const [subtype, bot_id] = [files?.length > 0 ? "file_share" : undefined, user === BOT ? "B00000001" : undefined];
  return {
    type: "message",
    subtype,
    bot_id,
    ts,
    channel,
    user,
    thread_ts,
    parent_user_id,
    text,
    attachments,
    edited,
    blocks,
    files: listed,
  };
}
