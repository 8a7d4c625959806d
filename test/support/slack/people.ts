import { type Person, type SeenMessage, type SentFile, until } from "../chat-driver.js";
import { checkMessage, checkView } from "./block-rules.js";
import type { socketMode } from "./socket-mode.js";
import { asEvent } from "./web-api.js";
import { BOT, buttonsOf, shownText, TEAM, type Workspace } from "./workspace.js";

const escaped = (text: string) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const inputsOf = (view) => view.blocks.filter(({ type }) => type === "input");

/** What people do in Slack's client. */
export function people(workspace: Workspace, socket: ReturnType<typeof socketMode>) {
  const answered = new Set<string>();
  let again = () => {};
  let lastPosted: object;

  function person(name: string): Person {
    const [id = workspace.newId("U")] = [...workspace.members].find(([, known]) => known === name) ?? [];
    workspace.members.set(id, name);
    return { name, id, address: `slack:${id}` };
  }

  function stored({ name, bytes }: SentFile, more = {}) {
    const id = workspace.newId("F");
    const url_private = `${workspace.origin}/files/${id}`;
    workspace.files.set(id, { id, name, title: name, size: bytes.length, bytes, url_private, ...more });
    return workspace.files.get(id);
  }

  function emit(event): void {
    again = () =>
      socket.send("events_api", { type: "event_callback", team_id: TEAM, event_id: workspace.newId("Ev"), event });
    again();
  }

  /** `mrkdwn` is as Slack passes it on. A mention in a channel makes two events. */
  function post(from: Person, place, mrkdwn: string, more = {}) {
    lastPosted = workspace.add({ ...place, user: from.id, text: mrkdwn, ...more });
    const event = asEvent(lastPosted);
    if (!place.channel.startsWith("D") && mrkdwn.includes(`<@${BOT}>`)) emit({ ...event, type: "app_mention" });
    emit(event);
    return lastPosted;
  }

  /** `replies` stays empty until it is acknowledged. */
  function interact(from: Person, conversation: string, type: string, payload, onAcknowledged = (_answer) => {}) {
    const trigger_id = `${workspace.newTs()}.trigger`;
    const interaction = { user: from.id, conversation, sentAt: performance.now(), responses: 0, replies: [] };
    interaction.card = workspace.find(payload.channel?.id, payload.container?.message_ts);
    workspace.interactions.set(trigger_id, interaction);
    const response_url = payload.view ? undefined : `${workspace.origin}/respond/${trigger_id}`;
    again = () =>
      socket.send(type, { ...payload, trigger_id, response_url }, (answer) => {
        interaction.replies.push(answer);
        onAcknowledged(answer);
      });
    again();
    return interaction;
  }

  function command(from: Person, conversation: string, name: string, mrkdwn: string) {
    const { channel: channel_id } = workspace.locate(conversation);
    const payload = { command: name, text: mrkdwn, user_id: from.id, user_name: from.id.toLowerCase(), channel_id };
    return interact(from, conversation, "slash_commands", payload, (answer) => {
      if (!answer.text) return;
      checkMessage(answer);
      workspace.notify(from.id, answer, conversation);
    });
  }

  /** A slash command goes neither into a thread nor with a file, so there people mention the bot. */
  async function say(from: Person, conversation: string, text: string, files: SentFile[] = []) {
    const place = workspace.locate(conversation);
    const isCommand = /^\/wf\b/.test(text);
    if (isCommand && !place.thread_ts && files.length === 0)
      return command(from, conversation, "/wf", escaped(text.slice(4)));
    post(from, place, `${isCommand ? `<@${BOT}> ` : ""}${escaped(text)}`, { files: files.map((file) => stored(file)) });
  }

  function messages(conversation: string): SeenMessage[] {
    const seen = workspace.messages.filter((one) => one.user === BOT && workspace.addressOf(one) === conversation);
    return seen.map(({ ts, text, blocks, files = [], edits, thread_ts, reply_broadcast }) => ({
      id: ts,
      conversation,
      text: blocks ? shownText(blocks) : (text ?? ""),
      buttons: buttonsOf(blocks),
      files: files.map(({ name, bytes }) => ({ name, bytes })),
      edits,
      silent: false,
      replyTo: reply_broadcast ? thread_ts : undefined,
    }));
  }

  async function press(from: Person, { id, conversation, buttons }: SeenMessage, label: string) {
    const button = buttons.find((one) => one.label.includes(label));
    if (!button) throw new Error(`No button "${label}" among: ${buttons.map((one) => one.label)}`);
    return interact(from, conversation, "interactive", {
      type: "block_actions",
      team: { id: TEAM },
      user: { id: from.id },
      channel: { id: workspace.locate(conversation).channel },
      container: { message_ts: id },
      message: { ts: id },
      actions: [{ type: "button", block_id: button.block_id, action_id: button.action_id, value: button.data }],
    });
  }

  function reply(from: Person, { id, conversation }: SeenMessage, text: string, files: SentFile[] = []): void {
    const { channel, thread_ts = id } = workspace.locate(conversation);
    post(from, { channel, thread_ts }, escaped(text), { files: files.map((file) => stored(file)) });
  }

  /** `given` has what to change, by the place of the field. */
  function submit(owner: Person, given: (string | string[] | undefined)[], by = owner) {
    const view = workspace.modals.get(owner.id);
    if (by === owner) workspace.modals.delete(owner.id);
    const states = inputsOf(view).map(({ block_id, element }, index) => {
      const { type, action_id, options, initial_value, initial_option, initial_options } = element;
      const picked =
        options &&
        given[index] &&
        [given[index]].flat().map((part) => options.find(({ text }) => text.text.includes(part)));
      const state = {
        plain_text_input: { value: (given[index] ?? initial_value) || null },
        static_select: { selected_option: picked?.[0] ?? initial_option ?? null },
        multi_static_select: { selected_options: picked ?? initial_options ?? [] },
      }[type];
      return [block_id, { [action_id]: { type, ...state } }];
    });
    const payload = {
      type: "view_submission",
      user: { id: by.id },
      view: { ...view, state: { values: Object.fromEntries(states) } },
    };
    return interact(by, view.private_metadata, "interactive", payload, ({ view: next }) => {
      if (!next) return;
      checkView(next);
      workspace.modals.set(by.id, next);
      if (shownText(next.blocks)) workspace.notify(by.id, next);
    });
  }

  /** The open modal. Where a slow bot offered a button in its place, that is pressed. */
  async function modalOf(owner: Person) {
    const offer = workspace.notices.get(owner.id)?.find(({ buttons }) => buttons.length > 0);
    if (offer) await press(owner, { ...offer, buttons: offer.buttons.splice(0) }, "");
    return workspace.modals.get(owner.id);
  }
  const form = (owner: Person) => until(() => modalOf(owner), "a modal");

  const byCarol = ({ text, file }) => ({ text: escaped(text), files: file ? [stored(file)] : [] });

  return {
    person,
    say,
    command,
    messages,
    press,
    reply,
    submit,
    form,
    emit,
    stored,
    post: (from: Person, conversation: string, mrkdwn: string, more = {}) =>
      post(from, workspace.locate(conversation), mrkdwn, more),
    repeat: async () => again(),
    notices: ({ id }: Person) => (workspace.notices.get(id) ?? []).map(({ text }) => text),
    async answer(owner: Person, conversation: string, text: string, by = owner) {
      const prompt = () =>
        messages(conversation).findLast((one) => !answered.has(one.id) && /Reply to this/.test(one.text));
      const asked = await until(async () => (await modalOf(owner)) ?? prompt(), "a modal or a prompt");
      if (asked.blocks) return submit(owner, [text], by);
      if (by === owner) answered.add(asked.id);
      reply(by, asked, text);
    },
    async fill(owner: Person, values) {
      const labels = inputsOf(await form(owner)).map(({ label }) => label.text);
      submit(
        owner,
        labels.map((label) => Object.entries(values).find(([part]) => label.includes(part))?.[1]),
      );
    },
    paste(from: Person, conversation: string, text: string): void {
      const [, before = "", rest] = /^(\/\w+ )?(.*)$/s.exec(text);
      const snippet = stored({ name: "Untitled", bytes: Buffer.from(rest) }, { mode: "snippet" });
      post(from, workspace.locate(conversation), before, { files: [snippet] });
    },
    forward(from: Person, conversation: string, original, comment = ""): void {
      const { text, files } = byCarol(original);
      const share = { is_share: true, author_name: "Carol", text, files: files.map(({ bytes: _, ...file }) => file) };
      post(from, workspace.locate(conversation), escaped(comment), { attachments: [share] });
    },
    quote(from: Person, conversation: string, original, text: string): void {
      const { channel } = workspace.locate(conversation);
      const root = workspace.add({ channel, user: person("Carol").id, ...byCarol(original) });
      post(from, { channel, thread_ts: root.ts }, escaped(text));
    },
    editLast(text: string): void {
      const previous_message = asEvent(lastPosted);
      const message = asEvent(Object.assign(lastPosted, { text: escaped(text), edited: { ts: workspace.newTs() } }));
      const { channel } = message;
      emit({ type: "message", subtype: "message_changed", channel, ts: workspace.newTs(), message, previous_message });
    },
  };
}
