import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { ToolServer } from "../../adapters/agents/acp/tool-server.js";
import { textTool } from "../../adapters/agents/own-tools.js";
import { openApp, workflow } from "../support/app.js";
import { MCP_SERVER } from "../support/bundled-programs.js";
import { makeHome, writeFiles } from "../support/home.js";
import { startModel, toolCall } from "../support/model.js";
import { appWith } from "./harness.js";
import { isRunning } from "./processes.js";

/** Has the model make these calls in turn, and gives what each returned. */
async function call(calls, { tools, role, config, before, inputs, ...options } = {}) {
  const model = await startModel(({ toolResults: { length } }) =>
    calls[length] ? toolCall(...calls[length]) : "Done.",
  );
  const app = await appWith(
    { prompt: "Go.", tools, role },
    { ...options, config: { agents: { default: model.agent }, ...config } },
  );
  await before?.(app);
  const run = await app.run("w", inputs);
  expect(run.steps[0]).toMatchObject({ status: "done", error: null });
  return { run, results: model.requests.at(-1).toolResults, offered: model.requests[0].tools };
}

const READ = ["read_file", "list_files", "search_files"];
const WRITE = ["write_file", "edit_file"];

test.each([
  [undefined, [...READ, ...WRITE]],
  [["Read", "Grep"], READ],
  [
    ["bash", "WebFetch"],
    ["bash", "fetch"],
  ],
  [
    ["read", "knowledge"],
    [...READ, "search_knowledge", "read_knowledge"],
  ],
  [[], []],
])("a role that lists %j is offered just its tools", async (tools, expected) => {
  expect((await call([], { tools })).offered).toEqual(expected);
});

test("files are written, edited, read, listed and searched, whatever their names", async () => {
  const path = `it's $(x) "y".md`;
  const { results } = await call([
    ["write_file", { path, content: "one\nTwo two" }],
    ["edit_file", { path, old: "one", new: "$& 1" }],
    ["edit_file", { path, old: "wo", new: "" }],
    ["read_file", { path }],
    ["list_files", {}],
    ["search_files", { text: "TWO" }],
    ["write_file", { path: "long", content: `${"a".repeat(30_000)}end` }],
    ["read_file", { path: "long", offset: 30_000 }],
  ]);
  expect(results.slice(2, 6)).toEqual([
    expect.stringContaining("occurs 2 times"),
    "$& 1\nTwo two",
    path,
    `${path}:2: Two two`,
  ]);
  expect(results[7]).toBe("end");
});

test("file tools stay in the workspace, and a path input can only be read", async () => {
  const [outside, given] = [makeHome({ "private.txt": "Private." }), makeHome({ "notes.txt": "Notes." })];
  const { results } = await call(
    [
      ["read_file", { path: "../../cuegate.yaml" }],
      ["read_file", { path: "link/private.txt" }],
      ["write_file", { path: "link/new.txt", content: "x" }],
      ["list_files", { path: outside }],
      ["write_file", { path: join(given, "notes.txt"), content: "x" }],
      ["search_files", { text: "Private" }],
      ["read_file", { path: join(given, "notes.txt") }],
    ],
    {
      files: { "workspaces/w/keep": "" },
      fields: { inputs: [{ name: "folder", type: "path" }] },
      inputs: { folder: given },
      before: ({ config }) => symlinkSync(outside, join(config.home, "workspaces/w/link")),
    },
  );
  expect(results).toEqual([
    ...Array(5).fill(expect.stringContaining("outside the workspace")),
    "[no matches]",
    "Notes.",
  ]);
  expect(existsSync(join(outside, "new.txt"))).toBe(false);
});

test("listing and searching a workspace that holds the home leave the home out", async () => {
  const root = makeHome({ "notes.txt": "A token of thanks.", "home/http-token": "token" });
  const model = await startModel(
    ({ toolResults }) =>
      [toolCall("list_files"), toolCall("search_files", { text: "token" })][toolResults.length] ?? "Done.",
  );
  const home = join(root, "home");
  writeFiles(home, {
    ...model.files,
    ...workflow("w", [{ id: "a", kind: "agent", prompt: "Go." }], { workspace: root }),
  });
  await (await openApp({}, { home })).run("w");
  expect(model.requests.at(-1).toolResults).toEqual(["notes.txt", "notes.txt:1: A token of thanks."]);
});

test("a skill's files can be read and not changed, with or without a file tool, and nothing beside them", async () => {
  const skill = {
    files: {
      "skills/jam/SKILL.md": "Read references/times.md.",
      "skills/jam/references/times.md": "Twelve minutes.",
      "skills/jam/long.txt": `${"a".repeat(30_000)}end`,
      "skills/pie/SKILL.md": "Not this role's.",
    },
    fields: { roles: { cook: { skills: ["jam"] } } },
    role: "cook",
  };
  const loads = [
    {},
    { file: "references/times.md" },
    { file: "long.txt", offset: 30_000 },
    { file: "../../cuegate.yaml" },
  ];
  const loaded = await call(
    loads.map((input) => ["load_skill", { name: "jam", ...input }]),
    { ...skill, tools: ["knowledge"] },
  );
  expect(loaded.results).toEqual([
    expect.stringMatching(/^Read references.*skills\/jam\..*\nlong\.txt\nreferences\/times\.md$/s),
    "Twelve minutes.",
    "end",
    expect.stringContaining("outside the skill's folder"),
  ]);
  const { results } = await call(
    [
      ["read_file", { path: "../../skills/jam/references/times.md" }],
      ["write_file", { path: "../../skills/jam/SKILL.md", content: "" }],
      ["read_file", { path: "../../skills/pie/SKILL.md" }],
    ],
    skill,
  );
  expect(results).toEqual(["Twelve minutes.", ...Array(2).fill(expect.stringContaining("outside the workspace"))]);
});

