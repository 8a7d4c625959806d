import { expect, test } from "vitest";
import { openApp, workflow } from "../support/app.js";
import { call, script } from "../support/steps.js";

test("a card is filed without the secrets that a step printed, as a document is", async () => {
  const said = "{{steps.log.result}}";
  const steps = [
    script("log", 'echo "used $ERP"', { secrets: ["ERP"] }),
    call("card", "upsert_context_card", { collection: "notes", keys: ["erp"], title: said, body: said }),
  ];
  const app = await openApp({ ...workflow("flow", steps), ".env": "ERP=plum-4711-jam" });
  const card = await app.knowledge.read((await app.run("flow")).steps[1].outputs.card_id);
  expect(card).toMatchObject({ title: "used [redacted]", text: "used [redacted]" });
});
