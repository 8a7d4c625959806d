import { linkSync, readFileSync, realpathSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { readTools } from "../../adapters/agents/model/file-tools.js";
import { makeHome } from "../support/home.js";
import { startModel, toolCall } from "../support/model.js";
import { runSteps } from "./harness.js";

const SECRET = "zq7-4471abcd-9982wxyz-5510klmn";

/** Has the model make these calls in a workspace with these files. */
async function call(files, ...calls) {
  const model = await startModel(({ toolResults: { length } }) =>
    calls[length] ? toolCall(...calls[length]) : "Done.",
  );
  const placed = Object.entries(files).map(([name, text]) => [`workspaces/w/${name}`, text]);
  const { run } = await runSteps(
    { prompt: "Go.", tools: ["write", "bash"] },
    {
      config: { agents: { default: model.agent }, passEnv: ["ERP_KEY"] },
      files: { ".env": `ERP_KEY=${SECRET}`, ...Object.fromEntries(placed) },
    },
  );
  return {
    results: model.requests.at(-1).toolResults,
    read: (name) => readFileSync(join(run.workspace, name), "utf8"),
  };
}

test("a search says when there are more matches than it shows, however long they are", async () => {
  const name = "n".repeat(150);
  const { results } = await call(
    { all: "one\n".repeat(100), more: "two\n".repeat(101), [name]: `${"three ".repeat(50)}\n`.repeat(101) },
    ...["one", "two", "three"].map((text) => ["search_files", { text }]),
  );
  expect(results.map((result) => result.includes("more than 100 matches"))).toEqual([false, true, true]);
});

test("a search says when there are more files than it reads", async () => {
  const workspace = realpathSync(makeHome({ 0: "" }));
  for (let name = 1; name <= 20_000; name++) linkSync(join(workspace, "0"), join(workspace, String(name)));
  const briefing = { workspace, readable: [], signal: new AbortController().signal, warn() {} };
  const search = readTools(briefing, () => false, []).find(({ name }) => name === "search_files");
  expect(await search.run({ text: "a" })).toContain("Only the first 20000 files were searched");
});

test("an edit of several lines works on a file with CRLF, and keeps each line's ending", async () => {
  const { read } = await call(
    { crlf: "\ufeffa\r\nb\r\nc\r\n", single: "a\r\nb", mixed: "a\r\nb\nc\nd\r\n" },
    ["edit_file", { path: "crlf", old: "b\nc", new: "x\ny\r\nz" }],
    ["edit_file", { path: "single", old: "b", new: "b\nc" }],
    ["edit_file", { path: "mixed", old: "b\nc", new: "x\ny" }],
  );
  expect(["crlf", "single", "mixed"].map(read)).toEqual([
    "\ufeffa\r\nx\r\ny\r\nz\r\n",
    "a\r\nb\r\nc",
    "a\r\nx\ny\nd\r\n",
  ]);
});

test("a file that is read and written back keeps its secret", async () => {
  const text = `port: 1\nkey: ${SECRET}\n`;
  const { results, read } = await call(
    { written: text, edited: text, reworded: text, plain: "a" },
    ["read_file", { path: "written" }],
    ["write_file", { path: "written", content: "port: 2\nkey: [redacted]\n" }],
    ["edit_file", { path: "edited", old: "port: 1\nkey: [redacted]", new: "key: [redacted]\nport: 2" }],
    ["write_file", { path: "reworded", content: "token: [redacted]\n" }],
    ["write_file", { path: "plain", content: "Names are [redacted]." }],
  );
  expect(["written", "edited", "reworded", "plain"].map(read)).toEqual([
    `port: 2\nkey: ${SECRET}\n`,
    `key: ${SECRET}\nport: 2\n`,
    text,
    "Names are [redacted].",
  ]);
  expect([results[0], results[3]]).toEqual(["port: 1\nkey: [redacted]\n", expect.stringContaining("would be lost")]);
});

test("a page, a match and a command's output that are cut hold no piece of a secret", async () => {
  const { results } = await call(
    { long: `${"a".repeat(29_985)}${SECRET} b`, line: `${SECRET}${"a".repeat(105)}find${"a".repeat(101)}${SECRET}` },
    ["read_file", { path: "long" }],
    ["read_file", { path: "long", offset: 29_990 }],
    ["search_files", { text: "find" }],
    ["bash", { command: `printf '%014985d%s%020000d' 0 "$ERP_KEY" 0` }],
    ["read_file", { path: `../${SECRET}` }],
  );
  expect(results.map((result) => /4471|klmn/.test(result))).toEqual([false, false, false, false, false]);
});

test("a command does not write a blank over a secret, and can still mean the word", async () => {
  const { results, read } = await call(
    { settings: `port: 1\nkey: ${SECRET}\n` },
    ["bash", { command: "cat > settings <<END\nport: 2\nkey: [redacted]\nEND" }],
    ["bash", { command: "echo \\[redacted\\] > word" }],
  );
  expect(results[0]).toContain("the command was not run");
  expect([read("settings"), read("word")]).toEqual([`port: 1\nkey: ${SECRET}\n`, "[redacted]\n"]);
});

test("where there is no secret, a command may hold the word for a blank", async () => {
  const model = await startModel(({ toolResults }) =>
    toolResults.length > 0 ? "Done." : toolCall("bash", { command: "echo '[redacted]'" }),
  );
  await runSteps({ prompt: "Go.", tools: ["bash"] }, { config: { agents: { default: model.agent } } });
  expect(model.requests.at(-1).toolResults[0].trim()).toBe("[redacted]");
});
