import { expect, test } from "vitest";
import { THE_OPERATOR } from "../../src/operations/caller.js";
import { gate, openStage } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { telegramAdapter } from "../telegram/adapter.js";
import { INTERFACES } from "./interfaces.js";

/**
 * Who may do what. The initiator starts each run in a group, where everyone then tries, unless the row says that they
 * try from their private chats. The initiator and the colleague may use the bot, and the stranger may not.
 */
const TABLE = [
  // action, workflow, who may
  ["start", "open", "operator admin initiator colleague"],
  ["start", "allow-initiator", "operator initiator"],
  ["see", "open", "operator admin initiator colleague"],
  ["see", "open", "operator admin", "in private"],
  ["see", "approver-colleague", "operator admin colleague", "in private"],
  ["decide", "open", "operator admin initiator colleague"],
  ["decide", "allow-initiator", "operator admin initiator"],
  ["decide", "approver-colleague", "colleague"],
  ["decide", "approver-admins", "operator admin"],
  ["decide", "not-initiator", "admin colleague"],
  ["override", "approver-colleague", "operator colleague"],
  ["permit", "asks", "operator admin initiator"],
  ["tell", "listens", "operator admin initiator"],
  ["cancel", "open", "operator admin initiator colleague"],
  ["cancel", "allow-initiator", "operator admin initiator"],
  ["cancel", "approver-colleague", "operator admin", "in private"],
  ["resume", "allow-initiator", "operator admin initiator"],
  ["previewResume", "edited", "operator admin initiator"],
  ["schedule", "open", "operator admin initiator colleague"],
  ["schedule", "allow-initiator", "operator initiator"],
  ["unschedule", "open", "operator admin initiator"],
  ["resend", "allow-initiator", "operator admin initiator"],
  ["administer", "spare", "operator admin"],
];
/** Whoever a model or a step acts for, it may not do these. */
const NEEDS_A_PERSON = ["decide", "override", "permit", "tell"];

function files({ ann, bob }) {
  const gated = (name, rules = {}, fields = {}) =>
    workflow(name, [gate("sign-off", { title: "sign-off", ...rules })], { concurrency: "parallel", ...fields });
  const allow = [ann.address];
  return {
    ...gated("open"),
    ...gated("spare"),
    ...gated("edited", {}, { allow }),
    ...gated("allow-initiator", {}, { allow }),
    ...gated("approver-colleague", { approvers: [bob.address] }),
    ...gated("approver-admins", { approvers: ["admins"] }),
    ...gated("not-initiator", { notInitiator: true }),
    ...workflow("asks", [{ id: "work", kind: "agent", prompt: "Work" }], { concurrency: "parallel", allow }),
    ...workflow("listens", [{ id: "work", kind: "agent", prompt: "Work" }], { concurrency: "parallel" }),
  };
}

const asking = {
  open: async (briefing) => ({
    traits: {},
    ask: async () => ({ text: String(await briefing.askPermission("rm notes.txt")) }),
  }),
};

