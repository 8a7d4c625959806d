import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { writeFiles } from "../support/home.js";
import { call, decide, gate, script } from "../support/steps.js";

const operator = { user: { id: "operator", operator: true } };
const FILE = `\uFEFF# Keep me\r
name: old  # and me\r
sequential: true\r
steps:\r
  - { id: new, kind: capability, call: filter_new, with: { items: [a, b] } }\r
  - { id: write, kind: script, run: echo "$WF_STEP_NEW_COUNT" >> counts }\r
  - { id: review, kind: gate, summaryFrom: counts }\r
  - { id: read, kind: script, run: cat counts }\r
`;

/** `settings` gives the config that puts a home on the store under test. */
export function renameContract(settings: () => Promise<object> | object): void {
  async function open(files, options = {}) {
    const app = await openApp({ "cuegate.yaml": { http: false, ...(await settings()) }, ...files }, options);
    return { app, home: app.config.home, admin: app.operations.as(operator).admin };
  }

  test("a rename carries runs, an open gate, the workspace, the memory, usage and the switch", async () => {
    const { app, home, admin } = await open({ "workflows/old.yaml": FILE, "tests/mine.yaml": "workflow: old\n" });
    await decide(app, await app.run("old"), "approve");
    const waiting = await app.run("old");
    await admin.setEnabled("old", false);
    const file = join(home, "workflows/新的.yaml");
    expect(await admin.rename("old", "新的")).toEqual({
      name: "新的",
      file,
      mentionedIn: [join(home, "tests/mine.yaml")],
    });
    expect(readFileSync(file, "utf8")).toBe(FILE.replace("name: old", "name: 新的"));
    expect(["workflows/old.yaml", "workspaces/old"].filter((path) => existsSync(join(home, path)))).toEqual([]);
    await expect(app.run("新的")).rejects.toThrow("disabled");
    await admin.setEnabled("新的", true);
    await expect(app.run("新的")).rejects.toThrow("old-0002");

    expect(await app.engine.view(waiting.id)).toMatchObject({
      workflow: "新的",
      isEdited: undefined,
      gates: [{ workflow: "新的" }],
    });
    expect((await decide(app, waiting, "approve")).result).toBe("2\n0");
    expect(await decide(app, await app.run("新的"), "approve")).toMatchObject({ id: "新的-0003", result: "2\n0\n0" });
    expect((await admin.usage(0)).workflows).toMatchObject([{ runs: 3 }]);
    writeFiles(home, workflow("old", [script("look", "ls")]));
    expect(await app.run("old")).toMatchObject({ id: "old-0003", result: "" });
  });

  test("a session keeps its history, also when its file was renamed by hand", async () => {
    const histories = [];
    const agent = {
      open: async (briefing) => ({
        traits: {},
        ask: async (turn) => histories.push(JSON.stringify([briefing, turn])) && { text: "Noted." },
      }),
    };
    const session = (name) => ({ "workflows/pal.yaml": { name, mode: "session", description: "A pal" } });
    const { app, home, admin } = await open(session("pal"), { agents: { default: agent } });
    const say = async (workflow, text) => {
      const { run } = await app.operations
        .as(operator)
        .send({ type: "start", workflow, inputs: {}, trigger: { source: "library", text } });
      await app.engine.follow(run.id);
    };
    await say("pal", "I keep bees");
    writeFiles(home, session("friend"));
    expect(await admin.rename("pal", "friend")).toMatchObject({ file: join(home, "workflows/friend.yaml") });
    await say("friend", "What do I keep?");
    expect(histories.at(-1)).toContain("I keep bees");
  });

  test("a rename that would break or mix something is refused, and changes nothing", async () => {
    const held = { resolve: undefined };
    const files = {
      ...workflow("child", [gate("g")]),
      ...workflow("parent", [{ id: "c", kind: "workflow", call: "child" }]),
      ...workflow("slow", [call("hold", "hold")]),
      "workspaces/parent/mine": "",
      "workspaces/taken/theirs": "",
    };
    const hold = () => new Promise((resolve) => (held.resolve = resolve));
    const { app, admin } = await open(files, { capabilities: { hold } });
    const running = app.run("slow");
    await expect.poll(() => held.resolve).toBeDefined();
    const why = async (from, to) => (await admin.rename(from, to)).message;
    expect(await why("child", "kid")).toMatch(/parent.yaml uses child/);
    expect(await why("parent", "Child")).toMatch(/has the name/);
    expect(await why("parent", "taken")).toMatch(/in the way/);
    expect(await why("checkup", "mine")).toMatch(/ships with/);
    expect(await why("slow", "fast")).toMatch(/slow-0001 is running/);
    expect(await why("slwo", "fast")).toMatch(/Did you mean "slow"/);
    held.resolve();
    expect((await running).workflow).toBe("slow");
  });
}
