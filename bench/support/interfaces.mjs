import { readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { execa } from "execa";
import { codeIn, connectMcp } from "../../test/mcp/client.ts";
import { writeFiles } from "../../test/support/home.ts";
import { startTelegramServer } from "../../test/support/telegram-server.ts";
import { command } from "./fresh.mjs";
import { envOf } from "./measure.mjs";

const PEOPLE = 100;
const PATIENCE_MS = 60_000;

/** Each opens an interface on a home. `run` starts a workflow, approves its gate if it has one, and gives its last status. */
export const INTERFACES = { Library: library, "Command line": commandLine, HTTP: http, MCP: mcp, Telegram: telegram };

async function library(cuegate, home, config) {
  writeFiles(home, { "cuegate.yaml": config });
  const { createCuegate } = await import(pathToFileURL(join(dirname(cuegate), "index.js")));
  const app = await createCuegate({ home, env: envOf(home) });
  return {
    async run(workflow) {
      const { id, status } = await app.run(workflow);
      if (status !== "waiting") return status;
      const by = { id: "operator", operator: true };
      await app.engine.send({ type: "decide", gate: { run: id }, choice: "approve", by });
      return (await app.engine.follow(id)).status;
    },
    close: app.close,
  };
}

function commandLine(cuegate, home, config) {
  writeFiles(home, { "cuegate.yaml": config });
  const cli = async (...words) => JSON.parse(await command(cuegate, home, [...words, "--json"], [0, 1, 3]));
  return {
    async run(workflow) {
      const { id, status } = await cli("run", workflow);
      return status === "waiting" ? (await cli("approve", id)).status : status;
    },
    close() {},
  };
}

async function http(cuegate, home, config) {
  writeFiles(home, { "cuegate.yaml": { ...config, http: { port: 0 } } });
  const bot = startBot(cuegate, home);
  const url = await soon(() => bot.output.match(/http:\/\/127\.0\.0\.1:\d+/)?.[0]);
  const headers = { authorization: `Bearer ${readFileSync(join(home, "http-token"), "utf8").trim()}` };
  const api = (path, body) =>
    fetch(`${url}/api/${path}`, { headers, ...(body && { method: "POST", body: JSON.stringify(body) }) });
  async function whenStopped(id) {
    let events = "";
    for await (const text of (await api(`runs/${id}/events`)).body.pipeThrough(new TextDecoderStream())) {
      events += text;
      if (/"gates":\[\{/.test(events)) break;
    }
    return (await (await api(`runs/${id}`)).json()).status;
  }
  return {
    async run(workflow) {
      const { id } = await (await api(`workflows/${workflow}/execute`, {})).json();
      const status = await whenStopped(id);
      if (status !== "waiting") return status;
      await (await api(`runs/${id}/decisions`, { choice: "approve", round: 1 })).json();
      return whenStopped(id);
    },
    close: bot.stop,
  };
}

async function mcp(cuegate, home, config) {
  writeFiles(home, { "cuegate.yaml": config });
  function person({ message }) {
    const file = message.match(/\.gate-\w+\.txt/)?.[0];
    const code = codeIn(file ? readFileSync(join(home, file), "utf8") : message) ?? "";
    return { action: "accept", content: { decision: "approve", code } };
  }
  const { client, call } = await connectMcp(cuegate, home, { person });
  return {
    run: async (workflow) => (await call("run", { workflow, wait: 50 })).status,
    close: () => client.close(),
  };
}

/** Each run is another person's, so that it does not wait for the pace of an earlier run's chat. */
async function telegram(cuegate, home, config) {
  const server = await startTelegramServer();
  const people = Array.from({ length: PEOPLE }, (_, number) => server.person(`Person ${number}`));
  writeFiles(home, { "cuegate.yaml": { ...config, ...server.config(people), http: false } });
  const bot = startBot(cuegate, home);
  await server.ready();
  return {
    // The bot as a whole may send 30 messages a second.
    rest: () => sleep(250),
    async run(workflow) {
      const person = people.pop();
      const find = (isWanted) => soon(() => server.messages(person.address).find(isWanted));
      const isGate = ({ buttons }) => buttons.some(({ label }) => label.includes("Approve"));
      const isEnd = ({ text, silent }) => !silent && /· (done|failed)/.test(text);
      await server.say(person, person.address, `/wf run ${workflow}`);
      const first = await find((message) => isGate(message) || isEnd(message));
      if (isGate(first)) await server.press(person, first, "Approve");
      return (await find(isEnd)).text.match(/· (done|failed)/)[1];
    },
    async close() {
      await bot.stop();
      await server.close();
    },
  };
}

function startBot(cuegate, home) {
  const child = execa(process.execPath, [cuegate, "start"], { env: envOf(home), extendEnv: false, reject: false });
  const bot = { output: "", stop: () => child.kill("SIGKILL") && child };
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => (bot.output += chunk));
  return bot;
}

/** The tests' own wait looks too seldom for a figure in milliseconds. */
async function soon(find) {
  for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(1)) {
    const found = find();
    if (found) return found;
  }
  throw new Error(`Gave up waiting for ${find}`);
}
