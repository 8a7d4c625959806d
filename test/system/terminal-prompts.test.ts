// The command's prompts need a terminal, which util-linux's `script` lends it.
import { stripVTControlCharacters } from "node:util";
import { execa } from "execa";
import { expect, onTestFinished, test } from "vitest";
import { workflow } from "../support/app.js";
import { builtCommand, cuegate, cuegateJson } from "../support/command.js";
import { cleanEnv, makeHome } from "../support/home.js";

const [ENTER, DOWN, SPACE, CLEAR, CTRL_C] = ["\r", "\x1b[B", " ", "\x15", "\x03"];

function runInTerminal(home, name) {
  const line = `stty cols 100 rows 40; exec "${process.execPath}" "${builtCommand}" run ${name}`;
  const env = cleanEnv(home, { TERM: "xterm", SHELL: "/bin/sh" });
  const child = execa("script", ["-qefc", line, "/dev/null"], { env, extendEnv: false, reject: false });
  onTestFinished(() => void child.kill("SIGKILL"));
  let unread = "";
  child.stdout.on("data", (chunk) => (unread += chunk));
  return {
    ended: child,
    /** Waits for text that has been printed since the last keys, and then presses these. */
    async at(text, ...keys) {
      await expect.poll(() => stripVTControlCharacters(unread)).toContain(text);
      unread = "";
      child.stdin.write(keys.join(""));
    },
  };
}

const claim = workflow(
  "claim",
  [
    {
      id: "details",
      kind: "ask",
      title: "How should this be booked?",
      fields: [
        { name: "category", description: "Category?", enum: ["travel", "meals"], required: true },
        { name: "people", description: "Who came?", type: "list", enum: ["Ann", "Bob", "王芳"] },
        { name: "amount", description: "How much?", type: "int", required: true },
      ],
    },
    { id: "read", kind: "script", run: `echo '{"vendor": "Acme"}'`, outputs: { vendor: "str" } },
    { id: "review", kind: "gate", title: "Pay {{steps.read.vendor}}?", edit: ["read.vendor"] },
    { id: "book", kind: "script", run: 'echo "Booked for $WF_STEP_READ_VENDOR"' },
  ],
  { sequential: true },
);

test("an ask is answered and a gate is edited and approved, at the terminal's prompts", async () => {
  const home = makeHome(claim);
  const { at, ended } = runInTerminal(home, "claim");
  await at("Answer later", DOWN, ENTER);
  await at("Category?", DOWN, ENTER);
  await at("Who came?", SPACE, DOWN, DOWN, SPACE, ENTER);
  await at("How much?", "a lot", ENTER);
  await at("whole number", CLEAR, "42", ENTER);
  await at("Decide later", DOWN, DOWN, DOWN, ENTER);
  await at("vendor", CLEAR, "Zoë & Co", ENTER);
  await at("Decide later", DOWN, ENTER);
  await at("Booked for Zoë & Co");
  expect((await ended).exitCode).toBe(0);
  const { steps } = await cuegateJson(home, ["show", "claim-0001"]);
  expect(steps[0].outputs).toMatchObject({ category: "meals", people: ["Ann", "王芳"], amount: 42 });
});

test("leaving off half way answers nothing, and the run waits", async () => {
  const home = makeHome(claim);
  const { at, ended } = runInTerminal(home, "claim");
  await at("Answer later", DOWN, ENTER);
  await at("Category?", ENTER);
  await at("Who came?", CTRL_C);
  await at("cuegate answer claim-0001");
  expect((await ended).exitCode).toBe(3);
});

test("a prompt makes way when the ask is answered elsewhere", async () => {
  const home = makeHome(claim);
  const { at } = runInTerminal(home, "claim");
  await at("Answer later", DOWN, ENTER);
  await at("Category?");
  await cuegate(home, ["answer", "claim-0001", "category=travel", "amount=7"]);
  await at("Pay Acme?");
});
