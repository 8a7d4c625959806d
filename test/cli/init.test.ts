import { readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { placeKey } from "../../src/cli/init-agent.js";
import { workflow } from "../support/app.js";
import { MCP_SERVER } from "../support/bundled-programs.js";
import { cuegate, cuegateJson } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { agent } from "../support/steps.js";
import { startTelegramServer } from "../support/telegram-server.js";

async function homeWithTelegram(files) {
  const server = await startTelegramServer();
  onTestFinished(() => server.close());
  const { token, apiRoot } = server;
  const config = `# mine\ntelegram: { apiRoot: "${apiRoot}" }`;
  return { token, config, home: makeHome({ "cuegate.yaml": config, ...files }) };
}

test("init checks a token, keeps it in a private .env, prints a pairing code and overwrites nothing", async () => {
  const { home, token, config } = await homeWithTelegram({ ".env": "MINE=1" });
  for (const _ of [1, 2]) {
    const { exitCode, stdout } = await cuegate(home, ["init"], { env: { TELEGRAM_BOT_TOKEN: token } });
    expect([exitCode, stdout]).toEqual([0, expect.stringMatching(/@cuegate_test_bot[\s\S]*\/start \w{4}-\w{4}/)]);
    expect(stdout).not.toContain(token);
    expect(stdout).not.toMatch(/slack|manifest/i);
  }
  expect(["cuegate.yaml", ".env"].map((name) => readFileSync(join(home, name), "utf8"))).toEqual([
    config,
    `MINE=1\nTELEGRAM_BOT_TOKEN='${token}'\n`,
  ]);
  expect(statSync(join(home, ".env")).mode & 0o777).toBe(0o600);
});

test("init does not keep a token that is refused", async () => {
  const { home } = await homeWithTelegram({ ".env": "" });
  const { exitCode, stdout } = await cuegate(home, ["init"], { env: { TELEGRAM_BOT_TOKEN: "1:not-the-right-token" } });
  expect([exitCode, stdout, readFileSync(join(home, ".env"), "utf8")]).toEqual([
    1,
    expect.stringMatching(/✗ .*token/),
    "",
  ]);
});

test("doctor names a broken file, a missing agent and an unset secret", async () => {
  const home = makeHome({
    "workflows/bad.yaml": "steps: [",
    ...workflow("flow", [agent("a")], { triggers: [{ webhook: { secret: "${HOOK_SECRET}" } }] }),
  });
  const errors = (await cuegateJson(home, ["doctor"]))
    .filter(({ level }) => level === "error")
    .map(({ message }) => message);
  expect(errors).toEqual(
    ["bad.yaml:1", 'No agent called "default"', "${HOOK_SECRET} is not set"].map((text) =>
      expect.stringContaining(text),
    ),
  );
});

test("doctor tries each MCP server", async () => {
  const sums = { command: process.execPath, args: [MCP_SERVER] };
  const home = makeHome({ "cuegate.yaml": { mcpServers: { sums, gone: { command: "no-such-server" } } } });
  const findings = await cuegateJson(home, ["doctor"]);
  expect(findings.filter(({ message }) => message.includes("MCP server"))).toEqual([
    { level: "ok", message: expect.stringMatching(/"sums": it has \d+ tools/) },
    { level: "error", message: expect.stringMatching(/"gone".*not found.*mcpServers\.gone\.command/) },
  ]);
});

test("a key that is typed goes under a name that holds no other key", () => {
  const places = [{}, { KEY: "new" }, { KEY: "old" }, { KEY: "old", KEY_2: "older" }];
  expect(places.map((env) => placeKey("KEY", "new", env).variable)).toEqual(["KEY", "KEY", "KEY_2", "KEY_3"]);
});

test("init keeps a token under the variable that the config names", async () => {
  const { home, token, config } = await homeWithTelegram({ ".env": "" });
  writeFileSync(join(home, "cuegate.yaml"), config.replace("{", '{ token: "${OTHER}",'));
  await cuegate(home, ["init"], { env: { OTHER: token } });
  expect(readFileSync(join(home, ".env"), "utf8")).toBe(`OTHER='${token}'\n`);
});

test.for([
  ["a section in the config", { "cuegate.yaml": "slack: { allow: [U012AB3CD] }" }],
  ["one of its two tokens", { ".env": "SLACK_BOT_TOKEN=xoxb-1-abcdefgh" }],
])("init prints Slack's manifest for a home with %s", async ([, files]) => {
  expect((await cuegate(makeHome(files), ["init"])).stdout).toContain('"socket_mode_enabled":true');
});
