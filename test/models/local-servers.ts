// Starts the real servers, each on one thread. They are stopped when the test ends.
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { createServer, request as send } from "node:http";
import { join } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished } from "vitest";
import { makeHome } from "../support/home.js";
import { assertIsolated, cached } from "../support/isolated.js";
import installLocalModels from "./local-models.install.js";

const tools = await installLocalModels();

// The model's own templates have no place for tools. These two have, so that each server's parser of calls can be tried.
const OLLAMA_TOOLS = `{{- range .Tools }}Tool: {{ .Function }}
{{ end }}{{- range .Messages }}<|im_start|>{{ .Role }}
{{ .Content }}{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}<|im_end|>
{{ end }}<|im_start|>assistant
`;
// llama.cpp lets prose come before a required call, so the model is shown how a reply begins.
const EXAMPLE = `<|im_start|>user
Call the tool echo with the text "ping".<|im_end|>
<|im_start|>assistant
<tool_call>{"name": "echo", "arguments": {"text": "ping"}}</tool_call><|im_end|>
`;
const JINJA_TOOLS = `{% for tool in tools or [] %}Tool: {{ tool.function | tojson }}
{% endfor %}${EXAMPLE.repeat(2)}{% for message in messages %}<|im_start|>{{ message.role }}
{{ message.content or "" }}{% for call in message.tool_calls or [] %}<tool_call>{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}</tool_call>{% endfor %}<|im_end|>
{% endfor %}{% if add_generation_prompt %}<|im_start|>assistant
{% endif %}`;

const MODELFILES = {
  smol: `FROM ${tools.chatModel}\nPARAMETER num_thread 1\n`,
  "smol-tools": `FROM smol:latest\nTEMPLATE """${OLLAMA_TOOLS}"""\n`,
};

async function startServer(program, args, readyUrl, env = {}) {
  assertIsolated();
  const cwd = makeHome();
  const child = execa(program, args, {
    cwd,
    env: { PATH: process.env.PATH, HOME: cwd, OMP_NUM_THREADS: "1", MKL_NUM_THREADS: "1", ...env },
    extendEnv: false,
    reject: false,
    all: true,
  });
  const stop = async () => {
    child.kill();
    return (await child).all;
  };
  onTestFinished(stop);
  const isReady = async () => child.exitCode !== null || (await fetch(readyUrl).catch(() => undefined))?.ok;
  await expect.poll(isReady, { timeout: 120_000 }).toBe(true);
  if (child.exitCode !== null) throw new Error(`${program} did not start:\n${await stop()}`);
  return stop;
}

const OLLAMA = "http://127.0.0.1:11434";
const serveOllama = (models) =>
  startServer(tools.ollama, ["serve"], OLLAMA, { OLLAMA_MODELS: models, OLLAMA_NO_CLOUD: "1" });

/** Ollama imports the safetensors, and the GGUF file that it makes of them serves llama.cpp too. */
function importedModels() {
  return cached("ollama-models", [tools.ollama, MODELFILES], async (folder) => {
    const stop = await serveOllama(folder);
    const cwd = makeHome(MODELFILES);
    for (const name of Object.keys(MODELFILES)) await execa(tools.ollama, ["create", name, "-f", name], { cwd });
    await stop();
  });
}

/** At its usual address, with its own defaults. It has the models `smol` and `smol-tools`. */
export async function startOllama() {
  await serveOllama(await importedModels());
  return OLLAMA;
}

/** conda-forge's llama.cpp writes about ten times as fast from 8-bit weights as from 16-bit ones. */
async function quantizedModel() {
  const models = await importedModels();
  const { layers } = JSON.parse(readFileSync(join(models, "manifests/registry.ollama.ai/library/smol/latest"), "utf8"));
  const weights = layers.find(({ mediaType }) => mediaType.endsWith(".model")).digest.replace(":", "-");
  const folder = await cached("smol-q8", weights, (empty) =>
    execa(tools.llamaQuantize, [join(models, "blobs", weights), join(empty, "smol.gguf"), "Q8_0", "1"]),
  );
  return join(folder, "smol.gguf");
}

export async function startLlamaCpp({ context = 8192, withTools = false } = {}) {
  const args = ["-m", await quantizedModel(), "--alias", "smol", "--ctx-size", String(context), "--port", "8080"];
  const template = withTools ? ["--chat-template", JINJA_TOOLS] : [];
  await startServer(
    tools.llamaServer,
    [...args, "--threads", "1", "--parallel", "1", "--jinja", ...template],
    "http://127.0.0.1:8080/health",
  );
  return "http://127.0.0.1:8080";
}

/** Gives the config's `transcribe` for whisper.cpp's server. */
export async function startWhisper() {
  const url = "http://127.0.0.1:8178";
  const args = [
    "-m",
    tools.speechModel,
    "--threads",
    "1",
    "--port",
    "8178",
    "--convert",
    "--inference-path",
    "/v1/audio/transcriptions",
  ];
  await startServer(tools.whisperServer, args, `${url}/health`);
  return { model: "whisper-1", baseUrl: `${url}/v1` };
}

/** Gives the config's `transcribe` for whisper.cpp's command. */
export function whisperCommand() {
  const script = join(makeHome(), "transcribe.sh");
  const whisper = `'${tools.whisperCommand}' -m '${tools.speechModel}' --threads 1 --no-timestamps -f "$1.wav"`;
  writeFileSync(script, `ffmpeg -v error -i "$1" -ar 16000 "$1.wav" && ${whisper}\n`);
  return { command: ["sh", script, "{file}"] };
}

/** Speech as Telegram sends it: Opus in Ogg. */
export async function speak(words) {
  const opus = ["-v", "error", "-i", "-", "-c:a", "libopus", "-f", "ogg", "-"];
  const { stdout } = await execa("espeak-ng", ["-v", "en-us", "-s", "130", "--stdout", words]).pipe("ffmpeg", opus, {
    encoding: "buffer",
  });
  return Buffer.from(stdout);
}

/** Stands in front of a server, changes nothing, and keeps each chat request with its answer. */
export async function record(target) {
  const chats = [];
  const server = createServer(async (request, response) => {
    const body = Buffer.concat(await request.toArray());
    const outgoing = send(target + request.url, { method: request.method, headers: request.headers, agent: false }).end(
      body,
    );
    const [answer] = await once(outgoing, "response").catch(() => []);
    if (!answer) return response.destroy();
    const chat = { path: request.url, status: answer.statusCode, answer: "" };
    if (request.url.includes("/chat")) chats.push(Object.assign(chat, { body: JSON.parse(body) }));
    answer.on("data", (chunk) => (chat.answer += chunk)).on("error", () => response.destroy());
    answer.pipe(response.writeHead(answer.statusCode, answer.headers));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return { url: `http://127.0.0.1:${server.address().port}`, chats };
}
