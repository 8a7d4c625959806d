import { expect, test } from "vitest";
import { agentOf, counted, gate, openStage, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { telegramAdapter } from "../telegram/adapter.js";

function latch() {
  let resolve = () => {};
  const promise = new Promise((done) => {
    resolve = done;
  });
  return { promise, resolve };
}

const RUN = "claim-0001";
const claim =
  (steps, rules = ({ bob }) => ({ approvers: [bob.address] })) =>
  (people) =>
    workflow("claim", [counted("read"), gate("review", rules(people)), ...steps], { sequential: true });

/** Ann starts the run, and Bob approves it. */
async function approved(context, files, options = {}) {
  const stage = await openStage(telegramAdapter, context, files, options);
  await stage.say("/wf run claim");
  await stage.press(await stage.card("", stage.bob.address), "Approve", stage.bob);
  return stage;
}

test("what another approved is not done twice at the word of whoever asked, unless it is approved again", async (context) => {
  const stage = await approved(context, claim([counted("pay")]));
  await stage.reaches(RUN, "done");
  await stage.ask(`/wf resume ${RUN} from=pay`, "only an admin may now have its finished steps run again");
  stage.write(claim([counted("pay", { env: { NEW: "1" } })]));
  await expect.poll(async () => (await stage.app.engine.view(RUN)).isEdited).toBe(true);
  await stage.ask(`/wf resume ${RUN} version=latest`, "only an admin may now");
  expect(stage.runsOf("pay")).toBe(1);

  await stage.say(`/wf resume ${RUN} from=pay`, stage.root);
  await expect.poll(() => stage.runsOf("pay")).toBe(2);
  await stage.reaches(RUN, "done");
  await stage.say(`/wf resume ${RUN} from=read`);
  await stage.reaches(RUN, "waiting");
  expect(stage.runsOf("pay")).toBe(2);
});

test("a step that failed behind such a gate may be tried again, also with the mended file", async (context) => {
  const files = (last) => claim([counted("pay"), script("note", last)]);
  const stage = await approved(context, files("false"));
  await stage.reaches(RUN, "partial-failed");
  stage.write(files("echo noted"));
  await expect.poll(async () => (await stage.app.engine.view(RUN)).isEdited).toBe(true);
  await stage.say(`/wf resume ${RUN} from=note version=latest`);
  await stage.reaches(RUN, "done");
  expect(stage.runsOf("pay")).toBe(1);
});

test("someone who approved their own run may run its steps again", async (context) => {
  const files = claim([counted("pay")], () => ({}));
  const stage = await openStage(telegramAdapter, context, files);
  await stage.say("/wf run claim");
  await stage.press(await stage.card(), "Approve");
  await stage.reaches(RUN, "done");
  await stage.say(`/wf resume ${RUN} from=pay`);
  await expect.poll(() => stage.runsOf("pay")).toBe(2);
});

test("an agent that carries out what another approved takes no new orders, and still has its question answered", async (context) => {
  const [working, asking] = [latch(), latch()];
  const agent = agentOf(async (_turn, { askPerson }) => {
    working.resolve();
    await asking.promise;
    return `paid from ${await askPerson("Which account?")}`;
  });
  const steps = [{ id: "pay", kind: "agent", prompt: "Pay", tools: ["ask"] }];
  const stage = await approved(context, claim(steps), { agents: { default: agent } });
  await working.promise;
  await stage.ask(`/wf tell ${RUN} Make it 9000`, "only an admin may now direct its agents");
  asking.resolve();
  await stage.sees("Which account?");
  await stage.say(`/wf tell ${RUN} petty cash`);
  expect((await stage.reaches(RUN, "done")).result).toBe("paid from petty cash");
});
