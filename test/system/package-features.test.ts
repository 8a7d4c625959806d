// Each package in dist/vendor is used once from an install, where no node_modules of ours can stand in for it.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { fakeAcp } from "../agents/harness.js";
import { connectMcp } from "../mcp/client.js";
import { groq } from "../providers/chat-providers.js";
import { serve, serveProvider } from "../providers/server.js";
import { anthropic, gemini, openAi } from "../providers/vendor-providers.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { startDiscordServer } from "../support/discord-server.js";
import { makeHome } from "../support/home.js";
import { startPostgres } from "../support/postgres.js";
import { startSlackServer } from "../support/slack-server.js";
import { call, script } from "../support/steps.js";
import { startTelegramServer } from "../support/telegram-server.js";
import { runtimes } from "./package.install.js";
import { inInstall } from "./package-commands.js";

const ASK = [{ id: "ask", kind: "agent", prompt: "Go." }];
const PLATFORMS = { Telegram: startTelegramServer, Discord: startDiscordServer, Slack: startSlackServer };

describe.each(await runtimes())("installed on $name", (runtime) => {
  const { command, run, cuegate } = inInstall(`tarball-${runtime.name}`, runtime);

  /** Runs the steps to their end, and gives the run's result. */
  async function resultOf(steps, { config = {}, env = {}, fields = {}, args = [] } = {}) {
    const home = makeHome({ ...workflow("flow", steps, fields), "cuegate.yaml": config });
    const { exitCode, stdout, all } = await cuegate(home, ["run", "flow", "--json", ...args], { env });
    expect(exitCode, all).toBe(0);
    expect(all).not.toContain("Warning:");
    return JSON.parse(stdout).result;
  }

  test.each([
    ["lease.pdf", "租金五月到期"],
    ["lease.docx", "Rent & fees: 900"],
    ["costs.xlsx", "椅子,2024-03-04"],
    ["plan.pptx", "Ship in May"],
  ])("it reads %s", async (name, text) => {
    const options = {
      fields: { inputs: [{ name: "doc", type: "file" }] },
      args: ["-i", `doc=${resolve("test/documents/fixtures", name)}`],
    };
    expect(await resultOf([call("read", "read_document", { path: "{{input.doc}}" })], options)).toContain(text);
  });

  test("it reads a feed, with its HTML as text", async () => {
    const { url } = await serve((_, response) => response.end(readFileSync("test/capabilities/feeds/rss.xml")));
    const steps = [call("feed", "read_feed", { url })];
    expect(await resultOf(steps, { fields: { result: "{{steps.feed.items}}" } })).toContain("One < two");
  });

  test("it evaluates an expression", async () => {
    expect(await resultOf([call("sum", "evaluate_condition", { expression: "$sum([1, 2]) = 3" })])).toContain("true");
  });

  test.each(["in 1 second", "1秒后"])("it waits until %s", async (until) => {
    expect(await resultOf([{ id: "pause", kind: "wait", until }, script("after", "echo woke")])).toBe("woke");
  });

  test("it reads a cron line", async () => {
    const home = makeHome(workflow("flow", [script("a")], { triggers: [{ cron: "0 25 * * *" }] }));
    expect(await cuegate(home, ["validate"])).toMatchObject({ failed: true, all: expect.stringContaining("hour") });
  });

  test.each([
    ["Anthropic", anthropic],
    ["OpenAI", openAi],
    ["Gemini", gemini],
    ["a compatible server", groq],
  ])("it has a model of %s call a tool", async (_name, provider) => {
    const server = await serveProvider(provider, ({ result }) =>
      result ? { text: `I saw: ${result}` } : { call: "write_file", input: { path: "a.txt", content: "A" } },
    );
    expect(await resultOf(ASK, server.options())).toBe("I saw: Wrote a.txt.");
  });

  test("it asks a model of Ollama", async () => {
    const message = { role: "assistant", content: "Done." };
    const line = JSON.stringify({ model: "qwen3", created_at: "", message, done: true, done_reason: "stop" });
    const { url } = await serve(({ path }, response) =>
      path === "/api/chat"
        ? response.setHeader("content-type", "application/x-ndjson").end(`${line}\n`)
        : { models: [{ name: "qwen3:latest" }], model_info: {} },
    );
    const config = { agents: { default: { model: "ollama/qwen3", baseUrl: url } } };
    expect(await resultOf(ASK, { config })).toBe("Done.");
  });

  test("it asks an ACP agent", async () => {
    const { config } = fakeAcp({ capabilities: { mcpCapabilities: { http: true } } });
    expect(await resultOf(ASK, { config: { ...config, sandbox: "none" } })).toBe("Done.");
  });

  test("it calls an MCP server's tool", async () => {
    const mcpServers = { sums: { command: process.execPath, args: [resolve("test/agents/mcp-server.mjs")] } };
    const step = call("sum", "call_tool", { server: "sums", tool: "add", arguments: { a: 2, b: 3 } });
    expect(await resultOf([step], { config: { mcpServers } })).toBe("5");
  });

  test("it is an MCP server", async () => {
    const home = makeHome(workflow("flow", [script("a", "echo served")]));
    const { client, call } = await connectMcp(command, home, { node: runtime.node });
    onTestFinished(() => client.close());
    expect(await call("run", { workflow: "flow" })).toMatchObject({ result: "served" });
  });

  test.each(Object.keys(PLATFORMS))("it sends a file to %s, where a gate is approved", async (name) => {
    const server = await PLATFORMS[name]();
    onTestFinished(server.close);
    const ann = server.person("Ann");
    const steps = [
      script("draft", "seq 5000 > draft.csv"),
      { id: "review", kind: "gate", title: "Publish it?", summaryFrom: "draft.csv" },
      script("after", "echo '**published**'"),
    ];
    const home = makeHome({ ...workflow("flow", steps), "cuegate.yaml": { http: false, ...server.config([ann]) } });
    const bot = cuegate(home, ["start"]);
    const sees = (isIt) => until(() => server.messages(ann.address).find(isIt), bot.output);
    await server.ready();
    await server.say(ann, ann.address, "/wf run flow");
    const card = await sees(({ buttons }) => buttons.some(({ label }) => label.includes("Approve")));
    await server.press(ann, card, "Approve");
    await sees(({ text }) => text.includes("published"));
    await sees(({ files }) => files[0]?.name === "draft.csv");
    expect(server.violations).toEqual([]);
  });

  test("it serves its console and its API", async () => {
    const token = "a-token-that-is-long-enough-for-it";
    const bot = cuegate(makeHome({ "cuegate.yaml": { http: { port: 0, token } } }), ["start"]);
    const [origin] = await until(() => bot.output().match(/http:\/\/[\w.]+:\d+/), bot.output);
    const [, code] = (await (await fetch(origin)).text()).match(/<script[^>]* src="([^"]+)"/);
    expect((await fetch(new URL(code, origin))).headers.get("content-type")).toContain("javascript");
    const api = (path) => fetch(origin + path, { headers: { authorization: `Bearer ${token}` } });
    expect(await (await api("/api/workflows")).text()).toContain("checkup");
    expect(await (await api("/openapi.json")).json()).toHaveProperty(["paths", "/api/runs"]);
  });

  test("it asks init's questions on a terminal", async () => {
    const init = run(makeHome(), "script", ["-qec", `stty cols 100 rows 40; ${command} init`, "/dev/null"], {
      input: undefined,
    });
    await expect.poll(init.output).toContain("Telegram");
  });

  test("it runs on PostgreSQL, once the packages that it names are added", async () => {
    const postgres = await startPostgres();
    onTestFinished(postgres.stop);
    expect(await resultOf([script("a", "echo stored")], { config: { database: await postgres.create() } })).toBe(
      "stored",
    );
  });

  test("it is a library, whose lazy parts load too", async () => {
    const server = await serveProvider(anthropic, () => ({ text: "Done." }));
    const { config, env } = server.options();
    const feed = await serve((_, response) => response.end(readFileSync("test/capabilities/feeds/rss.xml")));
    const steps = [
      call("sum", "evaluate_condition", { expression: "1 = 1" }),
      call("feed", "read_feed", { url: feed.url }),
      script("write", "touch a.txt"),
      { id: "each", kind: "map", over: "*.txt", do: [script("item", "true")] },
      ...ASK,
    ];
    const home = makeHome({ ...workflow("flow", steps), "cuegate.yaml": config });
    const program = `import { createCuegate } from "cuegate";
      import { telegram } from "cuegate/telegram";
      import { discord } from "cuegate/discord";
      const app = await createCuegate();
      console.log((await app.run("flow")).result, typeof telegram(app), typeof discord);
      await app.close();`;
    const { all } = await run(home, "node", ["--input-type=module", "-e", program], { env });
    expect(all).toMatch(/^Done\. (function|object) function$/);
  });
});
