import { PassThrough } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { openTerminal } from "../../adapters/terminal/index.js";
import { gate, held, script } from "../chat/stage.js";
import { openApp, workflow } from "../support/app.js";
import { cuegate } from "../support/command.js";
import { makeHome, writeFiles } from "../support/home.js";

async function open(files, tty = {}) {
  const app = await openApp(files);
  const [input, output] = [new PassThrough(), new PassThrough()].map((stream) => Object.assign(stream, tty));
  let printed = "";
  output.on("data", (chunk) => (printed += chunk));
  const terminal = openTerminal(app, { input, output });
  onTestFinished(() => terminal.close());
  return { app, input, terminal, printed: () => printed };
}

async function pipe(files, ...lines) {
  const { app, input, terminal, printed } = await open(files);
  input.end(lines.map((line) => `${line}\n`).join(""));
  await terminal.closed;
  return { app, printed: printed() };
}

test("a newcomer who types what the welcome says takes the checkup to its end", async () => {
  const home = makeHome({ "cuegate.yaml": { http: false } });
  const { stdout, exitCode } = await cuegate(home, ["start", "--chat"], { input: "/wf run checkup\n/2\n" });
  expect(stdout).toMatch(/Try:\n {2}\/wf run checkup .*\[\/2 Approve\].*checkup-0001 · done/s);
  expect(exitCode).toBe(0);
});

test("text after a button's number is its feedback, and /approve will do for /wf approve", async () => {
  const steps = [script("draft", 'echo "draft $WF_STEP_REVIEW_FEEDBACK"'), gate("review", { reviseTo: "draft" })];
  const { app } = await pipe(workflow("ship", steps), "/ship", "/3 in French", "/approve");
  expect((await app.engine.view("ship-0001")).result).toBe("draft in French");
});

test("a gate for someone else needs the operator's override, which is recorded", async () => {
  const files = workflow("ship", [gate("review", { approvers: ["telegram:1"] })]);
  const override = "/wf approve ship-0001 gate=review override=yes";
  const { app, printed } = await pipe(files, "/ship", "/approve", override);
  expect(printed).toContain(`To override: ${override}`);
  expect((await app.store.gates({ run: "ship-0001" }))[0].decision.override).toBe(true);
});

test("a command leaves a question, so that later text is not its answer", async () => {
  const files = workflow("ask", [script("a", "true")], { inputs: [{ name: "x", required: true }] });
  const { app, printed } = await pipe(files, "/ask", "/9", "hello", "/attach nowhere", "/quit", "/ask x=1");
  expect(printed).toMatch(/No button has the number 9.*That starts nothing.*nowhere is not a file/s);
  expect(await app.store.runs({ limit: 1 })).toEqual([]);
});

test("output cannot move the cursor, and an @ stays fit for copying", async () => {
  const { printed } = await pipe(workflow("odd", [script("a", "printf 'npm i @scope/a\\033[2Jb'")]), "/odd");
  expect(printed).toContain("npm i @scope/a\ufffd[2Jb");
});

test("on a terminal the progress card is redrawn in place, and Ctrl+C leaves", async () => {
  const { app, input, terminal, printed } = await open(workflow("slow", [held("wait")]), {
    isTTY: true,
    columns: 80,
    rows: 24,
  });
  input.write("/slow\r");
  await expect.poll(printed).toContain("▸ wait");
  writeFiles(app.config.home, { released: "" });
  await expect.poll(printed).toContain("released");
  // Up over the card's three rows and the gap below it, then clear.
  expect(printed()).toContain("\x1b[4A\x1b[0J✅");
  input.write("\x03");
  await terminal.closed;
});
