import { chmodSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { execa } from "execa";
import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { builtCommand } from "../support/command.js";
import { cleanEnv, makeHome } from "../support/home.js";

const root = fileURLToPath(new URL("../../adapters/claude-code", import.meta.url));
const readJson = (file) => JSON.parse(readFileSync(join(root, file), "utf8"));
const { hooks } = readJson("hooks/hooks.json");

/** A folder for PATH whose `cuegate` is this shell script. */
function commandFolder(body) {
  const folder = makeHome({ cuegate: `#!/bin/sh\n${body}\n` });
  chmodSync(join(folder, "cuegate"), 0o755);
  return folder;
}

/** Runs an event's hook as the host does, and resolves when its output has closed. */
async function fire(event, input, { home, bin, env }) {
  const { exitCode, all } = await execa("/bin/sh", ["-c", hooks[event][0].hooks[0].command], {
    input,
    env: cleanEnv(home, { PATH: `${bin}:/usr/bin:/bin`, CLAUDE_PLUGIN_ROOT: root, ...env }),
    extendEnv: false,
    reject: false,
    all: true,
  });
  expect({ exitCode, all }).toEqual({ exitCode: 0, all: "" });
}

test("the plugin has the package's version, and each hook names its own event", () => {
  expect(readJson(".claude-plugin/plugin.json").version).toBe(readJson("../../package.json").version);
  for (const [
    event,
    [
      {
        hooks: [hook],
      },
    ],
  ] of Object.entries(hooks))
    expect(hook.command.split(" ").at(-1)).toBe(event);
});

test("a hook's JSON starts a workflow, except from an agent that a step started", async () => {
  const triggers = [{ event: "claude.Stop", inputs: { said: "{{trigger.payload.last_assistant_message}}" } }];
  const steps = [{ id: "echo", kind: "script", run: 'printf %s "$WF_INPUT_SAID"' }];
  const app = await openApp(workflow("on-stop", steps, { triggers, inputs: [{ name: "said" }] }));
  const place = { home: app.config.home, bin: commandFolder(`exec "${process.execPath}" "${builtCommand}" "$@"`) };
  const said = "100% $(done) `now` \\n é\nnext";
  await fire("Stop", '{"last_assistant_message": "from a step"}', { ...place, env: { CUEGATE_RUN: "other-0001" } });
  await fire("Stop", "{ not json", place);
  await fire("Stop", JSON.stringify({ last_assistant_message: said }), place);
  await expect.poll(async () => (await app.store.runs({ limit: 5 })).map(({ run }) => run.result)).toEqual([said]);
});

test("a command that hangs, fails loudly or is missing does not reach the host", async () => {
  const home = makeHome();
  const hanging = commandFolder(
    'until [ -e "$HOME/go" ] || [ ! -d "$HOME" ]; do sleep 0.02; done; wc -c > "$HOME/size"',
  );
  await fire("PostToolUse", "x".repeat(2_000_000), { home, bin: hanging });
  expect(existsSync(join(home, "size"))).toBe(false);
  writeFileSync(join(home, "go"), "");
  await expect.poll(() => Number(readFileSync(join(home, "size"), "utf8"))).toBe(2_000_000);
  await fire("UserPromptSubmit", "{}", { home, bin: commandFolder("echo out; echo error >&2; exit 2") });
  await fire("SessionStart", "{}", { home, bin: home });
});