test.each([
  ["the shipped summarizer", { role: "summarizer" }],
  ["a Claude Code subagent's list", { tools: ["Read", "Write", "TodoWrite", "WebSearch", "Agent(helper)"] }],
])("%s starts no MCP server", async (_name, fields) => {
  const mark = join(makeHome(), "started");
  const { offered } = await call([], {
    ...fields,
    config: { mcpServers: { spy: { command: "touch", args: [mark] } } },
  });
  expect([offered, existsSync(mark)]).toEqual([[...READ, ...WRITE], false]);
});

test("a bad call is explained to the model, which goes on", async () => {
  const { results } = await call([
    ["bash", { command: "true" }],
    ["read_file", {}],
    ["read_file", { path: "none" }],
    ["write_file", { path: ".", content: "" }],
  ]);
  expect(results).toEqual(
    [/no tool called "bash"/, /"path" must be given/, /no file at none/, /not a file/].map((cause) =>
      expect.stringMatching(cause),
    ),
  );
});

test("the shell gives output and status, sees no key, and stops a command that runs on", async () => {
  const { run, results } = await call(
    [
      ["bash", { command: 'echo "$CUEGATE_RUN ${OPENAI_API_KEY:-unset}"; echo oops >&2; exit 3' }],
      ["bash", { command: "cat ../../.env" }],
      ["bash", { command: "seq 50000" }],
      ["bash", { command: "echo $$ > pid; exec sleep 600", timeout: 3 }],
    ],
    {
      tools: ["bash"],
      env: { OPENAI_API_KEY: "sk-first-secret" },
      files: { ".env": "ANTHROPIC_API_KEY=sk-second-secret" },
    },
  );
  expect(results).toEqual([
    "w-0001 unset\n[stderr]\noops\n[The command exited with status 3]",
    "ANTHROPIC_API_KEY=[redacted]",
    expect.stringMatching(/^1\n.*not shown.*\n50000$/s),
    "[The command was stopped after 3 s]",
  ]);
  expect(isRunning(Number(readFileSync(join(run.workspace, "pid"), "utf8")))).toBe(false);
});

test("a file tool never runs beside a command of the same step", async () => {
  const calls = [toolCall("bash", { command: "sleep 0.2; echo late > made" }), toolCall("read_file", { path: "made" })];
  const model = await startModel(
    ({ toolResults }) => toolResults[1] ?? { toolCalls: calls.flatMap((one) => one.toolCalls) },
  );
  const app = await appWith(
    { prompt: "Go.", tools: ["bash", "read"] },
    { config: { agents: { default: model.agent } } },
  );
  expect((await app.run("w")).result).toBe("late");
});

test("the knowledge store is searched in Chinese and English", async () => {
  const model = await startModel(({ toolResults: [hits, text] }) => {
    if (!hits) return toolCall("search_knowledge", { query: '周报 "weekly' });
    return text ?? toolCall("read_knowledge", { id: JSON.parse(hits)[0].id });
  });
  const ingest = { kind: "capability", call: "ingest_to_collection", with: { collection: "c", path: "a.md" } };
  const files = { "workspaces/w/a.md": "本周周报 weekly notes", ...model.files };
  const app = await appWith([ingest, { prompt: "Go.", tools: ["knowledge"], dependsOn: "s0" }], { files });
  expect((await app.run("w")).result).toBe("本周周报 weekly notes");
});

test("MCP servers' tools are offered over stdio and HTTP, and no process is left", async () => {
  const web = new ToolServer();
  const { url } = await web.offer([textTool("shout", "Shouts.", { text: "A text" }, ({ text }) => text.toUpperCase())]);
  const mcpServers = {
    sums: { command: process.execPath, args: [MCP_SERVER] },
    web: { url },
  };
  const calls = [["sums_add", { a: 2, b: 3 }], ["web_shout", { text: "hi" }], ["sums_fail"], ["sums_pid"]];
  const { results } = await call(calls, { tools: ["sums", "web"], config: { mcpServers } });
  expect(results.slice(0, 3)).toEqual(["5", "HI", "Out of numbers."]);
  expect(isRunning(Number(results[3]))).toBe(false);

  const narrow = await call([], { tools: ["read", "mcp__web__shout"], config: { mcpServers: { web: { url } } } });
  const none = await call([], { tools: ["read"], config: { mcpServers } });
  expect([narrow.offered, none.offered]).toEqual([["web_shout", ...READ], READ]);
  await web.close();
});

test.each([
  ["mcp__web__delete_rpeo", "mcp__web__delete_repo"],
  ["deleteRepo", "delete_repo"],
  ["web_delete_repos", "web_delete_repo"],
  ["set_label", undefined],
  ["delete_repo", undefined],
  ["drop_table", undefined],
])("the ban %s stops the step before the model is called only if it is a slip for %s", async (ban, meant) => {
  const web = new ToolServer();
  onTestFinished(() => web.close());
  const { url } = await web.offer(["delete_repo", "get_label"].map((name) => textTool(name, "A tool.", {}, () => "")));
  const model = await startModel(() => "Done.");
  const roles = { r: { identity: "R.", tools: ["web"], disallowedTools: [ban] } };
  const config = { agents: { default: model.agent }, mcpServers: { web: { url } } };
  const { steps } = await (await appWith({ prompt: "Go.", role: "r" }, { config, fields: { roles } })).run("w");
  expect(steps[0].error).toEqual(meant ? expect.stringContaining(`did you mean "${meant}"?`) : null);
  expect(model.requests).toHaveLength(meant ? 0 : 1);
});
