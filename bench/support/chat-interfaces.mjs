import { setTimeout as sleep } from "node:timers/promises";
import { startDiscordServer } from "../../test/support/discord-server.ts";
import { writeFiles } from "../../test/support/home.ts";
import { startSlackServer } from "../../test/support/slack-server.ts";
import { startTelegramServer } from "../../test/support/telegram-server.ts";
import { soon, startBot } from "./bot.mjs";

const PEOPLE = 100;
/** The last words of a result. A progress card has the time and the steps after them. */
const END = /· done$/;

export const CHAT_INTERFACES = {
  Telegram: chat(startTelegramServer),
  Discord: chat(startDiscordServer),
  Slack: chat(startSlackServer),
};

/** Each run is another person's, so that it does not wait for the pace of an earlier run's chat. */
function chat(startServer) {
  return async (cuegate, home, config) => {
    const server = await startServer();
    const people = Array.from({ length: PEOPLE }, (_, number) => server.person(`Person ${number}`));
    writeFiles(home, { "cuegate.yaml": { ...config, ...server.config(people) } });
    const bot = await startBot(cuegate, home);
    await server.ready();
    return {
      isPaced: true,
      // A bot as a whole may send 30 messages a second on Telegram, and make 50 calls on Discord.
      prepare: () => sleep(150),
      run: (workflow, acts) => converse(server, bot, people.pop(), workflow, acts),
      async close() {
        await bot.stop();
        await server.close();
        if (server.violations.length > 0) throw new Error(`The bot broke a rule: ${server.violations[0]}`);
      },
    };
  };
}

async function converse(server, bot, person, workflow, acts) {
  const messages = () => server.messages(person.address);
  const pressed = new Set();
  async function press(label) {
    const isNew = ({ id, buttons }) => !pressed.has(id) && buttons.some((button) => button.label.includes(label));
    const card = await soon(() => messages().findLast(isNew));
    pressed.add(card.id);
    await server.press(person, card, label);
  }
  const type = (text) => server.answer(person, person.address, text);
  const actions = {
    approve: () => press("Approve"),
    revise: ({ feedback }) => press("Revise").then(() => type(feedback)),
    answer: ({ values }) => press("Answer").then(() => type(Object.values(values)[0])),
    resume: () => press("Resume"),
    // Nobody emits an event from a chat, so it comes over HTTP.
    async emit(event) {
      await soon(async () => (await bot.api(`runs?workflow=${workflow}&status=waiting`)).length > 0, 5);
      await bot.emit(event);
    },
  };

  await server.say(person, person.address, `/wf run ${workflow}`);
  for (const act of acts) await actions[act.type](act);
  const end = await soon(() => messages().find(({ text }) => END.test(text)));
  if (!end.text.includes("in the attached file")) return { status: "done", result: end.text };
  const afterEnd = () => messages().slice(messages().findIndex(({ id }) => id === end.id));
  const [file] = (await soon(() => afterEnd().find(({ files }) => files.length > 0))).files;
  return { status: "done", result: String(Buffer.from(file.bytes)) };
}
