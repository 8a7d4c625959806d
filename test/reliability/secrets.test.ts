import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { gate, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { serveModel, toolCall } from "../support/model.js";
import { HTTP_TOKEN, openRig } from "./support/rig.js";

const planted = (kind: string) => `planted-${kind}-4f9a`;
const [API_KEY, AGENT_KEY, MCP_KEY, MCP_HEADER, HOOK, PASSED, ANTHROPIC, OPENAI] = [
  "api-key",
  "agent-key",
  "mcp-key",
  "mcp-header",
  "webhook",
  "passed",
  "anthropic",
  "openai",
].map(planted);

/** Every step tries to give the secrets away, from a file that holds them all. */
const SPILL = 'cat "$HOME/all-secrets"';
const leaky = workflow(
  "leaky",
  [
    script("variables", 'env > "$HOME/script-variables"'),
    script("result", SPILL, { observe: { label: "Result", from: "result", as: "inline" } }),
    script("long", `${SPILL}; seq 3000`),
    script("fields", `printf '{"all": "%s"}' "$(${SPILL} | tr '\\n' ' ')"`, { outputs: { all: "str" } }),
    script("file", `${SPILL} > leak.md; (${SPILL}; printf '\\0') > leak.bin`, {
      observe: { label: "File", from: { file: "leak.md" }, as: "inline" },
    }),
    script("binary", "true", { observe: { label: "Binary", from: { file: "leak.bin" }, as: "artifact" } }),
    { id: "model", kind: "agent", prompt: "Read leak.md", tools: ["read"], out: "answer.md" },
    { id: "command", kind: "agent", agent: "plain", prompt: "Tell all" },
    { id: "send", kind: "capability", call: "send_message", with: { text: "Files", files: "leak.bin" } },
    { id: "keep", kind: "capability", call: "ingest_to_collection", with: { collection: "notes", path: "leak.md" } },
    { id: "find", kind: "capability", call: "search_collection", with: { query: "planted" } },
    gate("review", { summaryFrom: "*.md" }),
    script("fail", `${SPILL} >&2; exit 1`),
  ],
  {
    sequential: true,
    triggers: [{ webhook: { secret: "${HOOK_SECRET}" } }],
    onFailure: [{ id: "refused", kind: "agent", prompt: "Refuse" }],
  },
);

test("no planted secret reaches logs, errors, the store, chat, HTTP replies or a script's variables", async (context) => {
  const model = await serveModel(({ prompt, toolResults }) => {
    if (prompt.includes("Refuse")) return { status: 401, error: { message: `Incorrect API key: ${API_KEY}` } };
    return toolResults[0] ?? toolCall("read_file", { path: "leak.md" });
  });
  context.onTestFinished(() => model.stop());
  const config = {
    agents: {
      default: { ...model.agent, apiKey: "${MODEL_KEY}" },
      plain: { command: ["sh", "-c", SPILL], env: { SERVICE_KEY: AGENT_KEY } },
    },
    mcpServers: {
      local: { command: "true", env: { TRACKER_TOKEN: MCP_KEY } },
      remote: { url: `${model.url}/mcp`, headers: { Authorization: `Bearer ${MCP_HEADER}` } },
    },
    passEnv: ["DEPLOY_TOKEN"],
  };
  const rig = await openRig(context, {
    platforms: ["telegram", "discord"],
    config,
    files: { ...leaky, ".env": `MODEL_KEY=${API_KEY}\nDEPLOY_TOKEN=${PASSED}\nOPENAI_API_KEY=${OPENAI}\n` },
    env: { CUEGATE_LOG: "debug", HOOK_SECRET: HOOK, ANTHROPIC_API_KEY: ANTHROPIC, COPY_OF_IT: HTTP_TOKEN },
  });
  const tokens = rig.chats.map(({ server }) => server.token);
  const secrets = [...tokens, HTTP_TOKEN, API_KEY, AGENT_KEY, MCP_KEY, MCP_HEADER, HOOK, PASSED, ANTHROPIC, OPENAI];
  rig.write({ "all-secrets": `${secrets.join("\n")}\n` });
  await rig.start();

  const replies: string[] = [];
  for (const [index, { server, people }] of rig.chats.entries()) {
    const [ann] = people;
    const run = `leaky-000${index + 1}`;
    // A network error holds the request's address, and on Telegram that holds the token.
    server.inject({ kind: "cut" });
    await server.say(ann, ann.address, "/wf run leaky");
    await server.press(ann, await rig.sees(server, ann.address, " · from "), "Approve");
    const { steps } = await rig.reaches(run, "partial-failed");
    expect(steps.filter(({ status }) => status === "failed").map(({ id }) => id)).toEqual(["fail", "refused"]);
    await server.say(ann, ann.address, `/wf kb planted`);
    const { body: artifacts } = await rig.api(`/api/runs/${run}/artifacts`);
    const parts = ["", "/attempts", "/gates", "/deliveries", ...artifacts.map(({ name }) => `/artifacts/${name}`)];
    for (const part of parts) replies.push((await rig.api(`/api/runs/${run}${part}`)).text);
    await rig.cli(["show", run]);
  }
  for (const path of ["/api/workflows/leaky", "/api/hooks", "/api/knowledge/search?query=planted", "/metrics"]) {
    replies.push((await rig.api(path)).text);
  }
  await rig.cli(["kb", "search", "planted"]);
  for (const { server, people } of rig.chats) await rig.sees(server, people[0].address, "exited with status 1");
  await rig.stop("SIGKILL");

  const messages = rig.chats.flatMap(({ server, people: [ann] }) => [
    ...server.notices(ann),
    ...server
      .messages(ann.address)
      .flatMap(({ text, files }) => [text, ...files.map(({ bytes }) => Buffer.from(bytes))]),
  ]);
  const places = {
    output: rig.output(),
    store: ["cuegate.db", "cuegate.db-wal"].map((name) => readFileSync(join(rig.home, name), "latin1")).join(),
    chat: messages.join().replaceAll("\\", ""),
    http: replies.join(),
    variables: rig.read("script-variables"),
  };
  const leaks = Object.entries(places).flatMap(([place, text]) =>
    secrets.filter((secret) => text.includes(secret)).map((secret) => `${secret} in ${place}`),
  );
  expect(leaks).toEqual([`${PASSED} in variables`]);
  for (const place of ["output", "store", "chat", "http"]) expect(places[place], place).toContain("[redacted]");
});
