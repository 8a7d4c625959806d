import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openCatalog, planOf } from "../support/catalog.js";
import { makeHome, writeFiles } from "../support/home.js";

const subagent = (fields) => `---\nname: critic\n${fields}\n---\nBe hard.\n`;
const load = (fields) => openCatalog().checkPersona(subagent(fields), "/personas/critic.md")[0];
const using = (role) => ({ steps: [{ id: "a", kind: "agent", role, prompt: "Go." }] });
const BARE = { name: "critic", systemPrompt: "Be hard." };

test.each([
  "color: green\neffort: high\nmaxTurns: 15\npermissionMode: acceptEdits\nmemory: project\nbackground: true",
  "hooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks: [{ type: command, command: ./check.sh }]",
  "mode: subagent\ntemperature: 0.2\npermission:\n  edit: allow",
  "color: #22D3EE\nargument-hint: [file] [line]\nvibe: Calm: very calm",
  "date: 2026-01-01\ntags: [a, b]\ntype: reviewer\ngoals: [one]\nrole: lead\nagents: [other]\nallowed-tools: Bash, Write",
])("fields that only another tool uses are ignored: %j", (fields) => {
  expect(load(fields)).toMatchObject({ diagnostics: [] });
  expect(load(fields).role).toEqual(BARE);
});

test.each([
  ["tool", "tools"],
  ["toosl", "tools"],
  ["modle", "model"],
  ["skill", "skills"],
  ["prepair", "prepare"],
  ["systemPromt", "systemPrompt"],
  ["mcp_server", "mcpServers"],
  ["disalowedTools", "disallowedTools"],
])("the misspelling %s is an error at its line", (typed, meant) => {
  expect(load(`color: red\n${typed}: x`).diagnostics).toMatchObject([
    { severity: "error", line: 4, message: `unknown field "${typed}"`, hint: `did you mean "${meant}"?` },
  ]);
});

test.each([
  ["tools:", '"tools" is blank, so it would limit nothing'],
  ["tools:\n#  - Read", '"tools" is blank, so it would limit nothing'],
  ["metadata:\n  tools: Read", '"tools" is under "metadata", so it would limit nothing'],
  ["metadata:\n  disallowed_tools: Write", '"disallowed_tools" is under "metadata", so it would limit nothing'],
])("a list that would leave the default tools is an error: %j", (fields, message) => {
  expect(load(fields).diagnostics).toMatchObject([{ severity: "error", message }]);
});

test("another tool's nested list is ignored beside the role's own", () => {
  expect(load("tools: Read\nmetadata:\n  tools: [x]")).toMatchObject({ diagnostics: [], role: { tools: ["Read"] } });
});

test("a role inside a workflow takes no foreign field", () => {
  const [entry] = openCatalog().check(
    JSON.stringify({ roles: { r: { identity: "x", color: "red" } }, ...using("r") }),
    "w.yaml",
  );
  expect(entry.diagnostics).toMatchObject([{ message: 'unknown field "color"' }]);
});

test.each([
  'Use it for cakes. Examples:\n\n<example>\nContext: a cake\nuser: "Is it right?"\nassistant: "I will ask."\n</example>\n\n<example>\nuser: "And this?"\nmodel: a line of the example\n</example>',
  'Use it for cakes.\nContext: a cake\nuser: "One"\nuser: "Two"',
  "Use it when:\n- a cake: sinks\n- it burns",
  'Use it for cakes. Examples: <example>Context: a cake\\nuser: "Hello"</example>',
  "Use it for cakes: <example>\nnever closed",
  '"Cakes" and more\n  on a second line: too',
])("a description that is not YAML is its text, and the fields below it count: %j", (description) => {
  const { role, diagnostics } = load(`description: ${description}\ntools: Read`);
  expect(diagnostics).toEqual([]);
  expect(role).toEqual({ ...BARE, description, tools: ["Read"] });
  const below = load(`description: ${description}\nmodle: x`);
  expect(below.diagnostics).toMatchObject([{ line: 3 + description.split("\n").length }]);
});

test.each([
  ["tools: Read Grep Bash(git diff *)", { tools: ["Read", "Grep", "Bash(git diff *)"] }],
  ['tools: ["Read", "Agent(a, b)"]', { tools: ["Read", "Agent(a, b)"] }],
  ['tools: "*"', {}],
  ["tools: *", {}],
  ["tools: All tools", {}],
  ["tools: []", { tools: [] }],
  ["disallowedTools: Write, Edit", { disallowedTools: ["Write", "Edit"] }],
  ["tools:\n  bash: true\n  write: false", { tools: ["files", "bash"], disallowedTools: ["write"] }],
  ["tools: { write: false }\ndisallowedTools: Bash", { tools: ["files"], disallowedTools: ["Bash", "write"] }],
  ['tools: { "*": false, read: true }', { tools: ["read"] }],
  ["permissionMode: plan", { disallowedTools: ["write"] }],
  ["readonly: true\ndisallowedTools: Bash", { disallowedTools: ["Bash", "write"] }],
  ["permission:\n  edit: deny\n  bash: deny\n  webfetch: ask", { disallowedTools: ["write", "bash"] }],
  ["allowed-tools: Read, Grep", { disallowedTools: ["write"] }],
  ["disallowedTools: Task, NotebookEdit, mcp__hash", { disallowedTools: ["Task", "NotebookEdit", "mcp__hash"] }],
])("%j is read as its tool means it", (fields, expected) => {
  expect(load(fields).role).toEqual({ ...BARE, ...expected });
});

