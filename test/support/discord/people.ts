import { type Person, type SeenMessage, type SentFile, until } from "../chat-driver.js";
import { addressOf } from "./channel-routes.js";
import { DEADLINE_MS, INTERACTION } from "./interaction-routes.js";
import { OPTION } from "./rules.js";
import { optionsFor, valuesFor } from "./slash-options.js";
import { CHANNEL, type World } from "./world.js";

const SUPPRESS_NOTIFICATIONS = 1 << 12;
const ALL_BUT_ADMINISTRATOR = (1n << 50n) - 1n - 8n;

/** What people do and see. */
export function people(world: World, gateway) {
  const { me, guild, channels, members, newId } = world;
  const known = new Map<string, Person>();
  let sendAgain = () => {};
  let lastMessage: object;
  const bodyOf = ({ text, file }) => ({
    type: 0,
    content: text,
    attachments: file ? [attachment(file)] : [],
    embeds: [],
  });

  function addChannel(fields) {
    const channel = { id: newId(), messages: [], ...fields };
    channels.set(channel.id, channel);
    const event = { [CHANNEL.text]: "CHANNEL_CREATE", [CHANNEL.thread]: "THREAD_CREATE" }[channel.type];
    if (event) gateway.dispatch(event, world.channelObject(channel));
    return channel;
  }

  /** A test may set its `archived`, `locked`, `denied` permissions or, for a person who takes no direct messages, `closed`. */
  function channel(conversation: string) {
    const id = conversation.replace("discord:", "");
    return channels.get(members.get(id)?.direct ?? id);
  }

  function attachment({ name, bytes }: SentFile) {
    const id = newId();
    world.downloads.set(id, bytes);
    return { id, filename: name, size: bytes.length, url: `${world.origin}/attachments/${id}` };
  }

  /** Sends an ordinary message. `fields` are those of Discord's Message. */
  function post(person: Person, conversation: string, content: string, { files = [], ...fields } = {}) {
    const { user, roles } = members.get(person.id);
    const place = channel(conversation);
    place.archived = false;
    const message = {
      ...world.messageObject({ id: newId(), channel: place.id, text: content, at: world.now() }),
      ...(place.type !== CHANNEL.direct && { guild_id: guild, member: { roles } }),
      channel_type: place.type,
      author: user,
      attachments: files.map(attachment),
      mentions: content.includes(`<@${me.id}>`) ? [me] : [],
      ...fields,
    };
    lastMessage = message;
    sendAgain = () => gateway.dispatchMessage(message);
    sendAgain();
    return message;
  }

  /** Gives the interaction, on which its `response` and `replies` appear. */
  function interact(person: Person, place, type: number, data, message?) {
    const member = members.get(person.id);
    const { user, roles } = member;
    const id = newId();
    const payload = {
      ...(place.type === CHANNEL.direct ? { user } : { guild_id: guild, member: { user, roles, permissions: "0" } }),
      ...{ id, type, data, message, token: `token-${id}`, application_id: me.id, version: 1, locale: "en-US" },
      ...{
        channel: world.channelObject(place),
        channel_id: place.id,
        app_permissions: String(ALL_BUT_ADMINISTRATOR & ~(place.denied ?? 0n)),
      },
      ...{ entitlements: [], authorizing_integration_owners: { 0: guild } },
    };
    const interaction = { payload, member, channel: place, replies: [], at: world.now(), sentAt: performance.now() };
    world.interactions.set(payload.token, interaction);
    const socket = gateway.socket();
    const check = () => {
      if (interaction.response || !socket || socket !== gateway.socket()) return;
      world.violations.push(`${JSON.stringify(data)} got no response`);
    };
    setTimeout(check, DEADLINE_MS).unref();
    gateway.dispatch("INTERACTION_CREATE", payload);
    sendAgain = () => {
      interaction.isRepeated = true;
      gateway.dispatch("INTERACTION_CREATE", payload);
    };
    return interaction;
  }

  /** A command, or with a second word its subcommand, once it is registered. */
  async function find(path: string) {
    const [name, word] = path.split(" ");
    const command = await until(() => [...world.commands.values()].find((one) => one.name === name), `/${name}`);
    const own = word ? command.options.find((option) => option.name === word) : command;
    const dataOf = (options) => ({
      ...{ id: command.id, name, type: 1 },
      options: word ? [{ type: OPTION.subcommand, name: word, options }] : options,
    });
    return { own, dataOf };
  }

  /** Gives a slash command, such as `wf run` or `weekly-report`, with a value or a file for each option. */
  async function invoke(person: Person, conversation: string, path: string, values = {}) {
    const { own, dataOf } = await find(path);
    const attachments = {};
    const options = optionsFor(own, values, (file) => {
      const sent = attachment(file);
      attachments[sent.id] = sent;
      return sent.id;
    });
    return interact(person, channel(conversation), INTERACTION.command, {
      ...dataOf(options),
      resolved: { attachments },
    });
  }

  async function press(person: Person, seen: SeenMessage, label: string) {
    const button = seen.buttons.find((one) => one.label.includes(label));
    if (!button) throw new Error(`There is no ${label} button on: ${seen.text}`);
    const place = channel(seen.conversation);
    const message = world.messageObject({ ...seen, channel: place.id, at: world.now() });
    return interact(person, place, INTERACTION.press, { component_type: 2, custom_id: button.data }, message);
  }

  /** Waits for a modal. If there is a private reply whose button opens one, it presses that first. */
  async function form(person: Person) {
    const member = members.get(person.id);
    const opener = () => member.notices.findLast(({ components, isUsed }) => components?.length > 0 && !isUsed);
    await until(() => member.modal ?? opener(), "a form");
    if (!member.modal) await press(person, seenOf(Object.assign(opener(), { isUsed: true })), "");
    return until(() => member.modal, "a modal");
  }

  /** Fills in a modal's fields in order. A menu takes parts of its options' labels. What is left out stays as it opened. */
  async function submit(person: Person, texts: (string | string[])[], by = person) {
    const { custom_id, components: labels, channel: place, message } = await form(person);
    if (by === person) members.get(person.id).modal = undefined;
    const components = labels.map(({ component: { type, custom_id, options, value = "" } }, index) => {
      const given = texts[index];
      if (!options) return { type: 18, component: { type, custom_id, value: given ?? value } };
      const isChosen = (option) => (given ? [given].flat().some((one) => option.label.includes(one)) : option.default);
      return { type: 18, component: { type, custom_id, values: options.filter(isChosen).map(({ value }) => value) } };
    });
    return interact(by, place, INTERACTION.form, { custom_id, components }, message);
  }

  async function fill(person: Person, values: Record<string, string | string[]>): Promise<void> {
    const given = (label: string) => Object.entries(values).find(([name]) => label.includes(name))?.[1];
    await submit(
      person,
      (await form(person)).components.map(({ label }) => given(label)),
    );
  }

  function seenOf({ id, channel, text, components = [], files, edits, mentions, replyTo, flags = 0 }) {
    const buttons = components.flatMap((row) => row.components.map(({ label, custom_id: data }) => ({ label, data })));
    const silent = (flags & SUPPRESS_NOTIFICATIONS) !== 0;
    const conversation = addressOf(channels.get(channel));
    return { id, conversation, text, buttons, files, edits, mentions, replyTo, silent };
  }

  return {
    channel,
    post,
    invoke,
    press,
    form,
    submit,
    fill,
    person(name: string): Person {
      if (!known.has(name)) {
        const user = { id: newId(), username: name.toLowerCase(), global_name: name, discriminator: "0" };
        const direct = addChannel({ type: CHANNEL.direct, person: user.id }).id;
        members.set(user.id, { user, roles: [], direct, notices: [] });
        known.set(name, { name, id: user.id, address: `discord:${user.id}` });
      }
      return known.get(name);
    },
    setRoles(person: Person, roles: string[]): void {
      members.get(person.id).roles = roles;
    },
    group: () => addressOf(addChannel({ type: CHANNEL.text })),
    thread: () => addressOf(addChannel({ type: CHANNEL.thread, parent: addChannel({ type: CHANNEL.text }).id })),

    async say(person: Person, conversation: string, text: string, files: SentFile[] = []): Promise<void> {
      const [, path, line] = /^\/(wf \w+) ?(.*)$/s.exec(text) ?? [];
      const subcommand = path && (await find(path)).own;
      if (subcommand) await invoke(person, conversation, path, valuesFor(subcommand, line, files));
      else post(person, conversation, text, { files });
    },
    /** A reply mentions the author of the message that it answers, unless the person switches that off. */
    reply(person: Person, { id, conversation, text: content }: SeenMessage, text: string, files: SentFile[] = []) {
      const message_reference = { message_id: id, channel_id: channel(conversation).id };
      const referenced_message = { id, author: me, ...bodyOf({ text: content, file: undefined }) };
      return post(person, conversation, text, {
        files,
        type: 19,
        message_reference,
        referenced_message,
        mentions: [me],
      });
    },
    paste(person: Person, conversation: string, text: string): void {
      if (text.length <= 2000) post(person, conversation, text);
      else post(person, conversation, "", { files: [{ name: "message.txt", bytes: Buffer.from(text) }] });
    },
    forward(person: Person, conversation: string, original, comment?: string): void {
      const message_reference = { type: 1, message_id: newId(), channel_id: newId() };
      post(person, conversation, "", { message_reference, message_snapshots: [{ message: bodyOf(original) }] });
      if (comment) post(person, conversation, comment);
    },
    quote(person: Person, conversation: string, original, text: string): void {
      const referenced_message = { id: newId(), author: { id: newId(), username: "Carol" }, ...bodyOf(original) };
      const message_reference = { message_id: referenced_message.id, channel_id: channel(conversation).id };
      post(person, conversation, text, { type: 19, message_reference, referenced_message });
    },
    editLast(content: string): void {
      gateway.dispatchMessage(
        { ...lastMessage, content, edited_timestamp: new Date().toISOString() },
        "MESSAGE_UPDATE",
      );
    },
    /** What Discord offers while a person types in an option. */
    async complete(person: Person, conversation: string, path: string, name: string, value: string): Promise<string[]> {
      const data = (await find(path)).dataOf([{ type: OPTION.string, name, value, focused: true }]);
      const interaction = interact(person, channel(conversation), INTERACTION.autocomplete, data);
      return (await until(() => interaction.response, "choices")).data.choices.map((choice) => choice.value);
    },
    answer: async (person: Person, _conversation: string, text: string, by = person) =>
      void (await submit(person, [text], by)),
    repeat: async () => sendAgain(),

    messages: (conversation: string) => channel(conversation).messages.map(seenOf),
    notices: ({ id }: Person): string[] => members.get(id).notices.map(({ text }) => text),
  };
}
