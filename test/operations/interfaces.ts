import { readFileSync } from "node:fs";
import { join } from "node:path";
import { serveHttp } from "../../adapters/http/index.js";
import { toolsFor } from "../../adapters/openclaw/tools.js";
import { discordAdapter } from "../discord/adapter.js";
import { clientOf } from "../http/server.js";
import { codeIn, connectMcp } from "../mcp/client.js";
import { standInHost } from "../openclaw/stand-in-host.js";
import { slackAdapter } from "../slack/adapter.js";
import { until } from "../support/chat-driver.js";
import { builtCommand, cuegate } from "../support/command.js";
import { telegramAdapter } from "../telegram/adapter.js";
import { terminalAdapter } from "../terminal/adapter.js";

const OPERATOR = { id: "operator", operator: true };

/**
 * How each interface is used. `people` are those that it can tell apart. `open` gives a function for each action that
 * it has: it takes who tries and what on, and for `see` gives what they were shown.
 */
export const INTERFACES = {
  "the command line": { people: ["operator"], open: ({ stage }) => commandLine(stage.home) },
  "the command line inside a step": {
    people: ["operator"],
    isAutomated: true,
    open: ({ stage }) => commandLine(stage.home, { CUEGATE_RUN: "other-0001" }),
  },
  HTTP: { people: ["operator", "stranger"], open: http },
  MCP: { people: ["operator"], open: mcp },
  "OpenClaw's tools": { people: ["admin", "initiator", "colleague", "stranger"], isAutomated: true, open: hostTools },
  Telegram: { people: ["admin", "initiator", "colleague", "stranger"], adapter: telegramAdapter, open: chat },
  Discord: { people: ["admin", "initiator", "colleague", "stranger"], adapter: discordAdapter, open: chat },
  Slack: { people: ["admin", "initiator", "colleague", "stranger"], adapter: slackAdapter, open: chat },
  "the terminal": { people: ["operator"], adapter: terminalAdapter, open: chat },
  "the library": { people: ["operator", "admin", "initiator", "colleague"], hasNoConversations: true, open: library },
};

function commandLine(home, env = {}) {
  const command =
    (...words) =>
    async (_who, { run, schedule, workflow }) =>
      (await cuegate(home, [words[0], run ?? schedule ?? workflow, ...words.slice(1)], { env })).stdout;
  return {
    start: command("run"),
    see: command("show"),
    decide: command("approve"),
    override: command("approve", "--override"),
    tell: command("tell", "Hurry"),
    cancel: command("cancel"),
    resume: command("resume"),
    previewResume: command("resume", "--latest", "--dry-run", "--json"),
    unschedule: command("unschedule"),
    resend: command("resend"),
    administer: command("disable"),
  };
}

async function http({ stage, onTestFinished }) {
  const server = await serveHttp(stage.app);
  onTestFinished(() => server.close());
  const client = clientOf(server.url, readFileSync(join(stage.home, "http-token"), "utf8").trim());
  // The first call reads the API's description, which needs the token.
  await client.get("/healthz");
  const send = async (who, method, path, body = undefined) =>
    (await client.send(method, `/api/${path}`, body, who === "operator" ? {} : { authorization: "" })).text;
  const decide =
    (override) =>
    (who, { run }) =>
      send(who, "POST", `runs/${run}/decisions`, { choice: "approve", round: 1, override });
  return {
    start: (who, { workflow }) => send(who, "POST", `workflows/${workflow}/execute`),
    see: (who, { run }) => send(who, "GET", `runs/${run}`),
    decide: decide(false),
    override: decide(true),
    tell: (who, { run }) => send(who, "POST", `runs/${run}/messages`, { text: "Hurry" }),
    cancel: (who, { run }) => send(who, "POST", `runs/${run}/cancel`),
    resume: (who, { run }) => send(who, "POST", `runs/${run}/resume`),
    previewResume: (who, { run }) => send(who, "GET", `runs/${run}/resume`),
    unschedule: (who, { schedule }) => send(who, "DELETE", `schedules/${schedule}`),
    resend: (who, { run }) => send(who, "POST", `runs/${run}/resend`),
    administer: (who, { workflow }) => send(who, "POST", `workflows/${workflow}/toggle`, { enabled: false }),
  };
}

