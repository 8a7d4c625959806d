// What the tests of the shipped code-change workflow share, whichever agent runs it.
import { stringify } from "yaml";
import { toolCall } from "../support/model.js";

export const INSTRUCTION = "Greetings are in lower case.";
/** Its test wants each `NAME.js` to have a `NAME.test.js`, and its setup to have run. */
export const PROJECT = {
  "AGENTS.md": `${INSTRUCTION}\n`,
  "CLAUDE.md": `${INSTRUCTION}\n`,
  ".gitignore": "installed\n",
  "check.sh": `set -e; test -e installed; git log --format=%s
for name in greet wave; do
  if [ -e $name.js ] && [ ! -e $name.test.js ]; then echo "UNTESTED $name"; exit 1; fi
done\n`,
};
export const COMMANDS = { setup: "touch installed", test: "sh check.sh" };
export const sourceOf = (name) => `export const ${name} = () => "hello";\n`;

/**
 * A model that plays all three roles for the task `Add greet` or `Add wave`. Its coder leaves the test out until the
 * test run complains, and writes a file for a revision such as `Also notes.md`. `write` makes the agent's tool call.
 */
export function playRoles(write) {
  return ({ messages, tools }) => {
    const submit = tools.find((name) => name?.endsWith("submit_result"));
    const all = messages.map(({ text }) => text).join("\n");
    // Agents add messages of their own, so ours is found by its headings.
    const isOurs = ({ role, text }) => role === "user" && /## (Prepare|Task|Report)/.test(text);
    const asked = messages.findLastIndex(isOurs);
    const prompt = messages[asked]?.text ?? "";
    const hasCalled = messages.slice(asked).some(({ role }) => role === "tool");
    const [, name] = /this change: Add (\w+)/.exec(all) ?? [];
    if (tools.length === 0 || prompt.includes("## Prepare")) return "Ready.";
    if (prompt.includes("YAML frontmatter")) return `---\n${stringify(reportFor(all, name))}---`;
    if (prompt.includes("## Report")) return hasCalled ? "Submitted." : toolCall(submit, reportFor(all, name));
    if (all.includes("You are a software planner")) return `1. Write ${name}.js.`;
    if (all.includes("You are a code reviewer")) return "I have read the patch.";
    if (hasCalled) return "I wrote the file.";
    const feedback = prompt.split("## Requested changes").at(-1);
    const [, revision] = /Also (\w+\.md)/.exec(feedback) ?? [];
    if (revision) return write(revision, "Words.\n", name);
    if (feedback.includes(`UNTESTED ${name}`)) return write(`${name}.test.js`, `import "./${name}.js";\n`, name);
    return write(`${name}.js`, sourceOf(name), name);
  };
}

function reportFor(conversation, name) {
  if (conversation.includes("You are a code reviewer")) return { approved: true, comments: "Good." };
  if (conversation.includes("You are a software planner")) return { summary: "One file.", files: [`${name}.js`] };
  return { subject: `Add ${name}`, summary: `People can now ${name}.` };
}