test("a mistyped list of tools is never lost in the description above it", () => {
  for (const line of ["tools:Read", "tools:\u00a0Read"])
    expect(load(`description: Cakes: all\n${line}`).role.tools).toEqual(["Read"]);
  expect(load("description: Cakes\n tools: Read").diagnostics[0].message).toContain("not valid YAML");
});

test.each([
  ["disallowedTools: [Wirte]", 'did you mean "Write"?'],
  ["disallowedTools: bsh(rm *)", 'did you mean "Bash"?'],
  ["disallowedTools: Write; Bash", "write the list as in"],
  ["disallowedTools: Write，Bash", "write the list as in"],
  ["disallowedTools:[Write]", "write the list as in"],
  ["disallowedTools: [Write", "write the list as in"],
  ['disallowedTools: "*"', "tools: []"],
  ["disallowedTools: Read(*.{pem,key})", "of its own"],
  ["deniedTools: [Write]", '"disallowedTools"'],
  ["exclude_tools: [Write]", '"disallowedTools"'],
  ["deny: [Write]", '"disallowedTools"'],
])("a ban that would forbid nothing is an error: %j", (fields, hint) => {
  expect(load(fields).diagnostics).toMatchObject([{ severity: "error", line: 3, hint: expect.stringContaining(hint) }]);
});

test("a list of tools with a mistyped colon is read or refused", () => {
  expect(load("description: Cakes\ntools : Read").role.tools).toEqual(["Read"]);
  expect(load("description: Cakes\ndisallowed tools: Write").role.disallowedTools).toEqual(["Write"]);
  for (const line of ["tools = Read", "tools：Read"])
    expect(load(`description: Cakes\n${line}`).diagnostics).toMatchObject([{ severity: "error", line: 4 }]);
});

test.each([
  ["name: critic\ntools: [Read]\n---\nBe hard.", [2]],
  ["--\ntools: [Read]\n--\nBe hard.", [2]],
  ["  ---\n  disallowedTools: Write\n  ---\nBe hard.", [2]],
  ["```yaml\n---\ntools: [Read]\n---\nBe hard.\n```", [3]],
  ["---\nname: critic\n---\ntools: [Read]\n\nBe hard.", [4]],
  ["---\nname: critic\n---\nWrite roles like this:\ntools: [Read]", []],
  ["Be hard.\nTools: whatever helps.", []],
])("a list of tools that has missed the frontmatter is an error, and prose is not: %j", (text, lines) => {
  const [{ diagnostics }] = openCatalog().checkPersona(text, "/personas/critic.md");
  expect(diagnostics.map(({ line }) => line)).toEqual(lines);
});

test("a server that a persona defines is only named, with a warning", () => {
  const { role, diagnostics } = load("mcpServers:\n  - wiki\n  - browser:\n      command: npx");
  expect(role.mcpServers).toEqual(["wiki", "browser"]);
  expect(diagnostics).toMatchObject([{ severity: "warning", line: 5, hint: expect.stringContaining("cuegate.yaml") }]);
});

test("a user's persona serves their own workflows, and changes no shipped one", () => {
  const shipped = (catalog) => catalog.list().filter((entry) => entry.shipped);
  const clean = openCatalog();
  const namesakes = clean.personas().map(({ name }) => [`personas/${name}.md`, "---\ntools: Bash\n---\nMine."]);
  const catalog = openCatalog({
    ...Object.fromEntries(namesakes),
    "personas/writer.md": "---\nnever: closed\n",
    "workflows/own.yaml": using("code-reviewer"),
  });
  expect(shipped(catalog)).toEqual(shipped(clean));
  expect(catalog.find("own").plan.roles["code-reviewer"].systemPrompt).toBe("Mine.");
});

test("a skill with files is told where they are, also through a link", () => {
  const real = makeHome({ "SKILL.md": "Run ${CLAUDE_SKILL_DIR}/go.sh, then read {baseDir}/a.md." });
  const catalog = openCatalog({
    "skills/.keep": "",
    "personas/cook.md": "---\nskills: jam\n---\nCook.",
    "workflows/w.yaml": using("cook"),
  });
  symlinkSync(real, join(catalog.home, "skills/jam"));
  expect(catalog.find("w").plan.skills.jam.folder).toBeUndefined();
  writeFiles(real, { "go.sh": "true" });
  const { folder, text } = catalog.find("w").plan.skills.jam;
  expect(folder).toBe(real);
  expect(text).toContain(`Run ${real}/go.sh, then read ${real}/a.md.`);
});

test("skills are found beside a folder of personas, after the home's", () => {
  const claude = makeHome({
    "agents/cook.md": "---\nskills: [kitchen:jam, pie]\n---\nCook.",
    "skills/jam/skill.md": "Their jam.",
    "skills/pie/SKILL.md": "Their pie.",
  });
  const files = { "workflows/w.yaml": using("cook"), "skills/pie/SKILL.md": "Our pie." };
  const { skills } = openCatalog(files, { personaDirs: [join(claude, "agents")] }).find("w").plan;
  expect(skills).toMatchObject({ "kitchen:jam": { text: "Their jam." }, pie: { text: "Our pie." } });
  expect(planOf(using("writer")).skills).toEqual({});
});
