import { expect, test } from "vitest";
import { partsOf } from "../../src/chat/markdown/exact-text.js";
import { workflow } from "../support/app.js";
import { cuegateJson } from "../support/command.js";
import { makeHome } from "../support/home.js";
import { script } from "../support/steps.js";
import { openServer } from "./server.js";

const SECRET = "plum4711plum4711plum4711";
const summary = `**Quince** ${SECRET} 😀 {{steps.list.result}} ok?`;
const files = {
  ".env": `ERP_TOKEN=${SECRET}`,
  ...workflow("ship", [script("list", "echo '*.md'"), { id: "review", kind: "gate", summary, reviseTo: "list" }]),
};
const copies = (json) => JSON.stringify(json).split("Quince").length - 1;

test("over HTTP a waiting run has its gate's text once in each round, and says which of it is not Markdown", async () => {
  const { app, get, post } = await openServer(files);
  const { id } = (await post("/api/workflows/ship/execute", {})).body;
  for (const round of [1, 2]) {
    await app.engine.follow(id);
    const run = await get(`/api/runs/${id}`);
    expect([copies(run), copies(await get("/api/gates"))]).toEqual([1, 1]);
    expect(partsOf(run.gates[0].summary, run.gates[0].exactRanges)).toEqual([
      { text: "**Quince** [redacted] 😀 ", exact: false },
      { text: "*.md", exact: true },
      { text: " ok?", exact: false },
    ]);
    await post(`/api/runs/${id}/decisions`, { choice: "revise", feedback: "again", round });
  }
});

test("with --json a waiting run has its gate's text once", async () => {
  const home = makeHome(files);
  for (const command of [["run", "ship"], ["show", "ship-0001"], ["runs"]]) {
    expect(copies(await cuegateJson(home, command))).toBe(1);
  }
});
