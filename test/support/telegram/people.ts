import { type Person, type SeenMessage, type SentFile, until } from "../chat-driver.js";
import { addressOf } from "./bot-api.js";

/** What people do and see, in the `world` of telegram-server.ts. */
export function people(world) {
  const { me, settings, chats, updates } = world;
  const known = new Map<string, Person>();
  const userOf = ({ id, name }: Person) => ({ id: Number(id), is_bot: false, first_name: name });
  let last = [];
  const carol = { id: 99, is_bot: false, first_name: "Carol" };
  const contentOf = ({ text, file }) => (file ? { ...media(file), caption: text || undefined } : { text });

  function addChat(info) {
    chats.set(info.id, { info, messages: [], topics: new Set(), lastMessage: 0 });
    return chats.get(info.id);
  }

  function place(conversation: string) {
    const [, id, topic] = conversation.split(":");
    const chat = chats.get(Number(id));
    if (!chat) throw new Error(`The Telegram server has no ${conversation}.`);
    return { chat, topic: topic === undefined ? undefined : Number(topic) };
  }

  /** Privacy mode lets through commands that name the bot, replies to it, and bare commands once it has spoken. */
  function isHeard(chat, message): boolean {
    if (chat.info.type === "private" || !settings.privacy || message.reply_to_message?.from.id === me.id) return true;
    const command = (message.text ?? message.caption ?? "").match(/^\/\w+(?:@(\w+))?/);
    return command !== null && (command[1] ? command[1] === me.username : chat.messages.length > 0);
  }

  /** Sends a message exactly as given. `fields` are those of the Bot API's Message. */
  function post(person: Person, conversation: string, fields) {
    const { chat, topic } = place(conversation);
    const date = Math.floor(Date.now() / 1000);
    const common = { date, chat: chat.info, from: userOf(person) };
    const created = { ...common, message_id: topic, forum_topic_created: { name: "Topic", icon_color: 0 } };
    const inTopic = topic && { message_thread_id: topic, is_topic_message: true, reply_to_message: created };
    const command = fields.text?.match(/^\/[\w@]+/)?.[0];
    const entities = command && { entities: [{ type: "bot_command", offset: 0, length: command.length }] };
    const message = { message_id: ++chat.lastMessage, ...common, ...inTopic, ...entities, ...fields };
    last = isHeard(chat, message) ? [updates.push({ message })] : [];
    return last[0];
  }

  function media({ name, bytes, image }: SentFile) {
    const id = `file${world.files.size}`;
    world.files.set(id, bytes);
    const file = { file_id: id, file_unique_id: id, file_size: bytes.length };
    if (!image) return { document: { ...file, file_name: name } };
    const thumbnail = { file_id: "thumbnail", file_unique_id: "thumbnail", width: 90, height: 90 };
    return { photo: [thumbnail, { ...file, width: 800, height: 800 }] };
  }

  return {
    post,
    media,
    person(name: string): Person {
      if (!known.has(name)) {
        const id = 7_000_000_001 + known.size;
        addChat({ id, type: "private", first_name: name });
        known.set(name, { name, id: String(id), address: addressOf(id) });
      }
      return known.get(name);
    },
    group: () => addressOf(addChat({ id: -4000 - chats.size, type: "group", title: "Team" }).info.id),
    thread() {
      const chat = addChat({ id: -1_001_000_000_000 - chats.size, type: "supergroup", title: "Forum", is_forum: true });
      chat.lastMessage = 7;
      chat.topics.add(7);
      return addressOf(chat.info.id, 7);
    },
    /** Makes a group a supergroup, and gives its new address. Unless `announced`, only a refused call tells. */
    migrate(person: Person, conversation: string, { announced = true } = {}): string {
      const { chat } = place(conversation);
      const { info } = addChat({ id: -1_002_000_000_000 - chats.size, type: "supergroup", title: chat.info.title });
      chat.movedTo = info.id;
      const common = { message_id: 0, date: Math.floor(Date.now() / 1000), from: userOf(person) };
      if (announced) {
        updates.push({ message: { ...common, chat: chat.info, migrate_to_chat_id: info.id } });
        updates.push({ message: { ...common, chat: info, migrate_from_chat_id: chat.info.id } });
      }
      return addressOf(info.id);
    },

    async say(person: Person, conversation: string, typed: string, files: SentFile[] = []): Promise<void> {
      // In a group, a client's menu adds the bot's name to a command.
      const text = conversation === person.address ? typed : typed.replace(/^\/\w+(?=\s|$)/, `$&@${me.username}`);
      const album = files.length > 1 && { media_group_id: `album${world.files.size}` };
      // Clients put the caption on the first photo, and on the last document.
      const captioned = files[0]?.image ? 0 : files.length - 1;
      const parts = files.map((file, index) => ({
        ...media(file),
        ...album,
        ...(index === captioned && text && { caption: text }),
      }));
      last = (parts.length > 0 ? parts : [{ text }]).flatMap((fields) => post(person, conversation, fields) ?? []);
    },
    async press(person: Person, seen: SeenMessage, label: string): Promise<void> {
      const button = seen.buttons.find((one) => one.label.includes(label));
      if (!button) throw new Error(`There is no ${label} button on: ${seen.text}`);
      const { chat, topic } = place(seen.conversation);
      const id = String(world.presses.size + 1);
      world.presses.set(id, { person: person.id, at: Date.now() });
      const message = world.wire(chat, { ...seen, id: Number(seen.id), topic });
      last = [
        updates.push({ callback_query: { id, from: userOf(person), chat_instance: "1", data: button.data, message } }),
      ];
    },
    async answer(person: Person, conversation: string, text: string, by = person): Promise<void> {
      const { chat, topic } = place(conversation);
      const isOpen = (message) => message.isPrompt && !message.answered && message.topic === topic;
      const prompt = await until(() => chat.messages.findLast(isOpen), "a prompt");
      prompt.answered = by === person;
      // A reply outside a forum carries a thread id too.
      post(by, conversation, {
        text,
        reply_to_message: world.wire(chat, prompt),
        message_thread_id: topic ?? prompt.id,
      });
    },
    reply(person: Person, seen: SeenMessage, text: string, [file]: SentFile[] = []): void {
      const { chat } = place(seen.conversation);
      const message = chat.messages.find(({ id }) => String(id) === seen.id);
      message.answered = true;
      const content = file ? { ...media(file), caption: text || undefined } : { text };
      post(person, seen.conversation, { ...content, reply_to_message: world.wire(chat, message) });
    },
    paste(person: Person, conversation: string, text: string): void {
      for (let at = 0; at < text.length; at += 4096) post(person, conversation, { text: text.slice(at, at + 4096) });
    },
    forward(person: Person, conversation: string, original, comment?: string): void {
      if (comment) post(person, conversation, { text: comment });
      const forward_origin = { type: "user", date: 1, sender_user: carol };
      post(person, conversation, { ...contentOf(original), forward_origin });
    },
    quote(person: Person, conversation: string, original, text: string): void {
      const message_id = ++place(conversation).chat.lastMessage;
      post(person, conversation, { text, reply_to_message: { message_id, from: carol, ...contentOf(original) } });
    },
    editLast(text: string): void {
      const { message } = last.at(-1);
      updates.push({ edited_message: { ...message, text, edit_date: message.date + 1 } });
    },
    async repeat(): Promise<void> {
      const repeated = last;
      await until(() => updates.isPolled() && updates.unconfirmed().length === 0, "the bot to confirm its updates");
      for (const update of repeated) updates.add(update);
    },

    messages(conversation: string): (SeenMessage & { mentions: string[] })[] {
      const { chat, topic } = place(conversation);
      return chat.messages
        .filter((message) => message.topic === topic)
        .map(({ id, text, buttons, files, edits, mentions, silent, replyTo }) => ({
          id: String(id),
          conversation,
          text,
          buttons,
          files,
          edits,
          mentions,
          silent,
          replyTo,
        }));
    },
    /** Puts back what an earlier server held, as `messages` gave it. */
    recall(conversation: string, earlier: SeenMessage[]): void {
      const { chat, topic } = place(conversation);
      chat.messages.push(...earlier.map((message) => ({ ...message, id: Number(message.id), topic })));
      chat.lastMessage = Math.max(...chat.messages.map(({ id }) => id)) + 100;
    },
    notices: ({ id }: Person): string[] =>
      [...world.presses.values()].filter(({ person, text }) => person === id && text).map(({ text }) => text),
  };
}
