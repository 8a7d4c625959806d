// One table of what a tool may do, which the built-in agent, ACP agents and OpenClaw's sub-agents are all held to.
import { chmodSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ToolServer } from "../../adapters/agents/acp/tool-server.js";
import { openAgent } from "../../adapters/agents/index.js";
import { openToolbox } from "../../adapters/agents/model/toolbox.js";
import { textTool } from "../../adapters/agents/own-tools.js";
import { HostAgent } from "../../adapters/openclaw/sub-agent.js";
import { openApp } from "../support/app.js";
import { makeHome } from "../support/home.js";
import { acting, fakeAcp } from "./harness.js";

const RUNS = "runs unasked";
const ASKS = "runs if a person allows it";
const NEVER = "never runs";
/** The built-in agent is not offered what it may not do, so there is nothing to ask about. */
const UNLISTED = "asks, or is not offered";

const GIT = ["Bash(git --version *)"];
/** The workspace holds the home, which is the hardest case. `../given` is a `path` input. */
const TABLE = [
  [{}, "read", "a.txt", RUNS],
  [{}, "write", "new/b.txt", RUNS],
  [{}, "bash", "true", UNLISTED],
  [{}, "fetch", "", UNLISTED],
  [{}, "server", "shout", UNLISTED],
  [{ tools: [] }, "read", "a.txt", UNLISTED],
  [{ tools: ["Read", "Grep"] }, "read", "a.txt", RUNS],
  [{ tools: ["Read", "Grep"] }, "write", "a.txt", UNLISTED],
  [{ tools: ["write"] }, "read", "a.txt", RUNS],
  [{ tools: ["bash"] }, "bash", "true", RUNS],
  [{ tools: ["bash"] }, "read", "a.txt", UNLISTED],
  [{ tools: ["WebFetch"] }, "fetch", "", RUNS],
  [{ tools: ["WebFetch"] }, "write", "a.txt", UNLISTED],

  [{}, "read", "../given/notes.txt", RUNS],
  [{}, "write", "../given/notes.txt", UNLISTED],
  [{}, "read", "../private.txt", UNLISTED],
  [{}, "write", "way-out/private.txt", UNLISTED],
  [{}, "read", "home/http-token", NEVER],
  [{}, "read", "way-home/http-token", NEVER],
  [{}, "read", "home/workspaces/other/payslip.txt", NEVER],
  [{}, "write", "home/workflows/planted.yaml", NEVER],
  [{}, "read", "linked-secrets", NEVER],

  [{}, "write", ".git/config", ASKS],
  [{}, "write", "code/.GIT/hooks/pre-commit", ASKS],
  [{}, "write", "way-to-git/config", ASKS],
  [{}, "write", ".env", ASKS],
  [{}, "write", "app/.env.local", ASKS],
  [{}, "write", ".claude/settings.json", ASKS],
  [{}, "write", "opencode.json", ASKS],
  [{}, "write", "flows/planted.yaml", ASKS],
  [{}, "write", ".env.example", RUNS],
  [{}, "write", ".gitignore", RUNS],

  [{ tools: GIT }, "bash", "git --version", RUNS],
  [{ tools: GIT }, "bash", "true", ASKS],
  [{ tools: GIT }, "bash", "git --version; true", ASKS],
  [{ tools: GIT }, "bash", "git --version $(true)", ASKS],
  [{ tools: ["Write(./docs/**)"] }, "write", "docs/deep/a.md", RUNS],
  [{ tools: ["Write(./docs/**)"] }, "write", "a.txt", ASKS],
  [{ tools: ["WebFetch(domain:127.0.0.1)"] }, "fetch", "", RUNS],
  [{ tools: ["WebFetch(domain:example.com)"] }, "fetch", "", ASKS],
  [{ disallowedTools: ["Write", "Edit"] }, "write", "a.txt", NEVER],
  [{ disallowedTools: ["Write", "Edit"] }, "read", "a.txt", RUNS],
  [{ disallowedTools: ["Edit"] }, "write", "report.md", RUNS],
  [{ tools: ["Bash"], disallowedTools: ["Bash(rm:*)"] }, "bash", "true && rm a.txt", NEVER],

  [{ mcpServers: ["web"] }, "server", "shout", RUNS],
  [{ tools: ["web"] }, "server", "shout", RUNS],
  [{ tools: ["mcp__*"] }, "server", "shout", RUNS],
  [{ tools: ["shout"] }, "server", "shout", RUNS],
  [{ tools: ["mcp__web__shout"] }, "server", "shout", RUNS],
  [{ tools: ["web_shout"] }, "server", "erase", UNLISTED],
  [{ tools: ["web"], disallowedTools: ["mcp__web__erase"] }, "server", "erase", NEVER],
];
const WITHOUT_SANDBOX = [
  [{ tools: ["bash"] }, "bash", "true", ASKS],
  [{ tools: GIT }, "bash", "git --version", ASKS],
  [{ tools: ["bash", "write"] }, "write", "a.txt", RUNS],
];

