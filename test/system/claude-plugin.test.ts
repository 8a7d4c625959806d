import { chmodSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { builtCommand } from "../support/command.js";
import { cleanEnv, makeHome } from "../support/home.js";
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
  return async (...args) => (await execa(program, args, options)).stdout;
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
