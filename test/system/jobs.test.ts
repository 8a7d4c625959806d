import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { serve } from "../capabilities/server.js";
import { openStage } from "../chat/stage.js";
import { discordAdapter } from "../discord/adapter.js";
import { fillInCard } from "../support/answering.js";
import { until } from "../support/chat-driver.js";
import { startModel, toolCall } from "../support/model.js";
import { changed, recipe } from "../support/recipes.js";
import { telegramAdapter } from "../telegram/adapter.js";

const TOKEN = "erp-planted-token-1234";
const feedOf = (titles) =>
  `<rss version="2.0"><channel><title>News</title>${titles
    .map((title) => `<item><title>${title}</title><link>https://example.com/${title}</link></item>`)
    .join("")}</channel></rss>`;

describe.each([
  ["Telegram", telegramAdapter],
  ["Discord", discordAdapter],
])("on %s, with a kill in every wait", (_, adapter) => {
  async function open(context, model, files) {
    const stage = await openStage(adapter, context, {}, { built: true });
    const { driver, ann, bob, root } = stage;
    const [cat, dan] = ["Cat", "Dan"].map((name) => driver.person(name));
    const cast = { ann, bob, root, cat, dan, group: driver.group() };
    const allowed = driver.config([ann, bob, cat, dan]);
    const config = { http: false, admins: [root.address], ...allowed, agents: { default: model.agent } };
    stage.write({ "cuegate.yaml": config, ...files(cast) });
    await stage.restart();
    /** A message that is on its way at a kill may come twice, and these tests count messages. */
    const kill = () => stage.delivered().then(() => stage.restart());
    return { stage, driver, kill, ...cast };
  }

  test("the digest skips what it has sent, survives a dead feed, and says nothing when nothing is new", async (context) => {
    const titles = ["Bees", "Owls"];
    const feeds = await serve(({ url }) =>
      url === "/dead" ? { status: 500 } : feedOf(url === "/a" ? titles : ["Bats"]),
    );
    const model = await startModel(
      ({ prompt }) => `Today: ${[...new Set(prompt.match(/Bees|Owls|Bats|Eels/g))].sort()}`,
    );
    const addresses = ["a", "b", "dead"].map((path) => `${feeds.url}/${path}`).join(", ");
    const { stage, root, group, kill } = await open(context, model, ({ group }) => ({
      "workflows/team-digest.yaml": recipe("team-digest", {
        "https://example.com/feed.xml, https://example.org/atom.xml": addresses,
        '{ cron: "0 8 * * mon-fri" }': "{ event: morning }",
        "telegram:-100123": group,
      }),
    }));
    async function morning(news) {
      await stage.app.emit("morning");
      const card = await stage.card(news, root.address);
      await kill();
      expect(stage.texts(group).join()).not.toContain(news);
      await stage.press(card, "Approve", root);
      await stage.sees(news, group);
    }
    await morning("Today: Bats,Bees,Owls");
    await stage.sees("/dead", root.address);
    await stage.delivered();
    const [messages, requests] = [stage.texts(group).length, model.requests.length];
    await stage.app.emit("morning");
    await stage.reaches("team-digest-0002", "done");
    await stage.delivered();
    expect([stage.texts(group).length, model.requests.length]).toEqual([messages, requests]);
    titles.push("Eels");
    await morning("Today: Eels");
  });

  test("the shipped digest answers someone who is no admin", async (context) => {
    const feeds = await serve(() => feedOf(["Bees"]));
    const model = await startModel("Bees are back.");
    const shipped = readFileSync("workflows/digest.yaml", "utf8");
    const file = changed(shipped, { [/default: \[.*\]/.exec(shipped)[0]]: `default: [${feeds.url}]` });
    const { stage } = await open(context, model, () => ({ "workflows/digest.yaml": file }));
    await stage.ask("/wf run digest", "Bees are back.");
    await stage.say("/wf run digest");
    expect((await stage.reaches("digest-0002", "done")).result).toBe("");
  });

  test("an expense is corrected, approved by two after a reminder and an escalation, and booked once", async (context) => {
    const erp = await serve(() => '{"id": "C-17"}');
    const model = await startModel(({ messages, prompt }) => {
      if (messages.some(({ role }) => role === "tool")) return '{"vendor": "Hotel Adler", "amount": 90}';
      return toolCall("read_file", { path: /uploads\/\S+pdf/.exec(prompt)[0] });
    });
    const { stage, driver, ann, bob, dan, kill } = await open(context, model, ({ bob, cat, root, dan }) => ({
      ".env": `ERP_TOKEN=${TOKEN}`,
      "workflows/expense.yaml": recipe("expense", {
        "telegram:101, telegram:102, telegram:103": [bob, cat, root].map(({ address }) => address).join(", "),
        "telegram:104": dan.address,
        "remind: 4h": "remind: 6s",
        "after: 1d": "after: 9s",
        "https://erp.example.com": erp.url,
      }),
    }));
    const receipt = { name: "hotel.pdf", bytes: readFileSync("test/documents/fixtures/lease.pdf") };
    await stage.say("/wf run expense", ann, ann.address, [receipt]);
    const check = await stage.card("90 paid to Hotel Adler");
    await kill();
    await fillInCard(driver, ann, check, { Amount: "900" });
    const corrected = await stage.card("900 paid to Hotel Adler");
    await kill();
    await stage.press(corrected, "Approve");
    const review = await stage.card("Pay back 900", bob.address);
    await kill();
    await stage.press(review, "Approve", bob);
    await stage.sees("1 of 2", bob.address);
    await kill();
    await stage.sees("Still waiting", driver.person("Cat").address);
    const escalated = await stage.card("Pay back 900", dan.address);
    await kill();
    expect(erp.requests).toEqual([]);
    await stage.press(escalated, "Approve", dan);
    await stage.sees("Booked as C-17");
    await stage.sees("✓ Book it");
    expect(erp.requests).toMatchObject([{ method: "POST", headers: { authorization: `Bearer ${TOKEN}` } }]);
    expect(JSON.parse(erp.requests[0].body)).toEqual({ person: ann.address, vendor: "Hotel Adler", amount: 900 });
    expect(stage.messages(bob.address).flatMap(({ files }) => files.map(({ name }) => name))).toEqual(["hotel.pdf"]);
    expect(JSON.stringify([stage.logged, model.requests])).not.toContain(TOKEN);
  });

  test("of five posts three are kept and one is edited, and each goes out at its own time", async (context) => {
    const posts = ["Ants", "Bees", "Cats", "Dogs", "Eels"].map((animal) => `${animal} are wonderful.`);
    const model = await startModel(JSON.stringify({ posts }));
    const { stage, driver, ann, group, kill } = await open(context, model, ({ group }) => ({
      "workflows/posts.yaml": recipe("posts", { "telegram:-100123": group }),
    }));
    const asked = (words) =>
      stage.sees(
        ({ text, buttons }) => text.startsWith("❓") && words.every((one) => text.includes(one)) && buttons.length > 0,
      );
    await stage.say("/wf run posts topic=animals");
    const pick = await asked(["Which posts"]);
    await kill();
    await fillInCard(driver, ann, pick, { Keep: ["Ants", "Cats", "Eels"] });
    const cards = await Promise.all(["Ants", "Cats", "Eels"].map((animal) => asked(["When shall", animal])));
    await kill();
    const times = [20, 12, 16].map((seconds) => new Date(Date.now() + seconds * 1000));
    for (const [index, card] of cards.entries()) {
      const Text = index === 1 ? "Cats are *fine*." : posts[index * 2];
      await fillInCard(driver, ann, card, { Time: times[index].toISOString(), Text });
    }
    await until(async () => (await stage.app.engine.view("posts-0001")).gates.length === 0, "the answers");
    for (const words of ["Cats are", "Eels are", "Ants are"]) {
      await kill();
      await stage.sees(words, group);
    }
    await stage.sees("All the posts are out.");
    const sent = driver.writes.filter(({ kind, conversation }) => kind === "send" && conversation === group);
    expect(stage.texts(group)).toEqual([expect.stringMatching(/^Cats are \*?fine/), posts[4], posts[0]]);
    for (const [index, time] of times.toSorted((a, b) => a - b).entries())
      expect(sent[index].at).toBeGreaterThanOrEqual(+time);
  });
});
