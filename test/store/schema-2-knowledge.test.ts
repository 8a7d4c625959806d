import { copyFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { upgradePlan } from "../../src/store/migrations/schema-2-plans.js";
import { connect } from "../../src/store/sqlite-driver.js";
import { openApp } from "../support/app.js";
import { makeHome } from "../support/home.js";

test("knowledge of schema 1 is whole and found after the upgrade, and is kept when it is then replaced", async () => {
  const home = makeHome();
  copyFileSync(new URL("fixtures/schema-1.db", import.meta.url), join(home, "cuegate.db"));
  const long = `${"行,😀 and more\n".repeat(20_000)}Deployment`;
  const old = connect(join(home, "cuegate.db"));
  const insert = old.prepare("INSERT INTO knowledge VALUES (NULL, ?, 'drafts', ?, ?, 'hash', ?, '[]', ?)");
  insert.run("doc_long", "document", "long.csv", "[]", long);
  insert.run("card_old", "card", "Owner", '["on-call"]', "Dana");
  old.close();

  const { knowledge } = await openApp({}, { home });
  expect((await knowledge.read("doc_long")).text === long).toBe(true);
  expect(await knowledge.search("deploy")).toMatchObject([{ id: "doc_long" }]);
  expect(await knowledge.search("on-call", { collection: "drafts" })).toMatchObject([{ snippet: "Dana" }]);
  const [{ id }] = await knowledge.search("周报");
  expect(await knowledge.ingest("drafts", [{ path: "draft.md", text: "周报 draft\n" }])).toEqual([id]);
  expect(await knowledge.search("周报")).toHaveLength(1);
  await knowledge.ingest("drafts", [{ path: "draft.md", text: "new" }]);
  expect(await knowledge.search("周报")).toMatchObject([
    { title: expect.stringMatching(/^draft.md \(replaced \d{4}/) },
  ]);
});

test("a script of a run that is under way still gets the values whose names are outside ASCII", () => {
  const run = ["#!/bin/sh\necho $WF_INPUT_CAF_ $WF_STEP____RESULT $WF_STEP_____BY $WF_STEP_A_RESULT"];
  const steps = [
    { id: "草稿", kind: "agent" },
    { id: "审核人", kind: "gate" },
    { id: "a", kind: "script", run },
  ];
  const plan = upgradePlan({ inputs: [{ name: "café" }], roles: {}, steps, onFailure: [], children: {} });
  expect(plan.steps[2].run).toEqual([
    "#!/bin/sh\necho $WF_INPUT_CAFU00E9 $WF_STEP_U8349U7A3F_RESULT $WF_STEP_U5BA1U6838U4EBA_BY $WF_STEP_A_RESULT",
  ]);
});
