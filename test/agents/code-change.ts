// What the tests of the shipped code-change workflow share, whichever agent runs it.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { stringify } from "yaml";
import { cleanEnv, makeHome } from "../support/home.js";
import { toolCall } from "../support/model.js";

export const GREETING = 'export const greet = () => "hello";\n';
export const GREETING_TEST = 'import "./greet.js";\n';
export const OBJECTION = "Add a test for greet.";

export async function makeRepository(files = { "README.md": "A tiny project.\n" }) {
  const folder = makeHome(files);
  const git = (...args) => execa("git", args, { cwd: folder, env: cleanEnv(folder), extendEnv: false });
  await git("init");
  await git("add", "--all", "--force");
  await git("-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message", "Begin");
  return { folder, git, read: (name) => readFileSync(join(folder, name), "utf8") };
}

/** A model that plays all three roles. Its reviewer sends the first round back. `write` makes the agent's tool call. */
export function playRoles(write) {
  return ({ messages, tools }) => {
    const submit = tools.find((name) => name?.endsWith("submit_result"));
    const all = messages.map(({ text }) => text).join("\n");
    // Agents add messages of their own, so ours is found by its headings.
    const asked = messages.findLastIndex(({ role, text }) => role === "user" && /## (Prepare|Task|Report)/.test(text));
    const prompt = messages[asked]?.text ?? "";
    const hasCalled = messages.slice(asked).some(({ role }) => role === "tool");
    if (tools.length === 0 || prompt.includes("## Prepare")) return "Ready.";
    if (prompt.includes("YAML frontmatter")) return `---\n${stringify(reportFor(all))}---`;
    if (prompt.includes("## Report")) return hasCalled ? "Submitted." : toolCall(submit, reportFor(all));
    if (all.includes("You are a software planner")) return "1. Add greet.js.";
    if (all.includes("You are a code reviewer")) return "I have read the patch.";
    if (hasCalled) return "I wrote the file.";
    const [, folder] = /is in the folder (\S+) of the workspace/.exec(all);
    return prompt.includes(OBJECTION)
      ? write(`${folder}greet.test.js`, GREETING_TEST)
      : write(`${folder}greet.js`, GREETING);
  };
}

function reportFor(conversation) {
  if (!conversation.includes("You are a code reviewer")) return { summary: "Adds greet.", files: ["greet.js"] };
  const approved = conversation.includes("+++ b/greet.test.js");
  return { approved, comments: approved ? "Good." : OBJECTION };
}