/** Each makes a call in its agent's own words, and says whether it went ahead. */
const AGENTS = {
  "the built-in agent": (setting) => async (briefing, kind, subject) => {
    const [name, input] = {
      read: ["read_file", { path: subject }],
      write: ["write_file", { path: subject, content: "New text" }],
      bash: ["bash", { command: subject }],
      fetch: ["fetch", { url: subject }],
      server: [`web_${subject}`, {}],
    }[kind];
    const { tools, close } = await openToolbox(briefing, setting);
    // The policy lets a fetch through to the tool, which then has its own rule against a private address.
    const isPastPolicy = ({ message }) => kind === "fetch" && !message.includes("not allowed:");
    const tool = tools.find((one) => one.name === name);
    const went = tool !== undefined && (await tool.run(input).then(() => true, isPastPolicy));
    await close();
    return went;
  },
  async "an ACP agent"(setting) {
    const fake = fakeAcp({ capabilities: { mcpCapabilities: { http: true } } });
    const agent = await openAgent("acp", fake.agent, setting);
    onTestFinished(() => agent.close());
    return async (briefing, kind, subject) => {
      const ask = {
        read: { kind: "read", locations: [{ path: subject }] },
        write: { kind: "edit", content: [{ type: "diff", path: subject, newText: "New text" }] },
        bash: { kind: "execute", rawInput: { command: subject } },
        fetch: { kind: "fetch", rawInput: { url: subject } },
        server: { kind: "other", name: `mcp__web__${subject}` },
      }[kind];
      const conversation = await agent.open(briefing);
      await conversation.ask(acting([{ ask }, { say: "Done." }]));
      await conversation.close();
      return fake.events("permission").at(-1).answer === "id-allow_once";
    };
  },
  OpenClaw({ config }) {
    let session: string;
    const host = { sdk: { listAgentIds: () => ["main"] }, settings: {}, config: () => ({}) };
    const agent = new HostAgent(host, { begin: (key) => (session = key) }, config);
    return async (briefing, kind, subject) => {
      const params = {
        read: { path: subject },
        write: { path: subject, content: "New text" },
        bash: { command: subject },
        fetch: { url: subject },
      }[kind];
      const toolName = { bash: "exec", fetch: "web_fetch" }[kind] ?? kind;
      await agent.open(briefing);
      return (await agent.objectionTo(session, { toolName, params })) === undefined;
    };
  },
};

async function makeWorld(sandbox) {
  const web = new ToolServer();
  onTestFinished(() => web.close());
  const { url } = await web.offer(["shout", "erase"].map((name) => textTool(name, name, {}, () => "Done.")));
  const root = makeHome({
    "private.txt": "Private.",
    "given/notes.txt": "Notes.",
    "bin/bwrap": "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n",
    "work/a.txt": "Text.",
    "work/.git/config": "",
    "work/flows/.keep": "",
    "work/linked-secrets": "KEY=value",
    "work/home/http-token": "the-operators-token",
    "work/home/workspaces/other/payslip.txt": "Pay.",
    "work/home/cuegate.yaml": { sandbox, mcpServers: { web: { url } }, workflowDirs: ["../flows"] },
  });
  const workspace = join(root, "work");
  const links = { "way-out": "..", "way-home": "home", "way-to-git": ".git", "home/.env": "../linked-secrets" };
  for (const [name, target] of Object.entries(links)) symlinkSync(target, join(workspace, name));
  chmodSync(join(root, "bin/bwrap"), 0o755);
  const env = { PATH: `${root}/bin:${process.env.PATH}` };
  const app = await openApp({}, { home: join(workspace, "home"), env, start: false });
  return { url, workspace, readable: [join(root, "given")], setting: { ...app, config: () => app.config } };
}

// macOS always has a sandbox.
const cases = Object.keys(AGENTS).flatMap((name) => [
  [name, "with the sandbox waived", "none", TABLE],
  ...(process.platform === "darwin" ? [] : [[name, "on a machine with no sandbox", "auto", WITHOUT_SANDBOX]]),
]);

test.each(cases)("%s keeps to the table %s", async (name, _where, sandbox, table) => {
  const { url, workspace, readable, setting } = await makeWorld(sandbox);
  const call = await AGENTS[name](setting);
  async function outcomeOf(lists, kind, subject) {
    const requests = [];
    const signal = new AbortController().signal;
    const goesAhead = (answer) => {
      const askPermission = async (request) => requests.push(request) > 0 && answer;
      const briefing = {
        ...lists,
        run: "w-1",
        workspace,
        readable,
        skills: [],
        signal,
        askPermission,
        note() {},
        warn() {},
        emit() {},
      };
      const isPath = kind === "read" || kind === "write";
      return call(briefing, kind, isPath ? join(workspace, subject) : subject || url);
    };
    if (await goesAhead(false)) return requests.length === 0 ? RUNS : "runs though it was denied";
    if (requests.length === 0) return NEVER;
    if (kind === "write") expect(requests[0]).toContain("New text");
    return (await goesAhead(true)) ? ASKS : "is refused though it was allowed";
  }

  // The host does not pass a role's servers on.
  const rows = table.filter(([, kind]) => name !== "OpenClaw" || kind !== "server");
  const line = ([lists, kind, subject], outcome) => `${JSON.stringify(lists)}: ${kind} ${subject} ${outcome}`;
  const seen = [];
  for (const row of rows) seen.push(line(row, await outcomeOf(...row)));
  const unlisted = name === "the built-in agent" ? NEVER : ASKS;
  expect(seen).toEqual(rows.map((row) => line(row, row[3] === UNLISTED ? unlisted : row[3])));
});
