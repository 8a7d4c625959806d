// Takes a real bot through pairing, a question, files, a revision, a kill and an approval, with a person at the chat.
// Usage: SMOKE_DISCORD_TOKEN=... SMOKE_TELEGRAM_TOKEN=... node test/live/smoke.mjs
// The variables are its own, so that it never borrows the token of a bot that is in service.
import { existsSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { execa } from "execa";

const PATIENCE_MS = 5 * 60_000;
const RUN = "smoke-0001";
/** One grey pixel. */
const PICTURE = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";

const artifact = (label, file) => ({ label, from: { file }, as: "artifact" });
const WORKFLOW = {
  name: "smoke",
  description: "Checks this bot",
  inputs: [{ name: "word", required: true, description: "Any word" }],
  sequential: true,
  steps: [
    { id: "picture", kind: "script", run: 'cp "$HOME/pixel.png" .', observe: artifact("A grey pixel", "pixel.png") },
    {
      id: "draft",
      kind: "script",
      run: 'echo "$WF_INPUT_WORD" | tee word.txt',
      observe: artifact("Your word", "word.txt"),
    },
    {
      id: "review",
      kind: "gate",
      title: "Is this readable?",
      summary: "**Bold**, a_b, 2 * 3, Array<string> & @everyone\n\n| City | Rain |\n|---|--:|\n| Oslo | 763 |",
      reviseTo: "draft",
    },
    { id: "finish", kind: "script", run: "echo The smoke test is over" },
  ],
};

const cli = fileURLToPath(new URL(`../../${process.env.CUEGATE_BUILD ?? "dist"}/cli.cjs`, import.meta.url));
const setting = (platform, name) => process.env[`SMOKE_${platform.toUpperCase()}_${name}`];
const platforms = ["discord", "telegram"].filter((platform) => setting(platform, "TOKEN"));
if (platforms.length === 0 || !existsSync(cli)) {
  console.error("Run npm run build, and set SMOKE_DISCORD_TOKEN, SMOKE_TELEGRAM_TOKEN or both.");
  process.exit(2);
}

const interrupted = new AbortController();
for (const signal of ["SIGINT", "SIGTERM"]) process.once(signal, () => interrupted.abort());

for (const platform of platforms) {
  const home = mkdtempSync(join(tmpdir(), "cuegate-smoke-"));
  try {
    await smoke(platform, home);
    console.log(
      `${platform}: passed. Check by eye that the pixel is a picture, the table lines up and nobody was pinged.`,
    );
  } catch (error) {
    console.error(`${platform}: failed. ${error.message}`);
    process.exitCode = 1;
  } finally {
    rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function smoke(platform, home) {
  mkdirSync(join(home, "workflows"));
  writeFileSync(join(home, "workflows/smoke.yaml"), JSON.stringify(WORKFLOW));
  writeFileSync(join(home, "pixel.png"), PICTURE, "base64");
  const config = { http: false, [platform]: { apiRoot: setting(platform, "API_ROOT") } };
  writeFileSync(join(home, "cuegate.yaml"), JSON.stringify(config));
  const token = { [`${platform.toUpperCase()}_BOT_TOKEN`]: setting(platform, "TOKEN") };
  const env = { PATH: process.env.PATH, HOME: home, CUEGATE_HOME: home, ...token };
  const cuegate = (...args) =>
    execa(process.execPath, [cli, ...args], { env, extendEnv: false, reject: false, all: true, stdin: "ignore" });

  const doctor = await cuegate("doctor");
  console.log(doctor.all);
  if (doctor.failed) throw new Error("cuegate doctor found an error.");

  let bot;
  let log = "";
  function startBot() {
    bot = cuegate("start");
    bot.all.on("data", (chunk) => (log += chunk));
  }

  async function until(instruction, find) {
    console.log(`${platform}: ${instruction}`);
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline && bot.exitCode === null; ) {
      const found = await find();
      if (found) return found;
      await sleep(1000, undefined, { signal: interrupted.signal });
    }
    throw new Error(`It got no further than: ${instruction}\nThe bot printed:\n${log}`);
  }

  /** Whether the run is so, and has delivered all that it had to say. */
  async function reached(status, decisions) {
    const run = JSON.parse((await cuegate("show", RUN, "--json")).stdout);
    const undelivered = run.deliveries?.find((delivery) => delivery.status === "failed");
    if (undelivered) throw new Error(`A message was not delivered: ${undelivered.error}`);
    if (run.finishedAt && run.status !== status) throw new Error(`The run is ${run.status} too soon.`);
    const isThere = run.status === status && run.decisions.length === decisions;
    return isThere && run.deliveries.every((delivery) => delivery.status === "sent");
  }

  startBot();
  try {
    const [pairing] = await until("Starting the bot.", () => /\/(wf pair|start) [\w-]+/.exec(log));
    await until(`Send it: ${pairing}`, () => log.includes("is now the admin"));
    await until("Send /wf run smoke, and give any word when it asks.", () => reached("waiting", 0));
    await until("Press Revise, and give any feedback.", () => reached("waiting", 1));
    bot.kill("SIGKILL");
    await bot;
    log = "";
    startBot();
    await until("Killing the bot, and starting it again.", () => /connected/i.test(log));
    await until("Press Approve on the newest card.", () => reached("done", 2));
  } finally {
    bot.kill("SIGTERM");
    await bot;
  }
}
