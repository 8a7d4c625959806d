// How each real agent is pointed at a mock model, and what it calls its tools.
import { once } from "node:events";
import { createServer } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { onTestFinished } from "vitest";
import { toolCall } from "../support/model.js";

export const DUMMY_KEY = "dummy-key-for-the-mock";
export const NO_CLOUD_LOOKUPS = { METADATA_SERVER_DETECTION: "none", AWS_EC2_METADATA_DISABLED: "true" };

/** `configure` gives the entry under `agents`, and the files for the scratch HOME. */
export const SETUPS = {
  "Claude Code": {
    isStoppedForMessages: true,
    write: (path, content) => toolCall("Write", { file_path: path, content }),
    shell: (command) => toolCall("Bash", { command }),
    configure: (modules, url) => ({
      acp: [process.execPath, join(modules, "@agentclientprotocol/claude-agent-acp/dist/index.js")],
      env: {
        ...NO_CLOUD_LOOKUPS,
        ANTHROPIC_BASE_URL: url,
        ANTHROPIC_API_KEY: DUMMY_KEY,
        CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
        CLAUDE_CODE_MAX_RETRIES: "0",
        DISABLE_AUTOUPDATER: "1",
      },
    }),
  },
  Codex: {
    isStoppedForMessages: true,
    write: (path, content) => {
      const lines = content.trimEnd().replace(/^/gm, "+");
      const cmd = `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${path}\n${lines}\n*** End Patch\nEND`;
      return toolCall("exec_command", { cmd });
    },
    shell: (cmd) =>
      toolCall("exec_command", { cmd, sandbox_permissions: "require_escalated", justification: "It writes" }),
    configure: async (modules, url) => ({
      acp: [process.execPath, join(modules, "@agentclientprotocol/codex-acp/dist/index.js")],
      env: { ...NO_CLOUD_LOOKUPS, MOCK_KEY: DUMMY_KEY, NO_BROWSER: "1" },
      files: {
        ".codex/config.toml": [
          'model = "mock-model"',
          'model_provider = "mock"',
          "check_for_update_on_startup = false",
          'web_search = "disabled"',
          "analytics = { enabled = false }",
          "features = { plugins = false, apps = false }",
          "[model_providers.mock]",
          'name = "mock"',
          `base_url = "${await withoutNamespaces(url)}/v1"`,
          'wire_api = "responses"',
          'env_key = "MOCK_KEY"',
          "request_max_retries = 0",
          "stream_max_retries = 0",
        ].join("\n"),
      },
    }),
  },
  "Gemini CLI": {
    write: (path, content) => toolCall("write_file", { file_path: path, content }),
    shell: (command) => toolCall("run_shell_command", { command }),
    configure: (modules, url) => ({
      acp: [process.execPath, join(modules, "@google/gemini-cli/bundle/gemini.js"), "--acp", "-m", "gemini-2.5-flash"],
      env: {
        ...NO_CLOUD_LOOKUPS,
        GEMINI_API_KEY: DUMMY_KEY,
        GOOGLE_GEMINI_BASE_URL: url,
        GEMINI_CLI_TRUST_WORKSPACE: "true",
        GEMINI_CLI_NO_RELAUNCH: "true",
      },
      files: {
        ".gemini/settings.json": {
          security: { auth: { selectedType: "gemini-api-key" } },
          privacy: { usageStatisticsEnabled: false },
          general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        },
      },
    }),
  },
  opencode: {
    isStoppedForMessages: true,
    write: (path, content) => toolCall("write", { filePath: path, content }),
    shell: (command) => toolCall("bash", { command, description: "Runs a command" }),
    configure: (modules, url) => ({
      acp: [join(modules, `opencode-linux-${process.arch}/bin/opencode`), "acp"],
      env: {
        ...NO_CLOUD_LOOKUPS,
        npm_config_offline: "true",
        OPENCODE_PURE: "1",
        OPENCODE_DISABLE_MODELS_FETCH: "1",
        OPENCODE_DISABLE_AUTOUPDATE: "1",
        OPENCODE_DISABLE_LSP_DOWNLOAD: "1",
        OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
        OPENCODE_CONFIG_CONTENT: JSON.stringify({
          model: "mock/m",
          small_model: "mock/m",
          enabled_providers: ["mock"],
          share: "disabled",
          provider: {
            mock: {
              npm: "@ai-sdk/openai-compatible",
              options: { baseURL: `${url}/v1`, apiKey: DUMMY_KEY },
              models: { m: { tool_call: true, limit: { context: 128_000, output: 4096 } } },
            },
          },
        }),
      },
    }),
  },
};

/** Codex groups MCP tools in namespaces, which aimock does not know. This relay spells them `NAMESPACE--TOOL`. */
async function withoutNamespaces(url) {
  const flat = (tool) =>
    tool.type === "namespace" ? tool.tools.map((one) => ({ ...one, name: `${tool.name}--${one.name}` })) : [tool];
  const relay = async (request, response) => {
    const body = await json(request);
    const gone = new AbortController();
    response.once("close", () => gone.abort());
    const answer = await fetch(url + request.url, {
      signal: gone.signal,
      method: "POST",
      headers: { "content-type": "application/json" },
      body: JSON.stringify({ ...body, tools: body.tools?.flatMap(flat) }),
    });
    const text = (await answer.text()).replace(/"name":"(\w+)--(\w+)"/g, '"namespace":"$1","name":"$2"');
    response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") }).end(text);
  };
  const server = createServer((request, response) => relay(request, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}
