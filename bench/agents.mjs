// The built package against a loopback model that answers at once, and an ACP agent with no model behind it.
import { once } from "node:events";
import { createServer } from "node:http";
import { dirname, join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { execa } from "execa";
import { processesOf } from "../test/agents/processes.ts";
import { envOf, median, timed, withFolder } from "./support/measure.mjs";

const TURNS = 100;
const MESSAGES = 5000;
const SAMPLE = 200;
const COLD_STARTS = 5;
const TOOL_ROUNDS = 30;

const stream = (events) => events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join("");
const REPLY = `${stream([
  { choices: [{ index: 0, delta: { role: "assistant", content: "That is noted." } }] },
  { choices: [{ index: 0, delta: {}, finish_reason: "stop" }], usage: { prompt_tokens: 9, completion_tokens: 3 } },
])}data: [DONE]\n\n`;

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
  return [
    ...(await builtInTurn(withApp)),
    ...(await cachedShare(withApp)),
    ...(await warmAgent(cuegate)),
    ...(await sandboxCost(withApp)),
    ...(await longSession(withApp)),
  ];
}

function done(run) {
  if (run.status !== "done") throw new Error(`${run.id} ended ${run.status}: ${run.error}`);
  return run;
}

/** Runs `use` with a model server whose `answer` is given a request's body, and gives the stream to send. */
async function withServer(answer, use) {
  const server = createServer((request, response) => {
    if (request.method !== "POST") return response.writeHead(404).end();
    const chunks = [];
    request.on("data", (chunk) => chunks.push(chunk));
    request.on("end", () => response.setHeader("content-type", "text/event-stream").end(answer(Buffer.concat(chunks))));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return use(`http://127.0.0.1:${server.address().port}/v1`).finally(() => server.close().closeAllConnections());
}

/** The whole step counts as ours: the engine, the commit, the prompt, the AI SDK and the loopback request. */
async function builtInTurn(withApp) {
  const times = [];
  const measure = (baseUrl) => {
    const files = {
      "cuegate.yaml": { agents: { default: { model: "mock", baseUrl } } },
      "workflows/w.yaml": agentSteps(TURNS),
    };
    return withApp(files, {}, async (app) => {
      for (let round = 0; round < 7; round++) times.push(await timed(async () => done(await app.run("w"))));
    });
  };
  await withServer(() => REPLY, measure);
  const name = "A built-in agent step, with the AI SDK and a durable commit";
  return [{ name, value: median(times) / TURNS, unit: "ms", target: "at most 5 ms" }];
}

/**
 * A model on Anthropic's API reads one file in each round. A request's cached part is its longest prefix that an earlier
 * request ended with a cache mark, if it has a mark there or later itself. Tokens are taken to go by characters.
 */
async function cachedShare(withApp) {
  const cached = new Set();
  let [requests, sent, reused] = [0, 0, 0];
  const answer = (body) => {
    const { tools, system = [], messages } = JSON.parse(body);
    let [prefix, known, hit] = ["", 0, 0];
    const written = [];
    for (const { cache_control: mark, ...block } of [
      ...tools,
      ...system,
      ...messages.flatMap(({ content }) => content),
    ]) {
      prefix += JSON.stringify(block);
      if (cached.has(prefix)) known = prefix.length;
      if (!mark) continue;
      hit = known;
      written.push(prefix);
    }
    for (const one of written) cached.add(one);
    sent += prefix.length;
    reused += hit;
    return stream(claudeReply(requests++));
  };
  const pages = Array.from({ length: TOOL_ROUNDS }, (_, page) => [
    `workspaces/w/${page}.txt`,
    `A line of page ${page}.\n`.repeat(200),
  ]);
  await withServer(answer, (baseUrl) => {
    const agent = { model: "anthropic/mock", baseUrl, apiKey: "none" };
    const files = {
      "cuegate.yaml": { agents: { default: agent } },
      "workflows/w.yaml": agentSteps(1),
      ...Object.fromEntries(pages),
    };
    return withApp(files, {}, async (app) => done(await app.run("w")));
  });
  if (requests !== TOOL_ROUNDS + 1) throw new Error(`The tool loop made ${requests} requests.`);
  const name = `Input that is a repeated prefix marked for caching, in ${TOOL_ROUNDS} tool rounds`;
  return [{ name, value: (100 * reused) / sent, unit: "%", target: "at least 85%" }];
}

function claudeReply(round) {
  const isCall = round < TOOL_ROUNDS;
  const [block, delta] = isCall
    ? [
        { type: "tool_use", id: `call_${round}`, name: "read_file", input: {} },
        { type: "input_json_delta", partial_json: JSON.stringify({ path: `${round}.txt` }) },
      ]
    : [
        { type: "text", text: "" },
        { type: "text_delta", text: "All are read." },
      ];
  return [
    { type: "message_start", message: { id: "m", usage: { input_tokens: 1 } } },
    { type: "content_block_start", index: 0, content_block: block },
    { type: "content_block_delta", index: 0, delta },
    { type: "content_block_stop", index: 0 },
    { type: "message_delta", delta: { stop_reason: isCall ? "tool_use" : "end_turn" }, usage: { output_tokens: 1 } },
    { type: "message_stop" },
  ];
}

async function warmAgent(cuegate) {
  const program = fileURLToPath(new URL("../test/agents/fake-acp-agent.mjs", import.meta.url));
  const agent = { acp: [process.execPath, program], env: { FAKE: JSON.stringify({ log: "/dev/null" }) } };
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
    const left = processesOf(home);
    return [
      { name: "A step on a cold ACP agent (a minimal one)", value: cold, unit: "ms" },
      { name: "The next step, on the warm process", value: warm, unit: "ms", target: "at most half of cold" },
      { name: "Agent processes left after exit", value: left.length, unit: "processes", target: "0" },
    ];
  });
}

async function sandboxCost(withApp) {
  const stepTime = (sandbox) => {
    const config = { sandbox, agents: { default: { command: ["cat"] } } };
    return withApp({ "cuegate.yaml": config, "workflows/w.yaml": agentSteps(TURNS / 2) }, {}, async (app) => {
      const { steps } = done(await app.run("w"));
      if (steps[0].notes?.length) throw new Error(steps[0].notes[0]);
      return median(steps.map(({ startedAt, finishedAt }) => finishedAt - startedAt));
    });
  };
  const added = (await stepTime("auto")) - (await stepTime("none"));
  return [{ name: "What the sandbox adds to a model's command", value: added, unit: "ms" }];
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
