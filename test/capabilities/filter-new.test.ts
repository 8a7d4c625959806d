import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { problemsOf } from "../support/catalog.js";
import { call, decide, gate, map, script, sendAndFollow, stepOf } from "../support/steps.js";

const inputs = [{ name: "items", type: "list" }];
const filter = (more) => call("new", "filter_new", { items: "{{input.items}}", ...more });
const found = (run) => stepOf(run, "new").outputs.items;

test("items are remembered once a run ends done, also after a restart, and not after a rejection", async () => {
  const first = await openApp(workflow("flow", [filter(), gate("review")], { inputs }));
  await decide(first, await first.run("flow", { items: ["a"] }), "reject");
  const waiting = await first.run("flow", { items: ["a", "b", "a"] });
  expect(found(waiting)).toEqual(["a", "b"]);
  await first.close();
  const app = await openApp({}, { home: first.config.home });
  await decide(app, waiting, "approve");
  expect(found(await app.run("flow", { items: ["c", "b", "a"] }))).toEqual(["c"]);
});

test("a failed run remembers nothing until it is resumed, and with nothing new the result is empty", async () => {
  const steps = [filter(), script("send", "test -e once || { touch once; exit 1; }", { dependsOn: ["new"] })];
  const app = await openApp(workflow("flow", steps, { inputs }));
  expect((await app.run("flow", { items: ["a"] })).status).toBe("partial-failed");
  expect(found(await app.run("flow", { items: ["a"] }))).toEqual(["a"]);
  expect(stepOf(await app.run("flow", { items: ["a"] }), "new")).toMatchObject({ result: "", outputs: { count: 0 } });
});

test.each([
  [{}, [1, 1, 1, 0]],
  [{ shared: true }, [1, 0, 0, 0]],
])("with %j, the operator, two people and the first again find %j", async (more, counts) => {
  const app = await openApp({
    ...workflow("flow", [filter(more)], { inputs }),
    "cuegate.yaml": { admins: ["chat:8", "chat:9"] },
  });
  const runs = [await app.run("flow", { items: ["a"] })];
  for (const id of ["chat:8", "chat:9", "chat:8"]) {
    const trigger = { source: "chat", user: { id }, conversation: id };
    runs.push(await sendAndFollow(app, { type: "start", workflow: "flow", inputs: { items: ["a"] }, trigger }));
  }
  expect(runs.map((run) => found(run).length)).toEqual(counts);
});

test("what is past the limit stays new", async () => {
  const app = await openApp(workflow("flow", [filter({ key: "n", limit: 2 })], { inputs }));
  const items = [{ n: 1 }, { n: 2 }, { n: 3 }];
  expect(found(await app.run("flow", { items }))).toEqual(items.slice(0, 2));
  expect(found(await app.run("flow", { items }))).toEqual(items.slice(2));
  expect((await app.run("flow", { items: [{ m: 4 }] })).error).toContain('an item has no "n" to tell it by: {"m":4}');
});

test("sources under a map that number their items alike hide nothing from each other", async () => {
  const body = call("new", "filter_new", { items: [1] });
  const app = await openApp(workflow("flow", [map("each", "{{input.items}}", body)], { inputs }));
  await app.run("flow", { items: ["one"] });
  const run = await app.run("flow", { items: ["two", "one"] });
  expect(stepOf(run, "each").outputs.map(({ count }) => count)).toEqual([1, 0]);
});

test("it takes a script's lines, and the lists in a map's outputs", async () => {
  const steps = [
    script("lines", "printf 'a\\n\\nb\\n'"),
    call("first", "filter_new", { items: "{{steps.lines.result}}" }),
    map("each", ["x", "y"], script("list", `echo '{"items":[{"id":"'$WF_ITEM'"}]}'`, { outputs: { items: "list" } })),
    call("new", "filter_new", { items: "{{steps.each.outputs}}", key: "id" }),
  ];
  const run = await (await openApp(workflow("flow", steps))).run("flow");
  expect([stepOf(run, "first").outputs.items, found(run)]).toEqual([
    ["a", "b"],
    [{ id: "x" }, { id: "y" }],
  ]);
});

test("an item that no run meets for 400 days is forgotten", async () => {
  const app = await openApp(workflow("flow", [filter()], { inputs }));
  const countAfter = async (days) => {
    await app.store.pruneAged(Date.now() + days * 86_400_000, 0);
    return found(await app.run("flow", { items: ["a"] })).length;
  };
  expect([await countAfter(0), await countAfter(399), await countAfter(401)]).toEqual([1, 0, 1]);
});

test("a feed's item that has no link is told by its feed and its id", async () => {
  const app = await openApp(workflow("flow", [filter({ key: "link" })], { inputs }));
  const items = ["Status", "Alerts"].map((feed) => ({ id: "1", link: "", feed }));
  expect(found(await app.run("flow", { items }))).toEqual(items);
  const later = { ...items[0], id: "2" };
  expect(found(await app.run("flow", { items: [later, ...items] }))).toEqual([later]);
  expect((await app.run("flow", { items: [{ id: "3" }] })).error).toContain('has no "link"');
});

test.each([
  ["1", 2],
  ["post-1", 2],
  ["urn:story:1", 1],
])("two sites' items with the id %s are %i", async (id, count) => {
  const app = await openApp(workflow("flow", [filter({ key: "id" })], { inputs }));
  const items = ["a", "b"].map((site) => ({ id, link: `https://${site}.example.com/1` }));
  expect(found(await app.run("flow", { items }))).toEqual(items.slice(0, count));
});

test.each([
  ["filter_new", { items: ["a"] }],
  ["search_collection", { query: "a" }],
])("%s refuses a limit that is no count", async (name, args) => {
  const steps = (limit) => [call("a", name, { ...args, limit })];
  expect(problemsOf({ steps: steps("many") })).toEqual([expect.stringContaining("a whole number above 0")]);
  const app = await openApp(workflow("flow", steps("{{input.n}}"), { inputs: ["n"] }));
  expect((await app.run("flow", { n: "-1" })).error).toContain("a whole number above 0");
  expect((await app.run("flow")).status).toBe("done");
});