/** What each action needs of its run, and how to tell from the store that it was done. */
function effects({ app: { store, engine, operations }, ann, write }) {
  const schedules = () => operations.as(THE_OPERATOR).schedules("all");
  const cancel = (run) => engine.send({ type: "cancel", run, by: THE_OPERATOR.user });
  const header = async (run) => (await store.header(run)).run;
  const isDecided = async ({ run }) => (await store.gates({ run }))[0].status === "decided";
  const failed = (run) => store.outbox({ run, status: "failed" });
  return {
    start: { was: async ({ workflow, runsBefore }) => (await store.runs({ workflow, limit: 99 })).length > runsBefore },
    see: { was: (_target, shown) => shown.includes("sign-off") },
    decide: { was: isDecided },
    override: { was: isDecided },
    permit: {
      was: async ({ run }) =>
        (await store.outbox({ run })).some(({ notice }) => notice.permission?.decision?.choice === "deny"),
    },
    tell: { was: async ({ run }) => (await engine.activity(run)).some(({ type }) => type === "told") },
    cancel: { was: async ({ run }) => (await header(run)).status === "cancelled" },
    resume: {
      prepare: cancel,
      was: async ({ run }) => (await header(run)).resumes === 1,
    },
    previewResume: {
      async prepare(run) {
        await cancel(run);
        const fields = { concurrency: "parallel", allow: [ann.address], description: `Edited after ${run}` };
        write(workflow("edited", [gate("sign-off", { title: "sign-off" })], fields));
        await until(async () => (await engine.view(run)).isEdited, "the edit to be noticed");
      },
      was: (_target, shown) => shown.includes("sign-off"),
    },
    schedule: {
      async was() {
        const made = await schedules();
        for (const { id } of made) await operations.as(THE_OPERATOR).unschedule(id);
        return made.length > 0;
      },
    },
    unschedule: { was: async ({ schedule }) => !(await schedules()).some(({ id }) => id === schedule) },
    resend: {
      async prepare(run) {
        await until(async () => (await store.outbox({ run, status: "pending" })).length === 0, "its messages");
        const [entry] = await store.outbox({ run });
        await store.settle(entry, { status: "failed", attempts: 1, error: "blocked" });
      },
      was: async ({ run }) => (await failed(run)).length === 0,
    },
    administer: { was: async ({ workflow }) => (await store.record("enabled", workflow)) === false },
  };
}

test.for(Object.entries(INTERFACES))("%s keeps to the table of who may do what", async ([, using], context) => {
  const { adapter = telegramAdapter, isAutomated, hasNoConversations } = using;
  const config = { http: { port: 0 }, maxAgents: 20 };
  const written = adapter.local ? () => files({ ann: { address: "chat:ann" }, bob: { address: "chat:bob" } }) : files;
  const stage = await openStage(adapter, context, written, { config, agents: { default: asking } });
  const { app, ann, bob, root, eve, driver } = stage;
  const people = { operator: ann, admin: root, initiator: ann, colleague: bob, stranger: eve };
  const actions = await using.open({ stage, people, onTestFinished: context.onTestFinished });
  const user = { id: adapter.local ? "chat:ann" : ann.address };

  async function attempt(action, workflow, who, isInPrivate) {
    const { prepare, was } = effects(stage)[action];
    // A new one each time, since Slack lets a channel have only one message a second.
    const group = adapter.local ? ann.address : driver.group();
    const conversation = isInPrivate ? people[who].address : group;
    const target = { workflow, conversation, runsBefore: (await app.store.runs({ workflow, limit: 99 })).length };
    if (action === "administer") await app.operations.as(THE_OPERATOR).admin.setEnabled(workflow, true);
    if (action === "unschedule") {
      const reminder = { timing: { at: Date.now() + 3_600_000 }, zone: "UTC", said: "later", inputs: {}, text: "Tea" };
      const owner = app.operations.as({ user, conversation: group, authorised: true });
      target.schedule = (await owner.schedule(reminder)).id;
      expect(target.schedule).toBeDefined();
    } else if (!["start", "schedule", "administer"].includes(action)) {
      const trigger = { source: "chat", user, conversation: group };
      target.run = (await app.engine.send({ type: "start", workflow, inputs: {}, trigger })).run.id;
      if (action !== "permit" && action !== "tell") await app.engine.follow(target.run);
      await prepare?.(target.run);
    }
    return was(target, await actions[action](who, target));
  }

  for (const [action, workflow, mayAct, isInPrivate] of TABLE) {
    if (!actions[action] || (isInPrivate && hasNoConversations)) continue;
    const didAct = [];
    for (const who of using.people) if (await attempt(action, workflow, who, isInPrivate)) didAct.push(who);
    const expected = isAutomated && NEEDS_A_PERSON.includes(action) ? [] : mayAct.split(" ");
    // In a group, an admin's model may do only what a colleague may.
    const ranked = (who) => (who === "admin" && isAutomated && !isInPrivate ? "colleague" : who);
    expect
      .soft(didAct, `${action} ${workflow} ${isInPrivate ?? ""}`)
      .toEqual(using.people.filter((who) => expected.includes(ranked(who))));
  }
});
