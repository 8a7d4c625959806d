import { rmSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { gate, openStage, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { OPTION } from "../support/discord/rules.js";
import { startDiscordServer } from "../support/discord-server.js";
import { discordAdapter } from "./adapter.js";

const simple = (name, fields = {}) => workflow(name, [script("say", `echo ran ${name}`)], fields);
const commandOf = (driver, name) => driver.commands().find((command) => command.name === name);
const registered = (driver, name) => until(() => commandOf(driver, name), `/${name}`);
const changes = (driver) => driver.calls.filter(({ route }) => /^(?!GET).*\/commands/.test(route));

describe.concurrent("slash commands", () => {
  test("a workflow's command has a typed option for each input, and their values reach the run", async (context) => {
    const inputs = [
      { name: "limit", type: "int", default: 5 },
      { name: "teamName", required: true, description: "Whose week" },
      { name: "ratio", type: "float" },
      { name: "draft", type: "bool" },
      { name: "tone", enum: ["dry", "warm"] },
      { name: "tags", type: "list" },
      { name: "notes", type: "file", required: true },
    ];
    const steps = [script("read", 'cat "$WF_INPUT_NOTES"')];
    const stage = await openStage(discordAdapter, context, workflow("Weekly Report", steps, { inputs }));
    const { ann, driver } = stage;
    const { options } = await registered(driver, "weekly-report");
    expect(options.map(({ name, type, required, description }) => [name, type, required, description])).toEqual([
      ["teamname", OPTION.string, true, "Whose week"],
      ["notes", OPTION.attachment, true, "notes"],
      ["limit", OPTION.integer, undefined, "limit [5]"],
      ["ratio", OPTION.number, undefined, "ratio"],
      ["draft", OPTION.boolean, undefined, "draft"],
      ["tone", OPTION.string, undefined, "tone"],
      ["tags", OPTION.string, undefined, "tags (a, b, c)"],
    ]);
    const notes = { name: "notes.md", bytes: Buffer.from("the notes") };
    const values = { limit: 0, ratio: 0.5, draft: false, tone: "warm" };
    await driver.invoke(ann, ann.address, "weekly-report", { ...values, teamname: 'a="b" c', tags: "x, y", notes });
    await stage.sees("the notes");
    const { inputs: given } = await stage.reaches((await stage.runIds())[0], "done");
    expect(given).toEqual({ ...values, teamName: 'a="b" c', tags: ["x", "y"], notes: "uploads/notes.md" });
  });

  test("commands follow an edit, a switch and a deletion, and a restart changes none", async (context) => {
    const inputs = [{ name: "who", enum: ["me", "you"] }];
    const stage = await openStage(discordAdapter, context, { ...simple("one", { inputs }), ...simple("two") });
    const { driver, app } = stage;
    const { id } = await registered(driver, "one");
    stage.write(simple("one", { description: "Edited" }));
    await until(() => commandOf(driver, "one").description.startsWith("Edited"), "the edit");
    expect([commandOf(driver, "one").id, commandOf(driver, "one").options]).toEqual([id, undefined]);
    await registered(driver, "two");
    await app.engine.setEnabled("two", false);
    await until(() => !commandOf(driver, "two"), "/two to go");
    rmSync(join(stage.home, "workflows/one.yaml"));
    await until(() => !commandOf(driver, "one"), "/one to go");

    await stage.stop();
    const before = changes(driver).length;
    // It sorts last, so every other command has been looked at by the time it is made.
    stage.write(simple("zebra"));
    await stage.start();
    await registered(driver, "zebra");
    expect(changes(driver).slice(before)).toMatchObject([{ body: { name: "zebra" } }]);
  });

  test("another program's commands stay, even those whose names we want", async (context) => {
    const theirs = ["ping", "wf", "deploy"].map((name) => ({ name, description: "Theirs" }));
    const prepare = (driver) => theirs.forEach(driver.addCommand);
    const stage = await openStage(discordAdapter, context, simple("deploy"), { prepare });
    const { ann, driver } = stage;
    await driver.invoke(ann, ann.address, "cuegate run", { workflow: "deploy" });
    await stage.sees("ran deploy");
    expect(driver.commands().slice(0, 3)).toMatchObject(theirs);
    expect(changes(driver).map(({ route }) => route.split(" ")[0])).not.toContain("PUT");
    expect(stage.logged.join()).toMatch(/Cuegate's is \/cuegate.*Start them with \/cuegate run/s);
  });

  test("awkward workflows get valid commands, and past the menu's room they get /wf run", async (context) => {
    const long = "😀".repeat(80);
    const inputs = Array.from({ length: 30 }, (_, index) => ({
      name: `Input_${index}_${"x".repeat(40)}`,
      description: long,
      required: index > 27,
      enum: Array.from({ length: 20 + index }, (_, choice) => `${choice}${"y".repeat(60)}`),
    }));
    const files = Object.assign(
      { ...simple("a-wide", { inputs, description: long }), ...simple(`a${"-long".repeat(10)}`), ...simple("A 周报") },
      ...Array.from({ length: 120 }, (_, index) => simple(`job-${100 + index}`)),
    );
    const stage = await openStage(discordAdapter, context, files);
    await stage.ask("/wf run job-219", "ran job-219");
    await until(() => stage.driver.commands().length === 90, "a full menu");
    expect(commandOf(stage.driver, "a-wide").options).toHaveLength(25);
    expect(commandOf(stage.driver, "a-周报")).toBeDefined();
    expect(stage.logged.join()).toContain("have no Discord command of their own");
  });

  test("under Discord's rate limit /wf comes first, and nothing is asked for too soon", async (context) => {
    const adapter = { ...discordAdapter, open: () => startDiscordServer({ floodLimits: true }) };
    const stage = await openStage(adapter, context, simple("zebra"));
    await until(() => stage.driver.commands().length === 5, "the first commands");
    await stage.ask("/wf run zebra", "ran zebra");
    expect(stage.driver.commands()[0].name).toBe("wf");
    expect(changes(stage.driver).map(({ status }) => status)).not.toContain(429);
  });

  test("the day's allowance of new commands outlasts a restart", async (context) => {
    const stage = await openStage(discordAdapter, context);
    const value = Array.from({ length: 150 }, () => Date.now());
    await registered(stage.driver, "write-and-review");
    await stage.restart();
    await stage.app.store.commit({ records: [{ space: "discord-creations", key: stage.driver.me.id, value }] });
    stage.write(simple("late"));
    await stage.restart();
    await until(() => stage.logged.join().includes("used up"), "a warning");
    await stage.ask("/wf run late", "ran late");
    expect(commandOf(stage.driver, "late")).toBeUndefined();
  });

  test("autocomplete offers only what this person may use here", async (context) => {
    const files = ({ ann }) => ({
      ...workflow("ship", [gate("review")]),
      ...simple("shipyard", { allow: [ann.address] }),
      ...Object.assign({}, ...Array.from({ length: 30 }, (_, index) => simple(`job-${index}`))),
    });
    const stage = await openStage(discordAdapter, context, files);
    const { ann, bob, eve, driver } = stage;
    const offered = (person, path, option, typed) => driver.complete(person, person.address, path, option, typed);
    expect(await offered(ann, "wf run", "workflow", "SHI")).toEqual(["ship", "shipyard"]);
    expect(await offered(bob, "wf bind", "workflow", "shi")).toEqual(["ship"]);
    expect(await offered(ann, "wf run", "workflow", "job")).toHaveLength(25);
    expect(await offered(eve, "wf run", "workflow", "")).toEqual([]);
    await stage.say("/wf run ship");
    await stage.card();
    expect(await offered(ann, "wf approve", "run", "")).toEqual(["ship-0001"]);
    expect(await offered(bob, "wf approve", "run", "")).toEqual([]);
    // Discord lets a person submit a value that was never offered.
    await stage.ask("/wf run shipyard", "not among those", bob);
  });

  test("a command left from a workflow that has gone says so", async (context) => {
    const stage = await openStage(discordAdapter, context, simple("old"));
    const { ann, driver } = stage;
    await registered(driver, "old");
    rmSync(join(stage.home, "workflows/old.yaml"));
    await stage.told(() => driver.invoke(ann, ann.address, "old"), /no workflow|no longer/i, ann, ann.address);
    expect(await stage.runIds()).toEqual([]);
  });
});
