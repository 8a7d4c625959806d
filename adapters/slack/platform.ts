import { LRUCache } from "lru-cache";
import { redrawTurns } from "../../src/chat/delivery/redraw-turns.js";
import { DeliveryError, type Outgoing, type Platform } from "../../src/chat/platform-port.js";
import { placeOf, threadOf, withoutThread } from "./address.js";
import { Allowance } from "./allowance.js";
import type { Api } from "./api.js";
import { type Content, contentOf, MAX_TEXT_LENGTH, NO_PREVIEWS } from "./blocks.js";
import type { Directory } from "./directory.js";
import { asDeliveryError, codeOf, isOutsideChannel } from "./failures.js";
import { messageOfFile, upload } from "./files.js";
import { slackMarkup } from "./rich-text.js";

/** Slack takes 1 GB, but a file is held in memory while it is sent. */
const MAX_FILE_BYTES = 50 * 1024 * 1024;
/** One message a second in a channel, with short bursts. */
const POSTS = { gapMs: 1000, burst: 8 };
/** Fifty edits a minute in the whole workspace. Progress leaves half of a burst to decided gates and final answers. */
const EDITS = { gapMs: 1200, burst: 20, spare: 10 };
const BAD_BLOCKS = /^(invalid_blocks|msg_blocks_too_long)/;
const NO_THREAD = /^(thread_not_found|cannot_reply_to_message|invalid_thread_ts)$/;

/** What sending has to tell, or ask of, the side that takes things in. */
export interface Intake {
  /** A question was put to a person, as the message with this id. */
  onPrompt(conversation: string, person: string, id: string): Promise<void>;
  onOutsideChannel(conversation: string): void;
  replacePressed(conversation: string, id: string, content: Content): Promise<boolean>;
}

export function createPlatform(api: Api, directory: Directory, intake: Intake): Platform {
  const posts = new LRUCache<string, Allowance>({
    max: 2000,
    memoMethod: () => new Allowance(POSTS.gapMs, POSTS.burst),
  });
  const edits = new Allowance(EDITS.gapMs, EDITS.burst);
  const turnInMs = redrawTurns<string>(EDITS.gapMs);
  /** Those whose redraws wait in line, so that one busy card cannot take every edit. */
  const inLine = new Set<string>();

  async function channelOf(conversation: string, { mustBeChannel = true } = {}): Promise<string> {
    const place = placeOf(conversation);
    if (!place) throw badAddress(conversation);
    if ("channel" in place) return place.channel;
    if (!mustBeChannel) return place.user;
    return directory.channelOf(place.user).catch((error) => Promise.reject(asDeliveryError(error, false)));
  }

  /** If Slack refuses the styles, the same words go without them. */
  async function write<Result>(
    conversation: string,
    message: Outgoing,
    call: (content: Content) => Promise<Result>,
  ): Promise<Result> {
    const thread = threadOf(conversation);
    try {
      return await call(contentOf(message, thread));
    } catch (error) {
      if (!BAD_BLOCKS.test(codeOf(error) ?? "")) throw error;
      return call(contentOf({ ...message, text: slackMarkup([{ text: message.plain }]) }, thread));
    }
  }

  async function post(conversation: string, message: Outgoing): Promise<string> {
    const target = await channelOf(conversation, { mustBeChannel: false });
    const thread = threadOf(conversation);
    // Slack's only way to point to a message is its thread. A broadcast shows in the conversation as well.
    const pointer = !thread && message.replyTo ? { thread_ts: message.replyTo, reply_broadcast: true } : undefined;
    const fixed = { channel: target, thread_ts: thread, ...NO_PREVIEWS };
    const send = (more?: object): Promise<{ ts: string; channel: string }> =>
      write(conversation, message, (content) =>
        api.call<{ ts: string; channel: string }>("chat.postMessage", { ...fixed, ...content, ...more }),
      );
    const { ts, channel } = await send(pointer).catch((error) =>
      pointer && NO_THREAD.test(codeOf(error) ?? "") ? send() : Promise.reject(error),
    );
    if (channel !== target) directory.noteChannel(target, channel);
    return ts;
  }

  async function share(conversation: string, message: Outgoing, file: NonNullable<Outgoing["file"]>): Promise<string> {
    const channel = await channelOf(conversation);
    const id = await upload(api, file);
    const thread = threadOf(conversation);
    const { blocks } = contentOf(message, thread);
    await api.call("files.completeUploadExternal", {
      files: [{ id, title: file.name }],
      channel_id: channel,
      thread_ts: thread,
      blocks: blocks.length > 0 ? blocks : undefined,
    });
    return (await messageOfFile(api, id, channel)) ?? id;
  }

  return {
    name: "slack",
    markup: slackMarkup,
    limits: { textLength: MAX_TEXT_LENGTH, fileBytes: MAX_FILE_BYTES },
    queueOf: withoutThread,
    paceMs: (conversation) => posts.peek(withoutThread(conversation))?.waitMs() ?? 0,

    redrawInMs(conversation) {
      const waitMs = Math.max(api.blockedForMs("chat.update"), edits.waitMs(EDITS.spare));
      if (waitMs === 0 && !inLine.has(conversation)) return 0;
      const turnMs = turnInMs(conversation);
      if (turnMs === 0 && waitMs === 0) inLine.delete(conversation);
      else inLine.add(conversation);
      return turnMs || waitMs;
    },

    async send(conversation, message) {
      posts.memo(withoutThread(conversation)).spend();
      try {
        const id = await (message.file ? share(conversation, message, message.file) : post(conversation, message));
        if (message.prompt) await intake.onPrompt(conversation, message.prompt.person, id);
        return id;
      } catch (error) {
        if (isOutsideChannel(error)) intake.onOutsideChannel(conversation);
        throw asDeliveryError(error, true);
      }
    },

    async edit(conversation, ts, message) {
      const channel = await channelOf(conversation);
      const isShort = edits.waitMs(EDITS.spare) > 0 || api.blockedForMs("chat.update") > 0;
      if (isShort && (await intake.replacePressed(conversation, ts, contentOf(message, threadOf(conversation)))))
        return;
      edits.spend();
      await write(conversation, message, (content) => api.call("chat.update", { channel, ts, ...content })).catch(
        (error) => Promise.reject(asDeliveryError(error, false)),
      );
    },
  };
}

/** A channel's id is taken as people write it, and from then on goes by the address that its events have. */
function badAddress(conversation: string): DeliveryError {
  const [from, channel] = /^slack:([CG][A-Z\d]+)$/.exec(conversation) ?? [];
  if (from)
    return new DeliveryError("The channel has a longer address", {
      kind: "moved",
      from,
      to: `slack:channel:${channel}`,
    });
  const forms = "Write slack:U012AB3CD for a person, or slack:channel:C012AB3CD with the id from a channel's details.";
  return new DeliveryError(`This is not a Slack address. ${forms}`, { kind: "refused" });
}
