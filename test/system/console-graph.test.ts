import { expect, test } from "vitest";
import { gate, script } from "../http/server.js";
import { workflow } from "../support/app.js";
import { openConsole } from "./console-browser.js";

const BRANCHED = workflow(
  "branched",
  [
    script("first", "echo rejected", { check: { run: "true" } }),
    {
      id: "route",
      kind: "switch",
      on: "{{steps.first.result}}",
      cases: { rejected: [script("left", "true")] },
      default: [script("right", "true")],
    },
    gate({ timeout: "1h", onReject: [script("undo", "true")], onTimeout: [script("chase", "true")] }),
    script("last", "false"),
  ],
  { onFailure: [script("tidy", "true")] },
);

test("a map whose items all wait is shown as waiting", async () => {
  const each = { id: "each", kind: "map", over: ["a", "b"], do: [gate()] };
  const { page, api, context } = await openConsole(workflow("many", [each]));
  await context(`/runs/${(await api.run("many", "waiting")).id}?tab=steps`);
  for (const place of [".graph", ".folds"]) {
    expect(await page.locator(`${place} .dot`).first().getAttribute("aria-label")).toBe("Waiting");
  }
});

test("the editor draws the steps for a failure, and a run does once they begin", async () => {
  const { page, api, context, sees, button } = await openConsole(BRANCHED);
  const graph = page.getByRole("region", { name: "Graph" });
  await context("/workflows/branched");
  await sees("last", graph);
  expect(await graph.innerText()).toMatch(/If the run fails\s+tidy/i);
  await context(`/runs/${(await api.run("branched", "waiting")).id}`);
  await graph.getByRole("link", { name: "last" }).waitFor();
  expect(await graph.innerText()).not.toContain("tidy");
  await button("Approve").click();
  await graph.getByRole("link", { name: "tidy" }).waitFor();
});

test("in Chinese the graph's own words are Chinese, and a case keeps its value", async () => {
  const { page, context, sees } = await openConsole(BRANCHED, { config: { language: "zh" } });
  await context("/workflows/branched");
  await sees("last", page.locator(".graph"));
  const labels = await page.locator(".edge text").allTextContents();
  expect(labels.sort()).toEqual(["rejected", "其他情况", "已拒绝", "已超时"].sort());
  expect(await page.locator(".graph").innerText()).toContain("检查：true");
});

test("a session's system prompt is not shown as its description", async () => {
  const { page, sees } = await openConsole({
    "workflows/helper.yaml": { name: "helper", mode: "session", description: "You are terse." },
    ...workflow("plain", [script("say", "true")], { description: "Says nothing" }),
  });
  await sees("Says nothing");
  expect(await page.locator("main").innerText()).toContain("helper");
  expect(await page.locator("main").innerText()).not.toContain("You are");
});
