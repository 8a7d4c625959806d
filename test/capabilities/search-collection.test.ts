import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { call, script, stepOf } from "../support/steps.js";

test("a search that asks for more hits than it can be given says so", async () => {
  const steps = [
    script("write", "for n in $(seq 101); do echo invoice > $n.md; done"),
    call("file", "ingest_to_collection", { collection: "c", path: "*.md" }),
    ...[100, 500].map((limit) => call(`top${limit}`, "search_collection", { query: "invoice", limit })),
  ];
  const run = await (await openApp(workflow("flow", steps, { sequential: true }))).run("flow");
  expect(stepOf(run, "top100").notes ?? []).toEqual([]);
  expect(stepOf(run, "top500").notes).toEqual([expect.stringContaining("at most 100 hits")]);
});
