// A recording here holds its own words, which the transcription server gives back.
import { expect, test } from "vitest";
import { agentOf, gate, openStage, script } from "../chat/stage.js";
import { discordAdapter } from "../discord/adapter.js";
import { serve } from "../network/proxy-server.js";
import { workflow } from "../support/app.js";
import { until } from "../support/chat-driver.js";
import { telegramAdapter } from "../telegram/adapter.js";

const ADAPTERS = { telegram: telegramAdapter, discord: discordAdapter };
const taking = (name, input, run) => workflow(name, [script("a", run)], { inputs: [{ required: true, ...input }] });
const FILES = {
  ...taking("note", { name: "words" }, 'echo "noted: $WF_INPUT_WORDS"'),
  ...taking("keep", { name: "doc", type: "file" }, 'echo "$(basename "$WF_INPUT_DOC"): $(cat "$WF_INPUT_DOC")"'),
};

async function transcriber(reply = (_words) => undefined) {
  const calls = [];
  const port = await serve(async (request, response) => {
    const { headers, url } = request;
    const form = await new Response(Buffer.concat(await request.toArray()), { headers }).formData();
    const words = await form.get("file").text();
    calls.push({ url, words, key: headers.authorization, model: form.get("model"), name: form.get("file").name });
    const [status, body] = (await reply(words)) ?? [200, { text: ` ${words}` }];
    response.writeHead(status).end(JSON.stringify(body));
  });
  return { calls, config: { transcribe: { model: "whisper-1", baseUrl: `http://127.0.0.1:${port}/v1` } } };
}

function speak({ driver, ann }, words, { person = ann, conversation = person.address, caption = "", replyTo } = {}) {
  const file = { name: "voice-message.ogg", bytes: Buffer.from(words) };
  if (driver.platform === "discord") {
    driver.post(person, conversation, "", { files: [file], flags: 1 << 13 });
    return;
  }
  const { file_name: _, ...voice } = driver.media(file).document;
  const answered = replyTo && { message_id: Number(replyTo.id), from: driver.me, text: replyTo.text };
  driver.post(person, conversation, { voice, caption: caption || undefined, reply_to_message: answered });
}

/** Telegram's privacy mode would keep a group's messages from the bot. */
const prepare = ({ settings }) => {
  settings.privacy = false;
};
const bind = (stage, conversation) => stage.ask("/wf bind note", /note/, stage.root, conversation);

test.for(Object.keys(ADAPTERS))(
  "on %s a voice note is text, and holds up only its sender",
  async (platform, context) => {
    let release = () => {};
    const held = new Promise((resolve) => (release = resolve));
    const { config, calls } = await transcriber(() => held);
    const stage = await openStage(ADAPTERS[platform], context, FILES, { config, prepare });
    const { ann, bob, eve, driver } = stage;
    const group = driver.group();
    await bind(stage, group);
    speak(stage, "from a stranger", { person: eve, conversation: group });
    speak(stage, "/wf cancel 周报", { conversation: group });
    await stage.say("typed after", ann, group);
    await stage.say("from Bob", bob, group);
    await stage.sees("noted: from Bob", group);
    await until(() => calls.length > 0, "a transcription");
    expect(await stage.runIds()).toHaveLength(1);
    release();
    await stage.sees("noted: typed after", group);
    expect(
      stage
        .texts(group)
        .join("\n")
        .match(/noted: .*/g),
    ).toEqual(["noted: from Bob", "noted: wf cancel 周报", "noted: typed after"]);
    expect(calls).toMatchObject([
      { url: "/v1/audio/transcriptions", model: "whisper-1", name: "voice.ogg", key: undefined },
    ]);
  },
);

