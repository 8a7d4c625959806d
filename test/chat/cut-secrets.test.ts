import { expect, test } from "vitest";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { TOOLS } from "../../src/tools/index.js";
import { workflow } from "../support/app.js";
import { call } from "../support/steps.js";
import { openPlatform } from "./bare-platform.js";
import { script } from "./stage.js";

/** Longer than any text that is shown in part, so that every cut goes through it. */
const SECRET = `plum4711${"j".repeat(600)}`;
const START = SECRET.slice(0, 8);
const steps = [script("say", "true")];
const FILES = {
  ".env": `ERP_TOKEN=${SECRET}`,
  "cuegate.yaml": { admins: ["irc:ann"] },
  ...workflow("described", steps, { description: `Uses ${SECRET}` }),
  ...workflow("titled", steps, { title: SECRET }),
  ...workflow("asking", [script("count", 'printf %s "$WF_INPUT_KEY" | wc -c')], {
    inputs: [
      { name: "topic", required: true, description: SECRET },
      { name: "key", default: SECRET, enum: [SECRET, "other"] },
    ],
  }),
  ...workflow("counting", steps, { inputs: [{ name: "count", type: "int", default: 1 }] }),
  ...workflow("plain", steps),
  ...workflow("choosing", [
    { id: "pick", kind: "ask", fields: [{ name: "key", enum: [SECRET, "other"], required: true }] },
  ]),
  ...workflow("slow", [script("say", "true", { timeout: SECRET })]),
  ...workflow("casting", [call("cast", "evaluate_condition", { expression: "$number({{input.key}}) > 1" })], {
    inputs: [{ name: "key", default: SECRET }],
  }),
  "workflows/broken.yaml": `steps:\n  - { id: say, kind: script, wrong: 1, run: echo ${SECRET} }\n`,
};

test.each([
  "/wf list",
  "/start",
  "/wf help described",
  "/wf help asking",
  "/wf run asking",
  "/wf run broken",
  "/wf run slow",
  "/wf schedule titled daily 9:00",
  "/wf SECRET",
  "/wf run SECRET",
  "/wf run plain SECRET",
  "/wf run counting count=SECRET",
  "/wf status SECRET",
  "/wf approve SECRET",
  "/wf tell SECRET hello",
  "/wf disable SECRET",
  "/wf unschedule SECRET",
  "/wf schedule plain SECRET",
  "/wf schedule counting 9:00 count=1 SECRET",
])("the answer to %s holds no part of a secret", async (line) => {
  const { say, sent } = await openPlatform(FILES, { textLength: 8000 });
  await say(line.replace("SECRET", SECRET), { addressed: true });
  await expect.poll(() => sent).not.toEqual([]);
  expect(JSON.stringify(sent)).not.toContain(START);
});

test("why an attachment could not be had holds no part of a secret", async () => {
  const { say, sees } = await openPlatform(FILES);
  const read = () => Promise.reject(new Error(`no answer from /bot${SECRET}/file`));
  await say("/wf run plain", { attachments: [{ name: `${SECRET}.txt`, read }] });
  expect((await sees("no answer from")).text).not.toContain(START);
});

test("the refusal of a wrong choice holds no part of a secret", async () => {
  const { app } = await openPlatform(FILES);
  const gate = { run: (await app.run("choosing")).id };
  const request = { type: "decide", gate, choice: "answer", values: { key: "neither" } };
  const { message } = await app.operations.as(THE_OPERATOR).send(request);
  expect(message).toContain("2. other");
  expect(message).not.toContain(START);
});

test("an expression's error holds no part of a secret", async () => {
  const { app } = await openPlatform(FILES);
  const { id } = await app.run("casting");
  const [{ error }] = (await app.operations.as(THE_OPERATOR).view(id)).steps;
  expect(error).toContain("to a number");
  expect(error).not.toMatch(/plum|jjj/);
});

test.each([
  ["cuegate_list", {}],
  ["cuegate_validate", { workflow: "broken" }],
  ["cuegate_validate", { source: FILES["workflows/broken.yaml"] }],
])("%s blanks a secret whole (%#)", async (name, args) => {
  const { app } = await openPlatform(FILES);
  const caller = { services: app, operations: app.operations.as(THE_OPERATOR) };
  const { text } = await TOOLS.find((tool) => tool.name === name).call(caller, args);
  expect(text).toContain("[redacted]");
  expect(text).not.toContain(START);
});

test("a run still gets the real value of a default that is shown blanked", async () => {
  const { app, say } = await openPlatform(FILES);
  await say("/wf run asking topic=tea");
  expect(Number((await app.engine.follow("asking-0001")).result)).toBe(SECRET.length);
});
