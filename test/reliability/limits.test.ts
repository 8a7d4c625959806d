import { describe, expect, test } from "vitest";
import { gate, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { serveModel, toolCall } from "../support/model.js";
import { openRig } from "./support/rig.js";

/** A process that passes this dies, so each refusal below comes before the memory is spent. */
const node = ["--max-old-space-size=128"];
const MIB = 1024 * 1024;
const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const nested = (depth) =>
  depth === 0
    ? script("leaf", "true")
    : { id: `s${depth}`, kind: "switch", on: "a", default: [nested(depth - 1)], cases: {} };
const aliases = times(12, (level) => `  l${level + 1}: &l${level + 1} [${times(9, () => `*l${level}`)}]`).join("\n");
const chain = times(8, (level) =>
  workflow(`level${level}`, [
    level < 7 ? { id: "down", kind: "workflow", call: `level${level + 1}` } : script("a", "true"),
  ]),
);

const DEFINITIONS = {
  large: [`description: ${"x".repeat(40 * MIB)}`, "1 MiB"],
  bomb: [`config:\n  l0: &l0 [boom]\n${aliases}\nsteps: [{id: a, kind: script, run: "true"}]`, "4 MiB"],
  loop: ["config: &a { again: *a }", "anchor"],
  many: [JSON.stringify({ steps: times(2001, (index) => script(`s${index}`, "true")) }), /2,?000/],
  deep: [JSON.stringify({ steps: [nested(40)] }), "32"],
  brackets: [`steps: ${"[".repeat(500_000)}`, "32"],
  dense: [`config: {a: [${"1,".repeat(500_000)}]}\nsteps: 3`, "limit"],
};

describe.concurrent("under a memory cap", () => {
  test("a definition past a limit is refused by that limit's name", async (context) => {
    const rig = await openRig(context, { node, files: Object.assign({}, ...chain) });
    for (const [name, [text, limit]] of Object.entries(DEFINITIONS)) {
      rig.write({ [`${name}.yaml`]: text });
      const { exitCode, stdout, stderr } = await rig.cli(["validate", `${name}.yaml`]);
      expect([name, exitCode]).toEqual([name, 2]);
      expect((stdout + stderr).slice(0, 2000), name).toMatch(limit);
    }
    expect((await rig.cli(["run", "level0"])).stderr).toMatch(/5 levels/);
  });

  test("a step past a limit fails by that limit's name, and the bot goes on", async (context) => {
    const model = await serveModel(() => toolCall("list_files"));
    context.onTestFinished(() => model.stop());
    const each = (over) => ({ id: "each", kind: "map", over, do: [script("a", "true")] });
    const cases = {
      stdout: [[script("a", "yes")], "16 MiB"],
      agent: [[{ id: "a", kind: "agent", agent: "endless", prompt: "Go" }], "16 MiB"],
      items: [
        [script("n", `echo '{"n": 1000000000}'`, { outputs: { n: "int" } }), each({ range: "{{steps.n.n}}" })],
        /50,?000/,
      ],
      rounds: [[{ id: "a", kind: "agent", prompt: "Go" }], "50 rounds"],
      shown: [
        [script("a", "dd if=/dev/null of=big bs=1048576 seek=4000"), gate("review", { summaryFrom: "big" })],
        "50 MiB",
      ],
    };
    const files = Object.assign({}, ...Object.entries(cases).map(([name, [steps]]) => workflow(name, steps)));
    const agents = { default: model.agent, endless: { command: ["yes"] } };
    const rig = await openRig(context, { node, files, config: { agents } });
    await rig.start();
    for (const [name, [, limit]] of Object.entries(cases)) {
      expect((await rig.reaches(await rig.execute(name), "partial-failed")).error).toMatch(limit);
    }
  });

  test("requests, attachments, queues, commands and chained hooks stop at their limits", async (context) => {
    const links = times(8, (link) =>
      workflow(
        `link${link}`,
        [{ id: "a", kind: "capability", call: "evaluate_condition", with: { expression: "true" } }],
        {
          triggers: [link === 0 ? { event: "go" } : { event: "run.finished", when: { workflow: `link${link - 1}` } }],
        },
      ),
    );
    const files = Object.assign(workflow("wait", [gate("review")], { concurrency: "queue" }), ...links);
    const rig = await openRig(context, { node, files, platforms: ["discord"], people: 2 });
    const [
      {
        server,
        people: [ann, bob],
      },
    ] = rig.chats;
    const hears = (person, words) =>
      rig.waitFor(
        () =>
          [...server.notices(person), ...server.messages(person.address).map(({ text }) => text)]
            .join()
            .includes(words),
        words,
      );
    await rig.start();

    const large = await rig.api("/api/events", { name: "large", payload: "x".repeat(2 * MIB) });
    expect([large.status, large.body.message]).toEqual([413, expect.stringContaining("1 MiB")]);
    expect((await rig.cli(["hook", "large"], { input: `"${"x".repeat(2 * MIB)}"` })).stderr).toContain("1 MiB");

    await server.say(ann, ann.address, "/wf run wait", [{ name: "big.bin", bytes: Buffer.alloc(26 * MIB) }]);
    await hears(ann, "25 MiB");
    for (let count = 0; count < 61; count++) await server.say(bob, bob.address, "/wf gates");
    await hears(bob, "60 commands a minute");

    await rig.api("/api/events", { name: "go" });
    await rig.waitFor(async () => (await rig.api("/api/hooks")).text.includes("5 chained hooks"), "the chain to stop");
    expect((await rig.api("/api/runs?workflow=link7")).body).toEqual([]);

    for (let batch = 0; batch < 13; batch++) await Promise.all(times(77, () => rig.execute("wait")));
    const { status, body } = await rig.api("/api/workflows/wait/execute", {});
    expect([status, body.message]).toEqual([429, expect.stringContaining("1000 runs queued")]);
  });
});