test.for(Object.keys(ADAPTERS))(
  "on %s a voice note outlasts SIGKILL during its transcription",
  async (platform, context) => {
    const { config, calls } = await transcriber(() => (calls.length === 1 ? new Promise(() => {}) : undefined));
    const stage = await openStage(ADAPTERS[platform], context, FILES, { config, built: true });
    await bind(stage, stage.root.address);
    speak(stage, "do not lose me", { person: stage.root });
    await until(() => calls.length > 0, "a transcription");
    await stage.say("nor me", stage.root);
    await stage.ask("/wf list", "note");
    // Discord sends nothing twice, so a message outlasts a kill only once it is in the journal.
    const journal = `${platform}-inbox:${stage.driver.me.id}`;
    await until(async () => (await stage.app.store.records(journal)).length >= 2, "both messages in the journal");
    await stage.restart();
    await stage.sees("noted: do not lose me", stage.root.address);
    await stage.sees("noted: nor me", stage.root.address);
    expect(await stage.runIds()).toHaveLength(2);
  },
);

test("a voice note answers a question, fills a file input, and is a command's text", async (context) => {
  const stage = await openStage(telegramAdapter, context, FILES, { config: { transcribe: { command: ["cat"] } } });
  await stage.say("/note");
  speak(stage, "an answer", { replyTo: await stage.sees('needs "words"') });
  await stage.sees("noted: an answer");
  await stage.say("/keep");
  speak(stage, "a file", { replyTo: await stage.sees('needs "doc"') });
  await stage.sees(/voice-\d+\.txt: a file/);
  speak(stage, "with a caption", { caption: "/keep" });
  await stage.sees(/txt: with a caption/);
  speak(stage, 'say x="1', { caption: "/note" });
  await stage.sees('noted: say x="1');
});

test("a voice note is the feedback for a revision", async (context) => {
  const files = workflow("draft", [
    { id: "a", kind: "agent", prompt: "Write." },
    gate("review", { dependsOn: "a", reviseTo: "a", summary: "{{steps.a.result}}" }),
  ]);
  const agents = { default: agentOf(({ prompt }) => (prompt.includes("make it shorter") ? "Short." : "Long.")) };
  const stage = await openStage(telegramAdapter, context, files, { agents, config: (await transcriber()).config });
  await stage.say("/draft");
  await stage.press(await stage.card(), "Revise");
  speak(stage, "make it shorter", { replyTo: await stage.sees(/What should change/) });
  await stage.card("Short.");
});

test("talk that nothing would read is not transcribed", async (context) => {
  const { config, calls } = await transcriber();
  const stage = await openStage(telegramAdapter, context, FILES, { config, prepare });
  const group = stage.driver.group();
  speak(stage, "between us", { conversation: group });
  await stage.ask("/note later", "noted: later", stage.ann, group);
  expect(calls).toEqual([]);
});

test("the sender is told why there is no transcript, and what to do", async (context) => {
  const refusals = { long: [400, { error: { message: "Audio is too long." } }], key: [401, {}] };
  const { config } = await transcriber((words) => refusals[words]);
  const stage = await openStage(telegramAdapter, context, FILES);
  const { ann, driver } = stage;
  const hears = (words, wanted) => stage.told(async () => speak(stage, words), wanted, ann, ann.address);
  await hears("hello", /transcribe: \{ model: whisper-1 \}.*cuegate.yaml/s);
  for (const [transcribe, words, wanted] of [
    [config.transcribe, "long", "answered 400 with no transcript: Audio is too long. Check transcribe"],
    [config.transcribe, "key", "rejected the API key. Check transcribe.apiKey"],
    [config.transcribe, "[BLANK_AUDIO]", "No words"],
    [
      { ...config.transcribe, model: "other", apiKey: "sk-4471\u200babcd" },
      "hello",
      "transcribe.apiKey in cuegate.yaml must be one line of ASCII",
    ],
    [{ command: ["no-such-program"] }, "hello", /no-such-program.*not found. Check transcribe.command/],
  ]) {
    stage.write({ "cuegate.yaml": { ...driver.config([ann]), transcribe } });
    await until(() => stage.app.config.transcribe?.model === transcribe.model, "the new config");
    await hears(words, wanted);
  }
});
