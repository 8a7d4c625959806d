import { readMarkup } from "./markup.js";
import { demand, Refusal } from "./refusal.js";

const MEGABYTE = 1024 * 1024;
const IMAGE_START = /^(\x89PNG|\xff\xd8\xff|GIF8|RIFF)/;

export const addressOf = (chat: number, topic?: number): string => `telegram:${chat}${topic ? `:${topic}` : ""}`;

/** The methods of the Bot API, acting on the `world` of telegram-server.ts. */
export function botApi(world) {
  const { me, settings } = world;
  const menuKey = ({ scope, language_code = "" }) => JSON.stringify([scope ?? { type: "default" }, language_code]);

  function chatOf({ chat_id }) {
    const chat = world.chats.get(Number(chat_id));
    if (!chat) throw new Refusal(400, "Bad Request: chat not found");
    if (!chat.movedTo) return chat;
    const parameters = { migrate_to_chat_id: chat.movedTo };
    throw new Refusal(400, "Bad Request: group chat was upgraded to a supergroup chat", { parameters });
  }

  function content(source, { parse_mode, reply_markup }, isCaption) {
    const { text, mentions } = readMarkup(source ?? "", parse_mode);
    demand(isCaption || text !== "", "message text is empty");
    demand(text.length <= (isCaption ? 1024 : 4096), isCaption ? "message caption is too long" : "message is too long");
    const buttons = reply_markup?.inline_keyboard?.flat() ?? [];
    demand(buttons.length <= 100, "reply markup is too long");
    demand(!reply_markup?.inline_keyboard?.some((row) => row.length > 8), "a row shows only 8 buttons");
    for (const { text: label, callback_data: data, url } of buttons) {
      demand(label, 'can\'t parse inline keyboard button: Field "text" must be of type String');
      demand(url || (data && Buffer.byteLength(data) <= 64), "BUTTON_DATA_INVALID");
    }
    const placeholder = reply_markup?.input_field_placeholder ?? "none";
    demand(placeholder.length >= 1 && placeholder.length <= 64, "invalid input field placeholder");
    return { text, mentions, source, buttons: buttons.map((one) => ({ label: one.text, data: one.callback_data })) };
  }

  function send(parameters, file?) {
    const chat = chatOf(parameters);
    const topic = parameters.message_thread_id;
    demand(topic === undefined || chat.topics.has(topic), "message thread not found");
    const message = {
      ...content(file ? parameters.caption : parameters.text, parameters, file !== undefined),
      id: ++chat.lastMessage,
      topic,
      files: file ? [file] : [],
      edits: 0,
      silent: String(parameters.disable_notification) === "true",
      replyTo: parameters.reply_parameters && String(parameters.reply_parameters.message_id),
      isPrompt: parameters.reply_markup?.force_reply === true,
    };
    chat.messages.push(message);
    return world.wire(chat, message);
  }

  function upload(file, megabytes, image) {
    demand(file?.bytes, "there is no file in the request");
    demand(file.bytes.length > 0, "file must be non-empty");
    if (file.bytes.length > megabytes * MEGABYTE)
      throw new Refusal(413, "Request Entity Too Large", { deserved: true });
    if (image && !IMAGE_START.test(file.bytes.toString("latin1", 0, 4))) {
      throw new Refusal(400, "Bad Request: IMAGE_PROCESS_FAILED");
    }
    return { ...file, image };
  }

  function edit(parameters, change) {
    const chat = chatOf(parameters);
    const message = chat.messages.find(({ id }) => id === Number(parameters.message_id));
    if (!message) throw new Refusal(400, "Bad Request: message to edit not found");
    if (message.isPrompt) throw new Refusal(400, "Bad Request: message can't be edited");
    demand(!parameters.reply_markup?.force_reply, "inline keyboard expected");
    const next = change(message);
    if (next.source === message.source && JSON.stringify(next.buttons) === JSON.stringify(message.buttons)) {
      throw new Refusal(400, "Bad Request: message is not modified: specified new message content is the same");
    }
    Object.assign(message, next, { edits: message.edits + 1 });
    return world.wire(chat, message);
  }

  return {
    getMe: () => ({ ...me, can_join_groups: true, can_read_all_group_messages: !settings.privacy }),
    getWebhookInfo: () => ({ url: settings.webhook, has_custom_certificate: false, pending_update_count: 0 }),
    deleteWebhook() {
      settings.webhook = "";
      return true;
    },
    getUpdates(parameters, gone) {
      if (!settings.webhook) return world.updates.poll(parameters, gone);
      const description = "Conflict: can't use getUpdates method while webhook is active; use deleteWebhook first";
      throw new Refusal(409, description);
    },
    getChat: (parameters) => chatOf(parameters).info,

    sendMessage: (parameters) => send(parameters),
    sendDocument: (parameters) => send(parameters, upload(parameters.document, 50, false)),
    sendPhoto: (parameters) => send(parameters, upload(parameters.photo, 10, true)),
    sendChatAction: (parameters) => Boolean(chatOf(parameters)),
    setMessageReaction: (parameters) => Boolean(chatOf(parameters)),
    editMessageText: (parameters) =>
      edit(parameters, ({ files }) => {
        demand(files.length === 0, "there is no text in the message to edit");
        return content(parameters.text, parameters, false);
      }),
    editMessageCaption: (parameters) => edit(parameters, () => content(parameters.caption, parameters, true)),
    editMessageReplyMarkup: (parameters) =>
      edit(parameters, ({ source }) => ({ source, buttons: content("", parameters, true).buttons })),
    deleteMessage(parameters) {
      const chat = chatOf(parameters);
      chat.messages = chat.messages.filter(({ id }) => id !== Number(parameters.message_id));
      return true;
    },

    answerCallbackQuery({ callback_query_id: id, text }) {
      const press = world.presses.get(id);
      if (!press || press.answered || Date.now() - press.at > settings.answerWithinMs) {
        throw new Refusal(400, "Bad Request: query is too old and response timeout expired or query ID is invalid");
      }
      demand(text === undefined || (text.length <= 200 && text.isWellFormed()), "MESSAGE_TOO_LONG");
      Object.assign(press, { answered: true, text });
      return true;
    },
    getFile({ file_id }) {
      const bytes = world.files.get(file_id);
      demand(bytes, "invalid file_id");
      if (bytes.length > 20 * MEGABYTE) throw new Refusal(400, "Bad Request: file is too big");
      return { file_id, file_unique_id: file_id, file_size: bytes.length, file_path: `documents/${file_id}` };
    },

    getMyCommands: (parameters) => world.menus.get(menuKey(parameters)) ?? [],
    deleteMyCommands(parameters) {
      world.menus.delete(menuKey(parameters));
      return true;
    },
    setMyCommands(parameters) {
      const { commands } = parameters;
      demand(commands.length <= 100, "BOT_COMMANDS_TOO_MUCH");
      for (const { command, description } of commands) {
        demand(/^[a-z0-9_]{1,32}$/.test(command), "BOT_COMMAND_INVALID");
        demand(description.trim() && description.length <= 256, "BOT_COMMAND_DESCRIPTION_INVALID");
      }
      const size = Buffer.byteLength(commands.map(({ command, description }) => command + description).join(""));
      if (size > settings.menuBytes) throw new Refusal(400, "Bad Request: BOT_COMMANDS_TOO_MUCH");
      world.menus.set(menuKey(parameters), commands);
      return true;
    },
  };
}
