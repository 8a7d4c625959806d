import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";
import { DeliveryError } from "../../src/chat/platform-port.js";
import { openApp } from "../support/app.js";
import { growingPause } from "../support/chat-driver.js";
import { writeFiles } from "../support/home.js";
import { writeWorkflow } from "./workflows.js";

export const ADMIN = "irc:root";
export const SECRET = "sk-promise-4711-0815";
/** Every value begins and ends with a tag, which no markup alters. */
const TAG = /TAG\d+GAT/g;
const FILLER = "lorem 周报 ipsum 🙂 ";

export const tagsIn = (text) => [...new Set(text.match(TAG) ?? [])];
const prefixOf = (key) => key.slice(0, key.lastIndexOf("/") + 1);

/** The text of each file below a folder, by its path from there. */
export function filesUnder(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map(({ parentPath, name }) => join(parentPath, name));
  return paths.map((path) => ({ path: relative(folder, path), text: readFileSync(path, "utf8") }));
}

/**
 * An app with an embedder's agent, capabilities and platform, which note all that they are given. The store is read
 * only to tell which gate a card is, and when the app is at rest. `begin` starts a case, and gives its record.
 */
export async function openWorld() {
  let now: ReturnType<typeof begin>;
  let serial = 0;
  const origins = new Map();

  function tagged(origin, size, extra = "") {
    if (size === 0) return "";
    const tag = `TAG${++serial}GAT`;
    origins.set(tag, origin);
    return `${tag} ${extra}${FILLER.repeat(Math.ceil(size / FILLER.length))}${tag}`;
  }

  const placeOf = (run, key, lane) => `${run} ${prefixOf(key)}${lane}`;

  function make(run, key, id) {
    const { size, route } = now.lanes.get(id);
    // An agent may not answer with nothing. A text file is shown exactly, so it holds what Markdown would alter.
    const [length, extra] = route === "file" ? [size || 1, "2*3*4 "] : [size, ""];
    const value = tagged({ run, key }, length, extra + now.planted);
    now.made.set(placeOf(run, key, id), value);
    return value;
  }

  const capabilities = {
    make: ({ lane }, { run, step }) => make(run.id, step, lane),
    echo: ({ value }) => value ?? "",
    look({ upload }, { run }) {
      now.runs.set(run.id, { id: run.id, person: run.trigger.user.id, workspace: run.workspace });
      now.looks.push({ run: run.id, upload, files: filesUnder(run.workspace) });
    },
    take({ lane, items, value, path }, { run, step }) {
      const place = placeOf(run.id, step, lane);
      if (now.lanes.get(lane)?.failsOnce && !now.failed.has(place)) {
        now.failed.set(place, { run: run.id, step });
        throw new Error("the service is down");
      }
      const got = path ? readFileSync(join(run.workspace, path), "utf8") : value;
      const [made, approved] = [now.made.get(place), now.approved.get(place)];
      now.takes.push({ run: run.id, step, place, lane: now.lanes.get(lane), items, got, made, approved });
    },
  };

  const open = async (briefing) => ({
    traits: {},
    contextTokens: 1e9,
    async ask({ prompt }) {
      now.prompts.push({ run: briefing.run, text: prompt + JSON.stringify(briefing) });
      const repeated = /repeat <<(.*)>>/s.exec(prompt)?.[1];
      const text = repeated ?? make(briefing.run, briefing.step, /make (s\d+)/.exec(prompt)[1]);
      return { text: text || "nothing" };
    },
  });

  const home = { "cuegate.yaml": { http: false, limits: { commandsPerMinute: 100_000 } } };
  const app = await openApp(home, {
    agents: { default: { open } },
    capabilities,
    env: { SERVICE_TOKEN: SECRET },
    secretVariables: ["SERVICE_TOKEN"],
    admins: () => (now?.removed.has(ADMIN) ? [] : [ADMIN]),
  });

  const messages = new Map();
  const contentOf = ({ text, file }) => (file ? `${text}\n${Buffer.from(file.bytes)}` : text);
  app.chat.attach({
    name: "irc",
    markup: "plain",
    limits: { textLength: 4000, fileBytes: 50 * 2 ** 20 },
    unmetered: true,
    async send(to, outgoing) {
      const { text, buttons = [], file } = outgoing;
      const isCard = buttons.some(({ label }) => label.includes("Approve"));
      if (isCard && now.refusesCards.has(to)) throw new DeliveryError("the bot is blocked", { kind: "refused" });
      const message = { to, text: contentOf(outgoing), buttons, isFile: Boolean(file) };
      if (isCard) now.cards.push(Object.assign(message, await cardFacts(to, text, buttons)));
      now.sent.push({ to, text: message.text, isFile: message.isFile });
      messages.set(String(++serial), message);
      return String(serial);
    },
    async edit(to, id, outgoing) {
      messages.get(id).buttons = outgoing.buttons ?? [];
      now.sent.push({ to, text: contentOf(outgoing), isEdit: true });
    },
  });

  /** Whose card it is, by its own heading; and all that it shows, with the files just above it. */
  async function cardFacts(to, text, [{ action }]) {
    const [, lane, run] = /Card (s\d+)\s+(\S+)/.exec(text);
    const { step: key } = await app.store.gate(action.split(":").at(-1));
    const above = now.sent.filter((one) => one.to === to && !one.isEdit);
    const files = above.slice(above.findLastIndex(({ isFile }) => !isFile) + 1);
    return {
      run,
      key,
      lane,
      place: placeOf(run, key, lane),
      shown: [...files.map((one) => one.text), text].join("\n"),
    };
  }

  const live = () => app.store.runs({ workflow: now.name, limit: 100 }).then((all) => all.map(({ run }) => run));

  async function isAtRest() {
    const statuses = (await live()).map(({ status }) => status);
    if (statuses.includes("running") || (statuses.includes("queued") && !statuses.includes("waiting"))) return false;
    // A progress card waits a while between two edits, and holds no value.
    return (await app.store.outbox({ status: "pending" })).every(({ notice }) => notice.kind === "progress");
  }

  async function receive(person, event) {
    const sender = { id: person, name: person, authorised: person !== "irc:eve" && !now.removed.has(person) };
    await app.chat.receive({ key: `irc:${++serial}`, conversation: person, sender, ...event });
    for (const giveUpAt = Date.now() + 10_000, pause = growingPause(2); !(await isAtRest()); await pause()) {
      if (Date.now() > giveUpAt)
        throw new Error(`no rest: ${(await live()).map(({ id, status }) => `${id} ${status}`)}`);
    }
  }

  const say = (person, text, attachments = []) => receive(person, { kind: "message", id: "1", text, attachments });
  const press = (person, { buttons }, label, more = {}) => {
    const { action } = buttons.find((button) => button.label.includes(label));
    return receive(person, { kind: "press", action, ...more });
  };

  function begin(blocks, { isShared = false, planted = "" } = {}) {
    const name = `case${++serial}`;
    const fields = isShared ? { workspace: name, concurrency: "queue" } : {};
    const { files, lanes, takes } = writeWorkflow(name, blocks, fields);
    writeFiles(app.config.home, files);
    now = {
      ...{ name, lanes, planted, takesInARun: takes },
      ...{ sent: [], cards: [], takes: [], looks: [], prompts: [], uploads: [] },
      ...{ runs: new Map(), made: new Map(), approved: new Map(), failed: new Map() },
      ...{ removed: new Set(), refusesCards: new Set() },
    };
    return now;
  }

  return {
    app,
    begin,
    say,
    press,
    runs: live,
    tagged,
    /** The run that a tag was made for, or the person who uploaded it. */
    originOf: (tag) => origins.get(tag),
    openCards: () => now.cards.filter(({ buttons }) => buttons.length > 0),
    async start(person, names = ["upload.txt"]) {
      const files = names.map((name) => ({ person, name, text: tagged({ person, isUpload: true }, 1, now.planted) }));
      now.uploads.push(...files);
      const attachments = files.map(({ name, text }) => ({ name, read: async () => Buffer.from(text) }));
      await say(person, `/wf run ${now.name}`, attachments);
    },
    /** Decides a card as the person whom it was sent to. */
    async decide(card, choice) {
      now.approved.set(card.place, choice === "approve" ? card.shown : undefined);
      if (choice !== "revise") return press(card.to, card, choice === "approve" ? "Approve" : "Reject");
      return press(card.to, card, "Revise", { kind: "form", values: { feedback: "Again." } });
    },
  };
}
