import { chmodSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { codeIn } from "../mcp/client.js";
import { openApp, workflow } from "../support/app.js";
import { builtCommand } from "../support/command.js";
import { cleanEnv, makeHome, writeFiles } from "../support/home.js";
import { assertIsolated } from "../support/isolated.js";
import { startModel, toolCall } from "../support/model.js";
import installClaudeCode from "./claude-plugin.install.js";

const PLUGIN = resolve("adapters/claude-code");

/** Our own install of Claude Code, in a scratch HOME, with the built `cuegate` on its PATH. */
async function claudeCode(env = {}) {
  assertIsolated();
  const program = join(
    await installClaudeCode(),
    `node_modules/@anthropic-ai/claude-code-${process.platform}-${process.arch}/claude`,
  );
  const home = makeHome({ "bin/cuegate": `#!/bin/sh\nexec "${process.execPath}" "${builtCommand}" "$@"\n` });
  chmodSync(join(home, "bin/cuegate"), 0o755);
  const offline = {
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
    DISABLE_AUTOUPDATER: "1",
    METADATA_SERVER_DETECTION: "none",
    AWS_EC2_METADATA_DISABLED: "true",
  };
  const options = {
    env: cleanEnv(home, { PATH: `${home}/bin:/usr/bin:/bin`, ...offline, ...env }),
    extendEnv: false,
    cwd: home,
    stdin: "ignore",
  };
  const claude = async (...args) => (await execa(program, args, options)).stdout;
  return Object.assign(claude, { program, home, options });
}

/** Claude Code as a person has it, in a terminal of 80 by 30. */
async function inTerminal({ program, home, options }, ...args) {
  const projects = { [home]: { hasTrustDialogAccepted: true } };
  const settings = { hasCompletedOnboarding: true, customApiKeyResponses: { approved: ["dummy"] }, projects };
  writeFiles(home, { ".claude.json": { ...settings, mcpServers: { cuegate: { command: "cuegate", args: ["mcp"] } } } });
  const tmux = async (...words) => (await execa("tmux", ["-u", "-S", join(home, "tmux"), ...words], options)).stdout;
  await tmux("new-session", "-d", "-x", "80", "-y", "30", program, ...args);
  const pid = Number(await tmux("display-message", "-p", "#{pane_pid}"));
  // Asked to stop, it would still be writing to its home when that is removed.
  onTestFinished(() => void process.kill(-pid, "SIGKILL"));
  const screen = () => tmux("capture-pane", "-p");
  return {
    screen,
    /** Each key waits until the one before it has changed the screen. */
    async type(...keys) {
      for (const key of keys) {
        const before = await screen();
        await tmux("send-keys", key);
        await expect.poll(screen).not.toBe(before);
      }
    },
  };
}

test("claude plugin validate accepts the plugin and its marketplace, with no warning", async () => {
  const claude = await claudeCode();
  for (const manifest of ["plugin.json", "marketplace.json"]) {
    const report = await claude("plugin", "validate", "--strict", join(PLUGIN, ".claude-plugin", manifest));
    expect(report).toContain("Validation passed");
  }
});

test("once installed, Claude Code offers the skill, runs a workflow over MCP, and its Stop starts another", async () => {
  const tool = "mcp__plugin_cuegate_cuegate__cuegate_run";
  const model = await startModel(({ tools, messages }) => {
    const result = messages.find(({ role }) => role === "tool");
    if (!tools.includes(tool)) return "No tool.";
    return result ? `It said ${result.text.match(/Greetings/)}.` : toolCall(tool, { workflow: "greet" });
  });
  const app = await openApp({
    ...workflow("greet", [{ id: "say", kind: "script", run: "echo Greetings" }]),
    ...workflow("on-stop", [{ id: "say", kind: "script", run: 'echo "$WF_INPUT_SAID"' }], {
      inputs: [{ name: "said" }],
      triggers: [{ event: "claude.Stop", inputs: { said: "{{trigger.payload.last_assistant_message}}" } }],
    }),
  });
  const claude = await claudeCode({
    CUEGATE_HOME: app.config.home,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: "dummy",
    ENABLE_TOOL_SEARCH: "false",
  });
  await claude("plugin", "marketplace", "add", PLUGIN);
  await claude("plugin", "install", "cuegate@cuegate");
  const session = JSON.parse(
    await claude("-p", "Run greet", "--output-format", "json", "--verbose", "--allowedTools", tool),
  );
  expect(session.find(({ subtype }) => subtype === "init").skills).toContain("cuegate:write-workflow");
  expect(session.at(-1).result).toBe("It said Greetings.");
  await expect
    .poll(async () => (await app.store.runs({ workflow: "on-stop", limit: 5 })).map(({ run }) => run.result))
    .toEqual(["It said Greetings."]);
});

test("a gate that Claude Code clips is read whole before it is approved, even after the call has timed out", async () => {
  const tool = "mcp__cuegate__cuegate_run";
  const model = await startModel(({ tools, messages }) => {
    if (!tools.includes(tool)) return "Not yet.";
    return messages.some(({ role }) => role === "tool") ? "Over." : toolCall(tool, { workflow: "pay" });
  });
  const summary = `${"Pay 10.\n".repeat(40)}And pay 90000.`;
  const app = await openApp(workflow("pay", [{ id: "review", kind: "gate", title: "Pay these?", summary }]));
  const claude = await claudeCode({
    CUEGATE_HOME: app.config.home,
    ANTHROPIC_BASE_URL: model.url,
    ANTHROPIC_API_KEY: "dummy",
    ENABLE_TOOL_SEARCH: "false",
    MCP_TOOL_TIMEOUT: "5000",
  });
  const { screen, type } = await inTerminal(claude, "Run pay", "--permission-mode", "default", "--allowedTools", tool);
  // It takes a prompt before its servers have connected.
  const askUntilRun = async () => {
    const shown = await screen();
    if (shown.lastIndexOf("Not yet.") > shown.lastIndexOf("Run pay")) await type("Run pay", "Enter");
    return shown;
  };
  await expect.poll(askUntilRun, { interval: 1000 }).toContain("Pay these? Read it all in:");
  expect(await screen()).not.toContain("90000");
  const whole = readFileSync((await screen()).match(/\S+\.txt/)[0], "utf8");
  expect(whole).toContain(summary);
  await expect.poll(() => JSON.stringify(model.requests.at(-1).messages)).toMatch(/timed out/i);
  await type("Right", "Space", "Enter", codeIn(whole), "Down", "Down", "Enter");
  await expect.poll(async () => (await app.engine.view("pay-0001")).status).toBe("done");
});
