import { expect, test } from "vitest";
import { fillInCard } from "../../support/answering.js";
import { workflow } from "../../support/app.js";
import { gate, openStage, script } from "../stage.js";

const ask = (fields, more = {}) => ({ id: "details", kind: "ask", title: "How?", fields, ...more });
const category = { name: "category", enum: ["travel", "meals"], required: true };
const amount = { name: "amount", type: "float", required: true };
const posts = [1, 2, 3, 4, 5].map(
  (number) => `Post ${number} * opens, _plainly_.\n${"word ".repeat(90)}End ${number}.`,
);
const TEXT = "  My *own* words,\nk=v <b> & all";

export function asksContract(adapter) {
  async function asked(context, fields, { inGroup = false } = {}) {
    const stage = await openStage(adapter, context, workflow("claim", [ask(fields)]));
    const place = inGroup ? stage.driver.group() : stage.ann.address;
    await stage.say("/wf run claim", stage.ann, place);
    const card = await stage.sees(({ text, buttons }) => text.startsWith("❓") && buttons.length > 0, place);
    const answers = async () => (await stage.reaches("claim-0001", "done")).steps[0].outputs;
    return { stage, card, place, answers, driver: stage.driver };
  }

  test("one choice is answered with one tap", async (context) => {
    const { stage, card, answers } = await asked(context, [category]);
    expect(card.buttons.map(({ label }) => label)).toEqual(["travel", "meals"]);
    await stage.press(card, "meals");
    expect(await answers()).toMatchObject({ category: "meals" });
    await stage.sees(/Answered by.*Category: meals/s);
    await stage.pressAndHear(card, "travel", "already answered");
  });

  test("/wf answer names a field that there is not, and otherwise answers at once", async (context) => {
    const { stage, answers } = await asked(context, [category, amount, { name: "note" }]);
    await stage.ask("/wf answer claim-0001 amont=3", 'nothing called "amont"');
    await stage.say("/wf answer claim-0001 category=meals amount=12.5");
    expect(await answers()).toMatchObject({ category: "meals", amount: 12.5 });
  });

  test("a wrong value is asked for again", async (context) => {
    const { stage, card, driver, answers } = await asked(context, [amount]);
    await stage.press(card, "Answer");
    const { ann } = stage;
    await stage.told(
      () => driver.answer(ann, ann.address, "3,400.50"),
      "Amount needs a number such as 1234.5, with no comma",
      ann,
      ann.address,
    );
    await driver.answer(ann, ann.address, "90");
    expect(await answers()).toMatchObject({ amount: 90 });
  });

  if (adapter.local) return;

  test("long options are shown whole and numbered, and several are kept", async (context) => {
    const { stage, card, driver, answers } = await asked(context, [{ name: "keep", type: "list", enum: posts }]);
    for (const [index, post] of posts.entries()) expect(stage.texts().join("\n")).toContain(`${index + 1}. ${post}`);
    await fillInCard(driver, stage.ann, card, { Keep: ["1. ", "3. ", "4. "] });
    expect((await answers()).keep).toEqual([posts[0], posts[2], posts[3]]);
  });

  test("a choice, a corrected default, text and a file make one answer", async (context) => {
    const fields = [
      category,
      { ...amount, default: 12 },
      { name: "note" },
      { name: "receipt", type: "file", required: true },
    ];
    const { stage, card, driver, answers } = await asked(context, fields);
    const Receipt = { name: "taxi.txt", bytes: Buffer.from("paid") };
    await fillInCard(driver, stage.ann, card, { Category: "travel", Amount: "21", Note: "late", Receipt });
    const receipt = expect.stringMatching(/^uploads\/.*taxi\.txt$/);
    expect(await answers()).toMatchObject({ category: "travel", amount: 21, note: "late", receipt });
  });

  test("half-given answers outlast a restart, and two people's do not mix", async (context) => {
    const { stage, card, place, driver, answers } = await asked(context, [category, amount], { inGroup: true });
    driver.reply(stage.ann, card, "category=travel");
    const forAnn = await stage.sees(/How\? · Ann\nAmount/, place);
    driver.reply(stage.bob, card, "category=meals");
    const forBob = await stage.sees(/How\? · Bob\nAmount/, place);
    await stage.delivered();
    await stage.restart();
    await stage.told(async () => driver.reply(stage.bob, forAnn, "1"), "someone else", stage.bob, place);
    driver.reply(stage.ann, forAnn, "7");
    expect(await answers()).toEqual({ category: "travel", amount: 7, by: stage.ann.address });
    await stage.told(async () => driver.reply(stage.bob, forBob, "9"), "already answered by Ann", stage.bob, place);
  });

  const review = (more) =>
    workflow("ship", [
      script("draft", "printf 'First draft'"),
      gate("review", { summary: "{{steps.draft.result}}", edit: ["draft"], reviseTo: "draft", ...more }),
    ]);

  test("Edit offers the present text, and takes the person's exactly", async (context) => {
    const stage = await openStage(adapter, context, review({}));
    const { driver, ann } = stage;
    await stage.say("/wf run ship");
    await stage.press(await stage.card(), "Edit");
    if (driver.fill) expect(JSON.stringify(await driver.form(ann))).toContain("First draft");
    else await stage.sees(/It now says:\nFirst draft/);
    await driver.answer(ann, ann.address, TEXT);
    await stage.press(await stage.card("Edited by Ann"), "Approve");
    expect((await stage.reaches("ship-0001", "done")).result).toBe(TEXT);
  });

  test("a reply to a gate's card decides nothing until its writer taps", async (context) => {
    const stage = await openStage(adapter, context, review({}));
    const place = stage.driver.group();
    await stage.say("/wf run ship", stage.ann, place);
    stage.driver.reply(stage.ann, await stage.card("", place), "shorter");
    const offer = await stage.sees("Nothing is decided yet", place);
    await stage.pressAndHear(offer, "revision", "someone else", stage.bob);
    expect((await stage.app.engine.view("ship-0001")).gates).toMatchObject([{ round: 1 }]);
    await stage.press(offer, "revision");
    await stage.sees(/Sent back for changes by Ann.*shorter/s, place);
  });

  test("approvals are counted by name, and buttons go only to those who may press them", async (context) => {
    const files = ({ bob, root }) => review({ approvers: [bob.address, root.address], approvals: 2 });
    const stage = await openStage(adapter, context, files);
    const { bob, root } = stage;
    for (const person of [bob, root]) await stage.ask("/wf status", "Nothing has run", person);
    await stage.say("/wf run ship");
    const watched = await stage.sees("Needs 2 approvals");
    const silent = !adapter.alwaysSounds;
    expect(watched).toMatchObject({ buttons: [], silent, text: expect.stringContaining("For Bob and Root") });
    await stage.press(await stage.card("from Ann", bob.address), "Approve", bob);
    const counted = await stage.sees("Approved by Bob · 1 of 2", bob.address);
    expect(counted.buttons.map(({ label }) => label)).not.toContain("Approve");
    await stage.press(await stage.card("1 of 2", root.address), "Approve", root);
    await stage.sees("Approved by Bob and Root");
  });

  test("a reminder points to the card, and an escalation brings the card to someone else", async (context) => {
    const files = ({ bob }) => review({ remind: "1s", escalate: { after: "2s", to: [bob.address] } });
    const stage = await openStage(adapter, context, files);
    await stage.say("/wf run ship");
    const card = await stage.card();
    expect(await stage.sees("Still waiting: Ship it?")).toMatchObject({ replyTo: card.id, buttons: [], silent: false });
    await stage.press(await stage.card("Overdue", stage.bob.address), "Approve", stage.bob);
    await stage.reaches("ship-0001", "done");
  });
}
