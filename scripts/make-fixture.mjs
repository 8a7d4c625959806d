// Has a released Cuegate fill a home with work in every state, and saves it for the upgrade tests of later versions.
// Usage: npx tsx scripts/make-fixture.mjs RELEASE, a built checkout of that release. It needs Debian's PostgreSQL.
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import Sqlite from "better-sqlite3";
import { execa } from "execa";
import { until } from "../test/support/chat-driver.ts";
import { startPostgres } from "../test/support/postgres.ts";
import { startTelegramServer } from "../test/support/telegram-server.ts";

if (!process.argv[2] || !existsSync(join(process.argv[2], "dist/cli.cjs"))) {
  console.error("Usage: npx tsx scripts/make-fixture.mjs RELEASE, a folder with a built dist/cli.cjs");
  process.exit(2);
}
const release = realpathSync(process.argv[2]);
const home = realpathSync(mkdtempSync(join(tmpdir(), "cuegate-fixture-")));
/** The tests put their own folder in place of /HOME, or leave it to stand for a home that was moved. */
const STAND_INS = [
  [home, "/HOME"],
  [release, "/RELEASE"],
];

const script = (id, run) => ({ id, kind: "script", run });
const gate = (more) => ({ id: "review", kind: "gate", timeout: "3650d", ...more });
const say = (text, more) => ({ id: "say", kind: "capability", call: "send_message", with: { text, ...more } });
const each = (count, step) => ({ id: "each", kind: "map", over: { range: count }, concurrency: 1, do: [step] });
const writer = (more) => ({ id: "write", kind: "agent", prompt: "Write.", ...more });
const WORKFLOWS = {
  publish: {
    concurrency: "queue",
    steps: [
      script("draft", 'echo "周报 of $WF_RUN_ID" > draft.md'),
      {
        id: "file",
        kind: "capability",
        call: "ingest_to_collection",
        with: { collection: "drafts", path: "draft.md" },
      },
      gate({ title: "Publish it?", summaryFrom: "draft.md", reviseTo: "draft", approvers: ["admins"] }),
      script("publish", "false\ncat draft.md"),
    ],
  },
  payslip: {
    inputs: { doc: { type: "file" } },
    steps: [gate({ title: "Read it?" }), script("read", 'cat "$WF_INPUT_DOC"')],
  },
  batch: {
    steps: [
      each(4, script("item", 'echo "$WF_ITEM" >> ran; [ "$WF_ITEM" -lt 2 -o -e mended ] && echo "item $WF_ITEM"')),
    ],
  },
  numbers: { steps: [script("list", "yes line | head -n 20000")] },
  count: {
    steps: [script("list", "yes line | head -n 5000"), gate(), script("count", 'echo "$WF_STEP_LIST_RESULT" | wc -l')],
  },
  notes: { steps: [gate(), each(2, writer({ out: "note.md", tools: ["fetch"] }))] },
  slow: {
    steps: [
      script("a", "echo a >> ran"),
      script("b", "touch begun; until [ -e go ]; do sleep 0.05; done; echo finished"),
    ],
  },
  refused: { steps: [say("The refused message")] },
  unsent: { steps: [say("The unsent message", { to: "telegram:7000000001" })] },
};

const telegram = await startTelegramServer();
const [ann, bob] = ["Ann", "Bob"].map(telegram.person);
const write = (name, value) => writeFileSync(join(home, name), JSON.stringify(value));
const env = { PATH: process.env.PATH, HOME: home, CUEGATE_HOME: home, LANG: "C.UTF-8" };
const cuegate = (...args) =>
  execa(process.execPath, [join(release, "dist/cli.cjs"), ...args], {
    env,
    extendEnv: false,
    stdin: "ignore",
    all: true,
    reject: false,
  });
const sees = ({ address }, words) =>
  until(
    () => telegram.messages(address).find(({ text }) => text.includes(words)),
    () => `"${words}" in ${JSON.stringify(telegram.messages(address))}`,
  );

async function ask(person, text, answer, files) {
  await telegram.say(person, person.address, text, files);
  await sees(person, answer);
}

async function runTo(workflow, exitCode) {
  const result = await cuegate("run", workflow);
  if (result.exitCode !== exitCode) throw new Error(`${workflow} gave ${result.exitCode}: ${result.all}`);
}

