import { expect, test } from "vitest";
import { workflow } from "../support/app.js";
import { cuegate, cuegateJson } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { script } from "../support/steps.js";

async function warningsIn(files) {
  const { valid, diagnostics } = await cuegateJson(makeHome(files), ["validate"]);
  expect(valid).toBe(true);
  return diagnostics.map(({ message, hint }) => `${message}: ${hint}`);
}

test("an event that is nearly one of Cuegate's own is pointed out in a trigger, a wait and a hook", async () => {
  const triggers = ["run.faild", "run.failed", "run.*", "deploy.finished", "runs"].map((event) => ({ event }));
  const warnings = await warningsIn({
    ...workflow("w", [{ id: "a", kind: "wait", event: "gate.approved" }], { triggers }),
    "hooks.yaml": "- { event: message.recieved, actions: [{ type: log, message: hi }] }",
  });
  expect(warnings.sort()).toEqual([
    'Cuegate sends no event called "gate.approved": use one of: gate.opened, gate.decided',
    'Cuegate sends no event called "message.recieved": did you mean "message.received"?',
    'Cuegate sends no event called "run.faild": did you mean "run.failed"?',
  ]);
});

test("a misspelt platform is pointed out in a workflow and in the config, and a host's own is not", async () => {
  const notify = ["telgram:-100123", "slakc:C01234567", "matrix:1", "telegram:1"];
  const warnings = await warningsIn({
    ...workflow("w", [script("a", "echo black:1 stack:2")], { notify }),
    "cuegate.yaml": 'admins: ["dicsord:42"]',
  });
  expect(warnings).toEqual([
    'no platform is called "dicsord": did you mean "discord"?',
    'no platform is called "telgram": did you mean "telegram"?',
    'no platform is called "slakc": did you mean "slack"?',
  ]);
});

test.each([
  [{ "cuegate.yaml": 'http: { token: "hunter2" }' }, {}, true],
  [{ ".env": "CUEGATE_TOKEN=hunter2" }, {}, true],
  [{}, { CUEGATE_TOKEN: "hunter2" }, true],
  [{ "cuegate.yaml": "http: false" }, { CUEGATE_TOKEN: "hunter2" }, false],
  [{}, { CUEGATE_TOKEN: "a-long-enough-token" }, false],
])("doctor warns of an HTTP token that can be guessed, and does not show it: %j %j", async (files, env, warns) => {
  const { stdout } = await cuegate(makeHome(files), ["doctor"], { env });
  expect(stdout.includes("short enough to guess")).toBe(warns);
  expect(stdout).not.toContain("hunter2");
});

test("the bot warns of that token as it starts", async () => {
  const home = makeHome({ "cuegate.yaml": "http: { port: 0 }" });
  const bot = cuegate(home, ["start"], { env: { CUEGATE_TOKEN: "hunter2" } });
  await expect.poll(bot.output).toContain("short enough to guess");
});
