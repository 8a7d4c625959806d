import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { map, script } from "../support/steps.js";

test("a field is reached by any heading that a spreadsheet may have", async () => {
  const rows = [
    { "Amount (EUR)": "900", "Ref. no": "A1", "Payer's": { "a]b": "Zoë" } },
    { "Amount (EUR)": "7", "Ref. no": "A2", "Payer's": { "a]b": "Pat" } },
  ];
  const show = script("show", "cat", {
    when: "{{item['Amount (EUR)']}} > 500",
    stdin: `{{ row["Ref. no"] }} {{row["Payer's"]['a]b']}} {{jinja['stays']}}`,
  });
  const app = await openApp(workflow("flow", [map("each", rows, [show], { as: "row" })]));
  const run = await app.run("flow");
  expect(run.status).toBe("done");
  expect(JSON.parse(run.result).filter(Boolean)).toEqual(["A1 Zoë {{jinja['stays']}}"]);
});
