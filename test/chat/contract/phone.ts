import { expect, test } from "vitest";
import { workflow } from "../../support/app.js";
import { gate, openStage, script } from "../stage.js";

export function phoneContract(adapter) {
  if (adapter.alwaysSounds) return;

  test("a run with one gate makes two sounds, however much it posts", async (context) => {
    const steps = [
      script("draft", "echo a > a.csv; echo b > b.csv; echo drafted", { observe: { label: "Draft" } }),
      gate("review", { summaryFrom: "*.csv" }),
      script("finish", "seq 1 1200"),
    ];
    const stage = await openStage(adapter, context, workflow("ship", steps));
    await stage.say("/wf run ship");
    await stage.card();
    await stage.say("/wf approve ship-0001");
    await stage.sees(/1200.*done/s);
    await stage.delivered();
    const heard = stage.messages().filter(({ silent }) => !silent);
    expect(stage.messages().length).toBeGreaterThan(6);
    expect(heard.map(({ text }) => text)).toEqual([
      expect.stringContaining("Ship it?"),
      expect.stringMatching(/^\W*1\n2/),
    ]);
  });
}
