// Loads the built OpenClaw plugin into a bare process, as the gateway would, and prints what that cost.
import { pathToFileURL } from "node:url";

const EVENTS = 100_000;
const ignore = () => {};
const config = { channels: { telegram: {} }, commands: { ownerAllowFrom: ["telegram:1"] } };
const hooks = {};
const sdk = {
  listSkillCommandsForAgents: () => [],
  listProviderPluginCommandSpecs: () => [],
  hasControlCommand: ignore,
};
let service;
const api = {
  config,
  logger: { info: ignore, warn: ignore, error: (message) => console.error(message) ?? process.exit(1) },
  runtime: {
    version: "2026.9.6",
    config: { current: () => config },
    state: { resolveStateDir: () => "." },
    events: { onAgentEvent: () => ignore },
  },
  registerCli: ignore,
  registerService: (registered) => (service = registered),
  registerCommand: ignore,
  registerInteractiveHandler: ignore,
  registerTool: ignore,
  on: (name, handler) => (hooks[name] = handler),
};

gc();
const before = process.memoryUsage.rss();
const began = performance.now();
const { createPlugin } = await import(pathToFileURL(process.argv[2]));
createPlugin(async () => sdk).register(api);
const registerMs = performance.now() - began;
await service.start({ stateDir: "." });
const startMs = performance.now() - began;
gc();
const megabytes = (process.memoryUsage.rss() - before) / 2 ** 20;

const event = { toolName: "read", toolCallId: "call", params: { path: "notes.md" }, result: "x".repeat(100_000) };
const first = performance.now();
for (let count = 0; count < EVENTS; count++) await hooks.after_tool_call(event, { sessionKey: "agent:main:main" });
const eventMs = (performance.now() - first) / EVENTS;
await service.stop();
console.log(JSON.stringify({ registerMs, startMs, megabytes, eventMs }));