async function work(bot) {
  let output = "";
  bot.all.on("data", (chunk) => (output += chunk));
  await telegram.ready();
  const code = await until(() => /start ([\w-]{14})/.exec(output)?.[1], "the pairing code");
  await ask(ann, `/wf pair ${code}`, "Paired");
  await ask(ann, "/wf run publish", "Publish it?");
  await ask(ann, "/wf run publish", "publish-0002");
  const slip = (text) => [{ name: "slip.txt", bytes: Buffer.from(text) }];
  await ask(ann, "/wf run payslip", "Read it?", slip("Ann earns 9"));
  await ask(ann, "/wf approve payslip-0001", "Ann earns 9");
  await ask(bob, "/wf run payslip", "Read it?", slip("Bob earns 8"));
  await ask(bob, "/wf bind helper", "helper");
  await ask(bob, "My cat is called Miso.", "Noted.");
  await ask(ann, "/wf run batch", "batch-0001");
  await runTo("numbers", 0);
  await runTo("count", 3);
  // Two versions of a file, of which the later spells out what the earlier had by default.
  await runTo("notes", 3);
  await cuegate("cancel", "notes-0001");
  const steps = [gate(), each(2, writer({ out: "note.md", tools: ["fetch", "files"] }))];
  write("workflows/notes.yaml", { sequential: true, steps });
  await runTo("notes", 3);
  telegram.inject({ kind: "error", status: 403, containing: "The refused message" });
  await ask(ann, "/wf run refused", "refused-0001");
  await ask(ann, "/wf run slow", "slow-0001");
  await until(() => existsSync(join(home, "workspaces/slow/begun")), "the slow step");
  const store = new Sqlite(join(home, "cuegate.db"), { readonly: true });
  const count = (condition) => store.prepare(`SELECT COUNT(*) FROM outbox WHERE ${condition}`).pluck().get();
  await until(() => count("status = 'pending'") === 0 && count("status = 'failed'") === 1, "the outbox to empty");
  await telegram.outage();
  await runTo("unsent", 0);
  await until(() => count("status = 'pending' AND receipt IS NOT NULL") > 0, "a failed try at delivery");
  store.close();
}

/** Gives the release's own backup, without this machine's paths, and its schema's number. */
async function saveSqlite() {
  const [backup, clean] = ["backup.db", "clean.db"].map((name) => join(home, name));
  await cuegate("backup", backup);
  const store = new Sqlite(backup, { fileMustExist: true });
  const tables = store.pragma("table_list").filter(({ type, name }) => type === "table" && !name.startsWith("sqlite_"));
  for (const { name: table } of tables) {
    for (const { name } of store.pragma(`table_info(${table})`).filter(({ type }) => type === "TEXT")) {
      for (const pair of STAND_INS) store.prepare(`UPDATE ${table} SET ${name} = REPLACE(${name}, ?, ?)`).run(...pair);
    }
  }
  store.prepare("VACUUM INTO ?").run(clean);
  const version = store.pragma("user_version", { simple: true });
  store.close();
  return { version, bytes: readFileSync(clean) };
}

/** The same store, as the release imports it into PostgreSQL. */
async function dumpPostgres() {
  const server = await startPostgres();
  try {
    const database = await server.create();
    write("cuegate.yaml", { database });
    const imported = await cuegate("import");
    if (imported.failed) throw new Error(imported.all);
    const { stdout } = await execa("pg_dump", ["--schema=cuegate", "--inserts", "--no-owner", database]);
    // Lines that begin with a backslash are for psql alone.
    return STAND_INS.reduce((text, pair) => text.replaceAll(...pair), stdout.replace(/^\\.*$/gm, ""));
  } finally {
    await server.stop();
  }
}

function filesOfHome() {
  const names = ["workflows", "workspaces"].flatMap((folder) =>
    readdirSync(join(home, folder), { recursive: true }).map((name) => join(folder, name)),
  );
  // A folder has null in place of a text.
  const read = (name) => (statSync(join(home, name)).isFile() ? readFileSync(join(home, name), "utf8") : null);
  return Object.fromEntries(names.map((name) => [name, read(name)]));
}

mkdirSync(join(home, "workflows"));
for (const [name, fields] of Object.entries(WORKFLOWS))
  write(`workflows/${name}.yaml`, { sequential: true, ...fields });
write("workflows/helper.yaml", { mode: "session" });
write("cuegate.yaml", {
  ...telegram.config([bob]),
  http: false,
  agents: { default: { command: ["sh", "-c", "cat > /dev/null; echo Noted."] } },
});
const bot = cuegate("start");
try {
  await work(bot);
} finally {
  bot.kill("SIGKILL");
  await bot;
  await telegram.close();
}
const { version, bytes } = await saveSqlite();
const dump = await dumpPostgres();
const chats = [ann, bob].map(({ address }) => telegram.messages(address).map((one) => ({ ...one, files: [] })));
const folder = new URL(`../test/store/fixtures/schema-${version}/`, import.meta.url);
mkdirSync(folder, { recursive: true });
const saved = {
  "cuegate.db": bytes,
  "postgres.sql": dump,
  "home.json": JSON.stringify({ files: filesOfHome(), chats }),
};
for (const [name, content] of Object.entries(saved)) writeFileSync(new URL(`${name}.gz`, folder), gzipSync(content));
rmSync(home, { recursive: true });
