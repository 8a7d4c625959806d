import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { extname, join } from "node:path";
import pLimit from "p-limit";
import type { Config } from "../config/config.js";
import type { TranscribeConfig } from "../config/sections.js";
import { networkFetch, reasonOfFailure } from "../network/fetch.js";
import { proxyErrorIn } from "../network/proxies.js";
import { keyProblem } from "../system/http-header.js";
import { runToEnd } from "../system/run-to-end.js";
import { shorten } from "../system/shorten.js";
import { expandHome } from "../system/workspace-path.js";

const OPENAI = "https://api.openai.com/v1";
const TIMEOUT_MINUTES = 10;
const FILE = "{file}";
const SAID_LENGTH = 200;

/** A local model takes every core, and much memory. */
const inTurn = pLimit(2);

export interface Recording {
  name: string;
  bytes: Uint8Array;
}

/** What was said in a recording, or "" if nothing was. It rejects with the cause and the fix. */
export function transcribe(
  { name, bytes }: Recording,
  settings: TranscribeConfig,
  config: Pick<Config, "env" | "childEnv" | "home">,
  stop: AbortSignal,
): Promise<string> {
  // Servers and programs go by the extension, and some do not know Ogg's other one. The rest is a stranger's text.
  const extension = /^\.(?!oga$)\w{2,4}$/i.test(extname(name)) ? extname(name) : ".ogg";
  const recording = { name: `voice${extension}`, bytes };
  const { command } = settings;
  if (!command) return inTime(stop, (signal) => askServer(recording, settings, config.env, signal));
  const options = { cwd: config.home, env: { ...config.childEnv, ...settings.env } };
  return inTurn(() => inTime(stop, (signal) => runProgram(recording, command, { ...options, signal })));
}

async function inTime(stop: AbortSignal, work: (signal: AbortSignal) => Promise<string>): Promise<string> {
  const late = new AbortController();
  const tooSlow = new Error(`It took more than ${TIMEOUT_MINUTES} minutes. Send a shorter one.`);
  const timer = setTimeout(() => late.abort(tooSlow), TIMEOUT_MINUTES * 60_000);
  const signal = AbortSignal.any([stop, late.signal]);
  try {
    // Whisper's programs write this for silence.
    return (await work(signal)).replaceAll("[BLANK_AUDIO]", "").trim();
  } catch (error) {
    signal.throwIfAborted();
    throw error;
  } finally {
    clearTimeout(timer);
  }
}

async function askServer(
  { name, bytes }: Recording,
  { model = "", baseUrl, apiKey, language }: TranscribeConfig,
  env: Config["env"],
  signal: AbortSignal,
): Promise<string> {
  const url = new URL(baseUrl ?? OPENAI);
  url.pathname = `${url.pathname.replace(/(\/audio\/transcriptions)?\/*$/, "")}/audio/transcriptions`;
  const isOpenAi = url.origin === new URL(OPENAI).origin;
  // OpenAI's key is never sent to another server.
  const key = (apiKey ?? (isOpenAi ? env.OPENAI_API_KEY : undefined))?.trim();
  const problem = keyProblem(key, apiKey === undefined ? "OPENAI_API_KEY" : "transcribe.apiKey in cuegate.yaml");
  if (problem) throw new Error(problem);
  const body = new FormData();
  body.set("model", isOpenAi ? model.replace(/^openai\//, "") : model);
  if (language) body.set("language", language);
  body.set("file", new Blob([bytes as Uint8Array<ArrayBuffer>]), name);
  const headers: Record<string, string> = key ? { authorization: `Bearer ${key}` } : {};
  const checkAddress = "Check that the server is running, and transcribe.baseUrl in cuegate.yaml.";
  const { status, text } = await networkFetch(env)(url, { method: "POST", headers, body, signal })
    .then(async (response) => ({ status: response.status, text: await response.text() }))
    .catch((error) => {
      const why = proxyErrorIn(error)?.message ?? `${reasonOfFailure(error)}. ${checkAddress}`;
      throw new Error(`${url.host} could not be reached: ${why}`);
    });
  const answer = parsed(text);
  if (status < 300 && typeof answer?.text === "string") return answer.text;
  // A provider's message about a key can quote part of it.
  if (status === 401) throw new Error(`${url.host} rejected the API key. Check transcribe.apiKey in cuegate.yaml.`);
  const said = shorten(String(answer?.error?.message ?? answer?.error ?? answer?.detail ?? text), SAID_LENGTH);
  const fix = status === 429 || status >= 500 ? "Send it again later." : "Check transcribe in cuegate.yaml.";
  throw new Error(`${url.host} answered ${status} with no transcript: ${said.trim().replace(/\.$/, "")}. ${fix}`);
}

function parsed(text: string): { text?: unknown; error?: { message?: string }; detail?: unknown } | undefined {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

async function runProgram(
  { name, bytes }: Recording,
  command: string[],
  options: { cwd: string; env: Record<string, string>; signal: AbortSignal },
): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), "cuegate-voice-"));
  try {
    const path = join(folder, name);
    await writeFile(path, bytes);
    const line = command.some((word) => word.includes(FILE)) ? command : [...command, FILE];
    const [file = "", ...args] = line.map((word) => expandHome(word).replaceAll(FILE, () => path));
    const { stdout, stderr, failure } = await runToEnd({ file, args }, options);
    if (!failure) return stdout;
    const said = stderr && `: ${shorten(stderr.split("\n").at(-1) ?? "", SAID_LENGTH).replace(/\.$/, "")}`;
    throw new Error(`${command[0]} ${failure}${said}. Check transcribe.command in cuegate.yaml.`);
  } finally {
    await rm(folder, { recursive: true, force: true });
  }
}
