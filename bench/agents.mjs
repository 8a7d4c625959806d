// The built package against a loopback model that answers at once, and an ACP agent with no model behind it.
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { execa } from "execa";
import { isRunning } from "../test/agents/processes.ts";
import { envOf, median, timed, withFolder } from "./support/measure.mjs";

const TURNS = 100;
const MESSAGES = 5000;
const SAMPLE = 200;
const COLD_STARTS = 5;
const REPLY = JSON.stringify({
  choices: [{ index: 0, message: { role: "assistant", content: "That is noted." }, finish_reason: "stop" }],
});

const agentSteps = (count) => ({
  sequential: true,
  steps: Array.from({ length: count }, (_, number) => ({ id: `s${number}`, kind: "agent", prompt: "Go." })),
});

export default async function agents(cuegate) {
  const { createCuegate } = await import(pathToFileURL(join(dirname(cuegate), "index.js")));
  const withApp = (files, options, use) =>
    withFolder(files, async (home) => {
      const app = await createCuegate({ home, env: envOf(home), ...options });
      try {
        return await use(app);
      } finally {
        await app.close();
      }
    });
  return [...(await builtInTurn(withApp)), ...(await warmAgent(cuegate)), ...(await longSession(withApp))];
}

function done(run) {
  if (run.status !== "done") throw new Error(`${run.id} ended ${run.status}: ${run.error}`);
  return run;
}

/** The whole step counts as ours: the engine, the commit, the prompt, the AI SDK and the loopback request. */
async function builtInTurn(withApp) {
  const server = createServer((request, response) => request.resume().on("end", () => response.end(REPLY)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const agent = { model: "mock", baseUrl: `http://127.0.0.1:${server.address().port}/v1` };
  const files = { "cuegate.yaml": { agents: { default: agent } }, "workflows/w.yaml": agentSteps(TURNS) };
  const times = [];
  await withApp(files, {}, async (app) => {
    for (let round = 0; round < 7; round++) times.push(await timed(async () => done(await app.run("w"))));
  }).finally(() => server.close().closeAllConnections());
  const name = "A built-in agent step, with the AI SDK and a durable commit";
  return [{ name, value: median(times) / TURNS, unit: "ms", target: "at most 5 ms" }];
}

async function warmAgent(cuegate) {
  const program = fileURLToPath(new URL("../test/agents/fake-acp-agent.mjs", import.meta.url));
  const agent = { acp: [process.execPath, program], env: { FAKE: JSON.stringify({ log: "events" }) } };
  const files = { "cuegate.yaml": { agents: { default: agent } }, "workflows/w.yaml": agentSteps(2) };
  return withFolder(files, async (home) => {
    const runs = [];
    for (let round = 0; round < COLD_STARTS; round++) {
      const options = { env: envOf(home), extendEnv: false };
      runs.push(done(JSON.parse((await execa(process.execPath, [cuegate, "run", "w", "--json"], options)).stdout)));
    }
    const [cold, warm] = [0, 1].map((at) =>
      median(runs.map(({ steps }) => steps[at].finishedAt - steps[at].startedAt)),
    );
    const events = readFileSync(join(home, "events"), "utf8").trim().split("\n");
    const left = [...new Set(events.map((line) => JSON.parse(line).pid))].filter(isRunning);
    return [
      { name: "A step on a cold ACP agent (a minimal one)", value: cold, unit: "ms" },
      { name: "The next step, on the warm process", value: warm, unit: "ms", target: "at most half of cold" },
      { name: "Agent processes left after exit", value: left.length, unit: "processes", target: "0" },
    ];
  });
}

/** A host's agent that answers at once, so that the figure is the cost of keeping and reading the history. */
async function longSession(withApp) {
  const conversation = { traits: { history: true }, ask: async () => ({ text: "That is noted. ".repeat(10) }) };
  const options = { agents: { default: { open: async () => conversation } } };
  return withApp({ "workflows/w.yaml": { mode: "session", description: "A diary." } }, options, async ({ engine }) => {
    const times = [];
    for (let number = 0; number < MESSAGES; number++) {
      const trigger = { source: "message", text: `Entry ${number}: today was much like yesterday.` };
      const send = () => engine.send({ type: "start", workflow: "w", inputs: {}, trigger });
      times.push(await timed(async () => done(await engine.follow((await send()).run.id))));
    }
    const around = (end) => median(times.slice(end - SAMPLE, end));
    return [
      { name: "A session's message, at 500 messages (context full)", value: around(500), unit: "ms" },
      { name: "A session's message, at 5,000 messages", value: around(MESSAGES), unit: "ms", target: "as at 500" },
    ];
  });
}
