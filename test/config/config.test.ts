import { homedir } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { PLATFORMS } from "../../adapters/platforms.js";
import { loadConfig } from "../../src/config/load.js";
import { openApp } from "../support/app.js";
import { makeHome, writeFiles } from "../support/home.js";

const load = (files, env = {}) => loadConfig(makeHome(files), env, { platforms: PLATFORMS });

test("an empty home works, with no platform and no agent, whatever keys lie about", () => {
  expect(load({}, { OPENAI_API_KEY: "sk-lying-about" })).toMatchObject({
    agents: {},
    platforms: { telegram: { isOn: false }, discord: { isOn: false } },
    http: { host: "127.0.0.1", port: 7420 },
    history: 100,
    historyDays: 7,
  });
});

test("three variables alone switch on the platforms and the default agent", () => {
  const config = load(
    { ".env": "\ufeffexport DISCORD_BOT_TOKEN='from-file'\r\n  # it's a note\r\n  \r\nCUEGATE_MODEL=a/file\r\n" },
    { TELEGRAM_BOT_TOKEN: "1:x", CUEGATE_MODEL: "a/b" },
  );
  expect([config.platforms.telegram.token, config.platforms.discord.token, config.agents]).toEqual([
    "1:x",
    "from-file",
    { default: { model: "a/b" } },
  ]);
});

test("a config as people type it keeps every digit of an id", () => {
  const text =
    "\ufeffDiscord:\r\n  allow: 1234567890123456789\r\n  allow_roles: [98765432109876543210]\r\nhttp: { port: '${PORT}' }\r\nmax-agents: '3'\r\nlanguage: ZH\r\n";
  expect(load({ "cuegate.yaml": text }, { PORT: "81" })).toMatchObject({
    platforms: { discord: { allow: ["1234567890123456789"], allowRoles: ["98765432109876543210"] } },
    http: { port: 81 },
    maxAgents: 3,
    language: "zh",
  });
});

test.each([
  ["telegrm: {}", 'did you mean "telegram"?'],
  ["telegram: { allow: [-100123] }", "not a chat"],
  ["admins: [1234]", "PLATFORM:ID"],
  ["agents: { a: {} }", "needs one of model, acp or command"],
  ['agents: { a: { model: m, apiKey: "${NOPE}" } }', "NOPE is not set"],
  ["timezone: Mars", "not a time zone"],
  ["database: mysql://x", "postgres://"],
])("%s is refused with its place and cause", (text, message) => {
  expect(() => load({ "cuegate.yaml": `# mine\n${text}` })).toThrow(/cuegate.yaml:2:\d+/);
  expect(() => load({ "cuegate.yaml": text })).toThrow(message);
});

test("a problem beside a token does not print the token", () => {
  const broken = () => load({ "cuegate.yaml": "telegram: { token: 123456:ABCDEFGHIJKLMNOPQRSTUVWXYZ, alow: [] }" });
  expect(broken).toThrow("alow");
  expect(broken).not.toThrow("ABCDEF");
});

test("an edit applies without a restart, and a broken one keeps the last good config", async () => {
  const errors = [];
  const log = { debug() {}, info() {}, warn() {}, error: (_, message) => errors.push(message) };
  const app = await openApp({}, { log });
  writeFiles(app.config.home, { "cuegate.yaml": "history: 5" });
  await expect.poll(() => app.config.history).toBe(5);
  writeFiles(app.config.home, { "cuegate.yaml": "history: lots" });
  await expect.poll(() => [app.config.history, errors.length]).toEqual([5, 1]);
});

test("an MCP server's command may begin with ~, as an agent's may", () => {
  const { mcpServers } = load({ "cuegate.yaml": { mcpServers: { a: { command: "~/serve" } } } });
  expect(mcpServers.a).toMatchObject({ command: join(homedir(), "serve") });
});
