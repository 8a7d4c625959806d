import { chmodSync, existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { checkTools } from "../../src/cli/doctor-tools.js";
import { confinedEnvironment } from "../../src/steps/script/confine.js";
import { openApp, workflow } from "../support/app.js";
import { makeHome } from "../support/home.js";
import { startModel, toolCall } from "../support/model.js";
import { fakeAcp, runPermitting, runSteps } from "./harness.js";

/** A machine whose bubblewrap is not allowed to work, as in many containers. */
function withoutSandbox() {
  const folder = makeHome({ bwrap: "#!/bin/sh\necho 'bwrap: No permissions to create new namespace' >&2; exit 1\n" });
  chmodSync(join(folder, "bwrap"), 0o755);
  return { PATH: `${folder}:${process.env.PATH}` };
}

const step = (fields) => [{ id: "a", kind: "agent", prompt: "Go.", ...fields }];
const findingsOf = async (files, env) => checkTools(await openApp(files, { env, start: false }));

test("with no sandbox and nobody to ask, a listed shell runs nothing, and the step says why", async () => {
  const model = await startModel(({ toolResults: [result] }) => result ?? toolCall("bash", { command: "touch made" }));
  const config = { sandbox: "auto", agents: { default: model.agent } };
  const { run, step } = await runSteps({ prompt: "Go.", tools: ["bash"] }, { config, env: withoutSandbox() });
  expect(existsSync(join(run.workspace, "made"))).toBe(false);
  expect(step.notes).toEqual([expect.stringMatching(/^Denied: bash\ncommand: touch made.*no sandbox.*cuegate doctor/)]);
});

test("with no sandbox, an agent that would not ask is refused, and any other runs with a note", async () => {
  const agents = {
    hermes: fakeAcp({ name: "hermes-agent" }).agent,
    other: fakeAcp().agent,
    plain: { command: ["cat"] },
  };
  const { steps } = await runSteps(
    Object.keys(agents).map((agent) => ({ agent, prompt: "Go." })),
    { config: { sandbox: "auto", agents }, env: withoutSandbox() },
  );
  const noted = { status: "done", notes: [expect.stringMatching(/ran with no sandbox.*user namespaces/)] };
  expect(steps).toMatchObject([{ error: expect.stringMatching(/needs a sandbox.*`sandbox: none`/) }, noted, noted]);
});

test.each([true, false])(
  "with no sandbox, a check on an agent's work is put to a person, who says %s",
  async (isAllowed) => {
    const config = { sandbox: "auto", agents: { default: { command: ["cat"] } } };
    const options = { config, env: withoutSandbox() };
    const { run } = await runPermitting({ prompt: "Go.", check: { run: "touch made" } }, options, () => isAllowed);
    expect([existsSync(join(run.workspace, "made")), run.status === "done"]).toEqual([isAllowed, isAllowed]);
  },
);

test("with no sandbox, only an admin may allow such a check", async () => {
  const config = { sandbox: "auto", telegram: { allow: ["1"] }, agents: { default: { command: ["cat"] } } };
  const files = { "cuegate.yaml": config, ...workflow("w", step({ check: { run: "true" } })) };
  const app = await openApp(files, { env: withoutSandbox() });
  const conversation = "telegram:1";
  const ann = app.operations.as({ user: { id: conversation }, conversation });
  const { run } = await ann.send({
    type: "start",
    workflow: "w",
    inputs: {},
    trigger: { source: "chat", conversation },
  });
  await expect.poll(async () => (await ann.view(run.id)).waits).toHaveLength(1);
  const [{ token }] = (await ann.view(run.id)).waits;
  expect((await ann.send({ type: "permit", token, allow: true })).message).toContain("only an admin");
});

test("doctor says what to install, and which files it affects", async () => {
  const files = { ...workflow("shell", step({ tools: ["Bash"] })), ...workflow("plain", step()) };
  expect(await findingsOf(files, { PATH: makeHome() })).toEqual([
    {
      level: "warning",
      message: expect.stringMatching(/^There is no sandbox.*bash in \S+shell\.yaml$/),
      fix: expect.stringContaining("apt install bubblewrap"),
    },
  ]);
  expect(await findingsOf({ ...files, "cuegate.yaml": { sandbox: "none" } })).toMatchObject([
    { level: "warning", message: expect.stringMatching(/decide a gate.*shell\.yaml$/) },
  ]);
});

test("doctor points at a server that nothing lists, a step that cannot read its file, and a namesake", async () => {
  const findings = await findingsOf({
    "cuegate.yaml": { sandbox: "none", mcpServers: { wiki: { command: "wiki" }, tracker: { command: "tracker" } } },
    "personas/writer.md": "Mine.",
    ...workflow("silent", step()),
    ...workflow("listing", step({ tools: ["tracker"] }), { inputs: [{ name: "sheet", type: "file" }] }),
  });
  expect(findings.map(({ message }) => message)).toEqual([
    expect.stringMatching(/"wiki", so the agents in \S+silent\.yaml do not/),
    expect.stringMatching(/listing\.yaml lists no tool that reads/),
    expect.stringMatching(/writer\.md is the "writer" of your own workflows/),
  ]);
});

test("PostgreSQL's own variables are kept from a model's commands when it holds the store", () => {
  const childEnv = { PATH: "/bin", PGPASSWORD: "word", PGHOST: "db", PGAPPNAME: "passed" };
  const config = { childEnv, passEnv: ["PGAPPNAME"] };
  expect(confinedEnvironment({ ...config, database: "postgres:///x" })).toEqual({ PATH: "/bin", PGAPPNAME: "passed" });
  expect(confinedEnvironment(config)).toEqual(childEnv);
});

test.each([
  ["its parent", (agent, checked) => [[agent, { id: "c", kind: "workflow", call: "part", dependsOn: "a" }], [checked]]],
  [
    "a child",
    (agent, checked) => [
      [
        { id: "a", kind: "workflow", call: "part" },
        { ...checked, dependsOn: "a" },
      ],
      [agent],
    ],
  ],
])("with no sandbox and nobody to ask, a check is not run after an agent in %s", async (_, arrange) => {
  const [own, part] = arrange(step()[0], { id: "b", kind: "script", run: "true", check: { run: "touch made" } });
  const config = { sandbox: "auto", agents: { default: { command: ["cat"] } } };
  const { run } = await runSteps(own, { config, env: withoutSandbox(), files: workflow("part", part) });
  expect([existsSync(join(run.workspace, "made")), run.error]).toEqual([
    false,
    expect.stringContaining("needs a sandbox"),
  ]);
});
