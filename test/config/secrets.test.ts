import { expect, test } from "vitest";
import { PLATFORMS } from "../../adapters/platforms.js";
import { LiveConfig } from "../../src/config/live.js";
import { loadConfig } from "../../src/config/load.js";
import { spellingsOf } from "../../src/config/secrets.js";
import { silentLog } from "../../src/system/log.js";
import { longestFirst } from "../../src/system/redact.js";
import { openApp } from "../support/app.js";
import { makeHome, writeFiles } from "../support/home.js";

const spelled = (...secrets) => longestFirst(secrets.flatMap(spellingsOf));
const load = (files, env = {}) => loadConfig(makeHome(files), env, { platforms: PLATFORMS });

test.each([
  ["STRIPE_KEY=rk_live_51Habc", ["rk_live_51Habc"]],
  ["PGPASSWORD=hunter2", ["hunter2"]],
  ["DB_PWD='correct horse battery'", ["correct horse battery"]],
  ["AWS_SECRET_ACCESS_KEY=/wJalrXUtnFEMI/K7MDENG", ["/wJalrXUtnFEMI/K7MDENG"]],
  ["CACHE=redis://app:p%40ss+word9@cache:6379/0", ["p%40ss+word9", "p@ss+word9"]],
  ["ALERT_WEBHOOK_URL=https://example.com/T0/B0/abc", ["https://example.com/T0/B0/abc"]],
  ["AUTH_HEADER=Bearer ntn_4471abcd", ["ntn_4471abcd"]],
  ["AUTH_HEADER=X-Api-Token", []],
  ["TEAM=engineering", []],
  ["MAX_TOKENS=100000000", []],
  ["TOKEN_URL=https://example.com/oauth", []],
  [`APP_CREDENTIALS=${process.execPath}`, []],
  ["REPORTS=postgres://analytics:analytics@db/reports", []],
])("%s in .env gives the secrets %j", (line, secrets) => {
  expect(load({ ".env": line }).secrets).toEqual(spelled(...secrets));
});

test.each(["none", "lm-studio", "postgres", "not-needed", "sk-no-key-required", "<your-api-key>", "sk-xxxxxxxx"])(
  "the placeholder %s is no secret, wherever it stands",
  (value) => {
    const agents = { local: { model: "m", baseUrl: "http://127.0.0.1:1234/v1", apiKey: value } };
    const database = `postgres://app:${value}@db/cuegate`;
    const config = load({ "cuegate.yaml": { agents, database }, ".env": `DB_PASSWORD=${value}` }, { FOLDER: value });
    expect([config.secrets, config.childEnv.FOLDER]).toEqual([spelled(database), value]);
  },
);

test("a key that the environment overrides is secret in both values, and scripts still inherit the user's own", () => {
  const env = { ERP_TOKEN: "from-the-environment", DISCORD_BOT_TOKEN: "the-bots-own-1" };
  const { secrets, childEnv } = load({ ".env": "ERP_TOKEN=from-the-file" }, env);
  expect(secrets.sort()).toEqual(spelled("from-the-environment", "the-bots-own-1", "from-the-file").sort());
  expect([childEnv.ERP_TOKEN, childEnv.DISCORD_BOT_TOKEN]).toEqual([env.ERP_TOKEN, undefined]);
});

test("a script keeps its Slack token, unless that is the bot's own", () => {
  const env = { SLACK_BOT_TOKEN: "xoxb-for-a-script" };
  expect(load({}, env).childEnv.SLACK_BOT_TOKEN).toBe(env.SLACK_BOT_TOKEN);
  const { childEnv, secrets } = load({}, { ...env, SLACK_APP_TOKEN: "xapp-the-bots-1" });
  expect([childEnv.SLACK_BOT_TOKEN, secrets]).toEqual([undefined, spelled(env.SLACK_BOT_TOKEN, "xapp-the-bots-1")]);
});

test("the generated HTTP token is a secret as soon as its file is there", async () => {
  const app = await openApp();
  writeFiles(app.config.home, { "http-token": "Zm9yLXRoaXMtdGVzdC1vbmx5\n" });
  await expect.poll(() => app.config.secrets).toEqual(spelled("Zm9yLXRoaXMtdGVzdC1vbmx5"));
});

test("what is a secret in .env is one in a server's own variables too", () => {
  const env = { DATABASE_URL: "postgres://app:hunter22@db/shop", ALERT_WEBHOOK_URL: "https://example.com/T0/abc" };
  const { secrets } = load({ "cuegate.yaml": { mcpServers: { shop: { command: "shop", env } } } });
  expect(secrets).toEqual(spelled(env.ALERT_WEBHOOK_URL, "hunter22"));
});

test("the password in a server's address is a secret", () => {
  const at = (password) => `https://me:${password}@example.com/v1`;
  const config = {
    agents: { default: { model: "m", baseUrl: at("hunter2a") } },
    mcpServers: { a: { url: at("hunter2b") } },
    transcribe: { model: "m", baseUrl: at("hunter2c") },
  };
  expect(load({ "cuegate.yaml": config }).secrets.sort()).toEqual(spelled("hunter2a", "hunter2b", "hunter2c").sort());
});

test.each(["database: mysql://app:hunter2@db/x", "maxAgents: ${DB}"])("the error in `%s` shows no password", (line) => {
  const loading = () => load({ "cuegate.yaml": line }, { DB: "mysql://a:hunter2@d" });
  expect(loading).toThrow("cuegate.yaml:1");
  expect(loading).not.toThrow("hunter2");
});

test("a variable that a workflow names becomes a secret even while the config has errors", () => {
  const home = makeHome();
  const live = new LiveConfig(home, { ERP: "a+b-4471abcd" }, silentLog, PLATFORMS);
  writeFiles(home, { "cuegate.yaml": "history: many" });
  live.guard(["ERP"]);
  expect([live.get().secrets, live.get().childEnv.ERP]).toEqual([spelled("a+b-4471abcd"), undefined]);
});

test("a stored secret is found again in any of its spellings", () => {
  const live = new LiveConfig(makeHome(), { ERP: "a+b-4471abcd" }, silentLog, PLATFORMS);
  live.findSecrets((value) => value === "a%2Bb-4471abcd");
  expect(live.get().secrets).toContain("a%2Bb-4471abcd");
});

test.each(["$CI_SECRET", "${CI_SECRET:-}", "${env:CI_SECRET}"])("%s does not become the secret itself", (secret) => {
  const loading = () => load({ "cuegate.yaml": { webhooks: { ci: { secret } } } }, { CI_SECRET: "hook-4471abcd" });
  expect(loading).toThrow("write it as ${CI_SECRET}");
  expect(load({ "cuegate.yaml": { repos: { app: { path: ".", test: secret } } } }).repos.app.test).toBe(secret);
});

test("a key that ends in a line break is blanked without it too, and is still kept from scripts", () => {
  const key = "sk-4471abcd-9982\n";
  const { secrets, childEnv } = load({}, { OPENAI_API_KEY: key, COPY: key });
  expect([secrets, childEnv.OPENAI_API_KEY, childEnv.COPY]).toEqual([spelled(key.trim()), undefined, undefined]);
});