async function mcp({ stage, onTestFinished }) {
  let action = "cancel";
  const person = ({ message }) => ({ action, content: { decision: "approve", code: codeIn(message) ?? "" } });
  const { client, call } = await connectMcp(builtCommand, stage.home, { person });
  onTestFinished(() => client.close());
  return {
    ...tools((_who, name, args) => call(name, args)),
    async decide(_who, { run }) {
      action = "accept";
      await call("status", { run, ask: true });
      action = "cancel";
    },
  };
}

function hostTools({ stage, people }) {
  const allowFrom = [people.admin, people.initiator, people.colleague].map(({ id }) => id);
  const { sdk, config } = standInHost({ channels: { telegram: { allowFrom } } });
  return tools((who, name, args, conversation) => {
    const deliveryContext = { channel: "telegram", to: conversation };
    const turn = { sessionKey: "agent:main:main", requesterSenderId: people[who].id, deliveryContext };
    const offered = toolsFor(stage.app, { sdk, config: () => config }, turn, (work) => work());
    return offered.find((tool) => tool.name === `cuegate_${name}`).execute("call", args);
  });
}

function tools(call) {
  const shown = (answer) => answer.then(JSON.stringify, ({ message }) => message);
  return {
    start: (who, { workflow, conversation }) => shown(call(who, "run", { workflow, wait: 0 }, conversation)),
    see: (who, { run, conversation }) => shown(call(who, "status", { run }, conversation)),
    cancel: (who, { run, conversation }) => shown(call(who, "cancel", { run }, conversation)),
  };
}

function chat({ stage, people }) {
  const { app, driver } = stage;
  // A refusal may be silence, so an attempt is over when chat has dealt with it.
  const reactions = [];
  const { receive } = app.chat;
  app.chat.receive = async (incoming) => {
    const reaction = await receive(incoming);
    reactions.push(reaction);
    return reaction;
  };
  async function attempt(act, conversation) {
    const [known, count] = [(await app.store.outbox({ conversation })).length, reactions.length];
    await act();
    await until(() => reactions.length > count, "chat to deal with the event");
    const replies = (await app.store.outbox({ conversation })).slice(known).map(({ notice }) => notice.message);
    return JSON.stringify([reactions.at(-1).notice, replies]);
  }
  const type =
    (command) =>
    (who, { run, schedule, workflow, conversation }) =>
      attempt(
        () => driver.say(people[who], conversation, `/wf ${command} ${run ?? schedule ?? workflow}`),
        conversation,
      );
  const press =
    (label) =>
    async (who, { run, conversation }) => {
      const isCard = ({ text, buttons }) => text.includes(run) && buttons.some((one) => one.label.includes(label));
      const card = await stage.sees(isCard, conversation);
      return attempt(() => driver.press(people[who], card, label), conversation);
    };
  return {
    start: type("run"),
    see: type("status"),
    decide: press("Approve"),
    permit: press("Deny"),
    tell: (who, target) => type("tell")(who, { ...target, run: `${target.run} Hurry` }),
    cancel: type("cancel"),
    resume: type("resume"),
    previewResume: type("resume"),
    schedule: (who, target) => type("schedule")(who, { ...target, workflow: `${target.workflow} tomorrow 9:00` }),
    unschedule: type("unschedule"),
    resend: type("resend"),
  };
}

function library({ stage: { app }, people }) {
  const actor = (who) => (who === "operator" ? OPERATOR : { id: people[who].address });
  const send = (who, command) => app.engine.send({ ...command, by: actor(who) });
  return {
    start: (who, { workflow }) =>
      app.engine.send({ type: "start", workflow, inputs: {}, trigger: { source: "library", user: actor(who) } }),
    decide: (who, { run }) => send(who, { type: "decide", gate: { run }, choice: "approve" }),
    override: (who, { run }) => send(who, { type: "decide", gate: { run }, choice: "approve", override: true }),
    cancel: (who, { run }) => send(who, { type: "cancel", run }),
    resume: (who, { run }) => send(who, { type: "resume", run }),
  };
}
