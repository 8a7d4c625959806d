import { Client } from "discord.js";
import { describe, expect, test } from "vitest";
import { openApi } from "../../adapters/discord/api.js";
import { createChannels } from "../../adapters/discord/channels.js";
import { createPlatform } from "../../adapters/discord/platform.js";
import { counted, gate, held, openStage, script } from "../chat/stage.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { startDiscordServer } from "../support/discord-server.js";
import { discordAdapter } from "./adapter.js";

const ship = workflow("ship", [gate("review"), counted("finish")]);
const hello = { text: "hello", plain: "hello" };
const failureOf = (stage) => until(async () => (await stage.app.store.outbox({ status: "failed" }))[0], "a failure");

/** The sending half alone, on the server's clock. */
async function openPlatform({ onTestFinished }, options = {}) {
  const server = await startDiscordServer(options);
  const api = openApi(
    Object.assign(new Client({ intents: [], rest: { api: server.apiRoot } }), { token: server.token }),
  );
  onTestFinished(async () => {
    await server.close();
    expect(server.violations).toEqual([]);
  });
  return { server, platform: createPlatform(api, createChannels(api), () => Date.now() + server.settings.skewMs) };
}

describe.concurrent("delivery", () => {
  test("a gate left until its thread is archived is still decided, and its card rewritten", async (context) => {
    const stage = await openStage(discordAdapter, context, ship);
    const thread = stage.driver.thread();
    await stage.say("/wf run ship", stage.ann, thread);
    const card = await stage.card("", thread);
    await stage.delivered();
    stage.driver.channel(thread).archived = true;
    await stage.say("/wf gates", stage.root);
    await stage.press(await stage.card("", stage.root.address), "Approve", stage.root);
    await stage.sees("finish 1", thread);
    expect(await stage.sees("Approved by Root", thread)).toMatchObject({ id: card.id, buttons: [] });
    expect(stage.driver.calls.filter(({ body }) => body?.archived === false)).toHaveLength(1);
  });

  test("what a locked thread refuses is kept, with the cause, and can be resent", async (context) => {
    const stage = await openStage(discordAdapter, context, workflow("slow", [held("wait")]));
    const thread = stage.driver.thread();
    await stage.say("/wf run slow", stage.ann, thread);
    await stage.sees("slow-0001", thread);
    Object.assign(stage.driver.channel(thread), { archived: true, locked: true });
    stage.release();
    await stage.reaches("slow-0001", "done");
    await stage.delivered();
    await stage.ask("/wf status slow-0001", /undelivered.*the thread is locked/, stage.root);
    stage.driver.channel(thread).locked = false;
    await stage.say("/wf resend slow-0001", stage.ann, thread);
    await stage.sees("released", thread);
  });

  test.for([
    ["is over an hour old", ({ settings }) => Object.assign(settings, { skewMs: 0 })],
    ["was deleted", (driver, ann) => driver.channel(ann.address).messages.splice(0)],
  ])("a card that %s is posted anew", async ([, spoil], context) => {
    const prepare = ({ settings }) => Object.assign(settings, { skewMs: -2 * 3_600_000 });
    const stage = await openStage(discordAdapter, context, ship, { prepare });
    await stage.say("/wf run ship");
    const card = await stage.card();
    await stage.delivered();
    spoil(stage.driver, stage.ann);
    await stage.press(card, "Approve");
    await stage.sees("finish 1");
    expect((await stage.sees("Approved by Ann")).id).not.toBe(card.id);
  });

  test.for([
    ["takes no direct messages", ({ bob }) => bob.address],
    ["no channel or person has this id", () => "discord:123456789012345678"],
  ])("a report that cannot be delivered says: %s", async ([cause, addressOf], context) => {
    const files = (cast) =>
      workflow("note", [counted("work")], { notify: addressOf(cast), triggers: [{ event: "go" }] });
    const stage = await openStage(discordAdapter, context, files);
    stage.driver.channel(stage.bob.address).closed = true;
    await stage.app.emit("go");
    expect((await failureOf(stage)).error).toContain(cause);
  });

  test("a file over 10 MiB is named, with where to find it", async (context) => {
    const observe = { label: "Dump", from: { file: "dump.bin" }, as: "artifact" };
    const steps = [script("dump", "head -c 10485761 /dev/zero > dump.bin", { observe })];
    const stage = await openStage(discordAdapter, context, workflow("dump", steps));
    await stage.say("/wf run dump");
    expect(await stage.sees(/dump\.bin.*10/s)).toMatchObject({ files: [] });
  });

  test("a cut send is tried again under the same nonce, and is in doubt once Discord may have forgotten it", async (context) => {
    const { server, platform } = await openPlatform(context);
    const group = server.group();
    const tryToSend = (nonce) => platform.send(group, hello, nonce).catch(({ reason }) => reason);
    server.inject({ kind: "cut" });
    expect(await tryToSend("first")).toEqual({ kind: "unreachable", mayHaveArrived: false });
    expect([await tryToSend("first")]).toEqual(server.messages(group).map(({ id }) => id));

    server.inject({ kind: "cut" });
    await tryToSend("cut");
    await server.outage();
    await tryToSend("cut");
    await tryToSend("never-sent");
    server.settings.skewMs = 10 * 60_000;
    expect(await tryToSend("cut")).toEqual({ kind: "unreachable", mayHaveArrived: true });
    expect(await tryToSend("never-sent")).toEqual({ kind: "unreachable", mayHaveArrived: false });
  });

  test("progress leaves a channel's last request for a gate, and the one after that is never made", async (context) => {
    const { server, platform } = await openPlatform(context, { floodLimits: true });
    const [group, other] = [server.group(), server.group()];
    let sent = 0;
    const turnOf = (channel) => until(() => platform.redrawInMs(channel) === 0, "its turn");
    while (sent < 4) await turnOf(group).then(() => platform.send(group, hello, `n${sent++}`));
    await turnOf(other);
    // Far longer than a turn: until the channel's bucket is refilled.
    expect(platform.redrawInMs(group)).toBeGreaterThan(100);
    await platform.send(group, hello, "gate");
    await expect(platform.send(group, hello, "more")).rejects.toMatchObject({ reason: { kind: "rate-limited" } });
    expect(server.writes).toHaveLength(5);
  });

  test("cards that fall due together take turns, and so leave the bot's requests for gates", async (context) => {
    const { server, platform } = await openPlatform(context);
    const waits = Array.from({ length: 50 }, () => platform.redrawInMs(server.group()));
    expect(waits[0]).toBe(0);
    expect(waits.at(-1)).toBeGreaterThan(1000);
  });

  test("a burst over many channels stays under the global limit", async (context) => {
    const { server, platform } = await openPlatform(context, { floodLimits: true });
    const sends = Array.from({ length: 70 }, (_, index) => platform.send(server.group(), hello, `n${index}`));
    expect(new Set(await Promise.all(sends)).size).toBe(70);
  });
});
