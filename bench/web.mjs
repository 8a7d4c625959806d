// The built command over HTTP on loopback, and its console in Chromium. Client and server share the machine.
import { createHmac } from "node:crypto";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { execa } from "execa";
import { chromium } from "playwright-core";
import { Pool } from "undici";
import { connect } from "../src/store/sqlite-driver.ts";
import { chromiumOptions } from "../test/system/console-launch.ts";
import { envOf, median, medianTime, quantile, timed, withFolder } from "./support/measure.mjs";

const TOKEN = "a-token-for-the-benchmark";
const SECRET = "a-secret-for-the-benchmark";
const WORKFLOWS = 100;
const SENDERS = 64;
const CALLS = 5000;
const STORED_RUNS = 100_000;
const MAP_ITEMS = 5000;
const CHANGES = 15;

const PRINT_TIMES = `sleep 2; for n in $(seq ${CHANGES}); do date +at-%s%3N; sleep 0.43; done; sleep 1`;
const GATE = { id: "review", kind: "gate", title: "Go on?" };
const SEARCH = { id: "look", kind: "capability", call: "search_collection", with: { collection: "none", query: "x" } };

export default async function web(cuegate) {
  return [
    await admissions(cuegate, "that wait at a gate or queue behind it", GATE, "at least 1,000"),
    await admissions(cuegate, "that also run their one step", SEARCH),
    ...(await history(cuegate)),
    ...(await inBrowser(cuegate)),
  ];
}

function withBot(cuegate, workflows, use) {
  const files = { "cuegate.yaml": { http: { port: 0 }, history: 2 * STORED_RUNS } };
  for (const workflow of workflows) files[`workflows/${workflow.name}.yaml`] = workflow;
  return withFolder(files, async (home) => {
    const env = envOf(home, { CUEGATE_TOKEN: TOKEN, HOOK_SECRET: SECRET });
    const options = { env, extendEnv: false, reject: false, buffer: false, stdin: "ignore" };
    const bot = execa(process.execPath, [cuegate, "start"], options);
    bot.stderr.resume();
    try {
      const link = await new Promise((resolve, reject) => {
        bot.stdout.on("data", (chunk) => {
          const [printed] = /http:\S+sign-in\S+/.exec(chunk) ?? [];
          if (printed) resolve(printed);
        });
        bot.then(() => reject(new Error("cuegate start ended early")));
      });
      const pool = new Pool(new URL(link).origin, { connections: SENDERS });
      async function call(method, path, body, headers = { authorization: `Bearer ${TOKEN}` }) {
        const reply = await pool.request({ method, path, body, headers });
        const value = await reply.body.json();
        if (reply.statusCode >= 400) throw new Error(`${method} ${path}: ${value.message}`);
        return value;
      }
      return await use({ home, link, call }).finally(() => pool.destroy());
    } finally {
      bot.kill("SIGKILL");
      await bot;
    }
  });
}

function admissions(cuegate, what, step, target) {
  const triggers = [{ webhook: { secret: "${HOOK_SECRET}" } }];
  const workflows = Array.from({ length: WORKFLOWS }, (_, index) => ({ name: `w${index}`, triggers, steps: [step] }));
  const body = JSON.stringify({ ref: "refs/heads/main", head_commit: { message: "x".repeat(1000) } });
  const signature = `sha256=${createHmac("sha256", SECRET).update(body).digest("hex")}`;
  return withBot(cuegate, workflows, async ({ call }) => {
    let sent = 0;
    async function sendUntil(total) {
      while (sent < total) {
        const headers = { "x-hub-signature-256": signature, "x-github-delivery": String(++sent) };
        const { outcome } = await call("POST", `/hooks/w${sent % WORKFLOWS}`, body, headers);
        if (outcome !== "started") throw new Error(`A webhook was ${outcome}`);
      }
    }
    const burst = (total) => Promise.all(Array.from({ length: SENDERS }, () => sendUntil(total)));
    await burst(CALLS / 5);
    const ms = await timed(() => burst(sent + CALLS));
    const name = `Signed webhooks admitted, over ${WORKFLOWS} workflows ${what}`;
    return { name, value: (CALLS / ms) * 1000, unit: "a second", target };
  });
}

function history(cuegate) {
  return withBot(cuegate, [{ name: "seed", steps: [SEARCH] }], async ({ home, call }) => {
    await call("POST", "/api/workflows/seed/execute");
    while ((await call("GET", "/api/runs/seed-0001")).status !== "done") await sleep(20);
    copyRun(join(home, "cuegate.db"));
    const pages = {
      "the first page": "/api/runs",
      "a page half way": `/api/runs?before=copy-${STORED_RUNS / 2}`,
      "one workflow, with a status that none has": "/api/runs?workflow=seed&status=cancelled",
      "several statuses": "/api/runs?status=done,cancelled",
      "a search for a word that none has": "/api/runs?text=nowhere",
      "a search for two words that only the oldest has": "/api/runs?text=invoice+customer-1.",
      "a day long ago": "/api/runs?since=60000&until=86400000",
      "a search, a workflow, a status and a date": "/api/runs?text=nowhere&workflow=seed&status=done&since=60000",
      "failed runs, of which there are none": "/api/runs?status=partial-failed,interrupted",
      "the task centre": "/api/workflows",
    };
    const rows = [];
    for (const [page, path] of Object.entries(pages)) {
      const value = await medianTime(15, () => call("GET", path));
      rows.push({ name: `List over 100,000 stored runs, median: ${page}`, value, unit: "ms", target: "at most 50" });
    }
    return rows;
  });
}

/** Fills the history with copies of its one finished run. */
function copyRun(file) {
  const database = connect(file);
  const numbers = `WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ${STORED_RUNS})`;
  database.exec(`BEGIN IMMEDIATE;
    ${numbers} INSERT INTO runs (id, workflow, workspace, plan_id, version, status, progress, created_at, search)
      SELECT 'copy-' || i, workflow, workspace, plan_id, version, status, progress, i * 60000,
        'copy-' || i || ' dana telegram:123456789 please check the invoice and write a short reply to customer-' || i || '.'
      FROM n, runs WHERE id = 'seed-0001';
    ${numbers} INSERT INTO starts
      SELECT 'copy-' || i, json_set(start, '$.id', 'copy-' || i) FROM n, starts WHERE run = 'seed-0001';
    COMMIT`);
  database.close();
}

function inBrowser(cuegate) {
  const each = { id: "each", kind: "map", over: { range: MAP_ITEMS }, concurrency: 2, do: [SEARCH] };
  const workflows = [
    { name: "gated", steps: [GATE] },
    { name: "printing", steps: [{ id: "print", kind: "script", run: PRINT_TIMES }] },
    { name: "wide", steps: [GATE, each] },
  ];
  return withBot(cuegate, workflows, async ({ link, call }) => {
    const browser = await chromium.launch(chromiumOptions());
    try {
      const page = await browser.newPage({ viewport: { width: 1280, height: 800 } });
      await page.goto(link);
      await page.getByRole("button", { name: "Run wide" }).waitFor();
      async function openGated(name, query = "") {
        const { id } = await call("POST", `/api/workflows/${name}/execute`);
        await page.goto(new URL(`/#/runs/${id}${query}`, link).href);
        await page.getByRole("button", { name: "Approve" }).waitFor();
        await sleep(200);
        return () => call("POST", `/api/runs/${id}/decisions`, JSON.stringify({ choice: "approve", round: 1 }));
      }
      const delays = [];
      for (let count = 0; count < CHANGES; count++) {
        const { sentAt, frames } = await framesUntilDone(page, await openGated("gated"));
        delays.push(frames.at(-1) - sentAt);
      }
      const printing = await call("POST", "/api/workflows/printing/execute");
      await page.goto(new URL(`/#/runs/${printing.id}?tab=activity`, link).href);
      const lags = await page.evaluate(lagsOfPrintedTimes, CHANGES);
      const { frames } = await framesUntilDone(page, await openGated("wide", "?tab=steps&step=each"));
      const gaps = frames.slice(1).map((time, index) => time - frames[index]);
      const script = await page.evaluate(() =>
        performance
          .getEntriesByType("resource")
          .reduce((sum, { name, encodedBodySize }) => sum + (name.endsWith(".js") ? encodedBodySize : 0), 0),
      );
      const watching = "Watching a 5,000-item map with its items open";
      return [
        {
          name: "Console script before the editor opens, gzipped",
          value: script / 1000,
          unit: "KB",
          target: "at most 150",
        },
        {
          name: "Decision sent to its frame on screen, median",
          value: median(delays),
          unit: "ms",
          target: "at most 200",
        },
        {
          name: `Decision sent to its frame on screen, worst of ${CHANGES}`,
          value: Math.max(...delays),
          unit: "ms",
          target: "at most 200",
        },
        {
          name: "A script's line to its frame on screen, median",
          value: median(lags),
          unit: "ms",
          target: "at most 200",
        },
        {
          name: `A script's line to its frame on screen, worst of ${CHANGES}`,
          value: Math.max(...lags),
          unit: "ms",
          target: "at most 200",
        },
        { name: `${watching}: time between frames, 95th percentile`, value: quantile(gaps, 0.95), unit: "ms" },
        { name: `${watching}: longest time between frames`, value: Math.max(...gaps), unit: "ms" },
        { name: `${watching}: elements on the page`, value: await page.locator("*").count(), unit: "" },
      ];
    } finally {
      await browser.close();
    }
  });
}

/** Gives the time of each frame, from just before `act` until one says that the run is done. */
async function framesUntilDone(page, act) {
  const recorder = await page.evaluateHandle(() => ({
    frames: (async () => {
      const times = [];
      do {
        await new Promise(requestAnimationFrame);
        times.push(Date.now());
      } while (!document.querySelector(".page-head .pill.good"));
      return times;
    })(),
  }));
  const sentAt = Date.now();
  await act();
  return { sentAt, frames: await recorder.evaluate(({ frames }) => frames) };
}

/** Runs in the page. Each line that the script prints is the time at which it did. */
async function lagsOfPrintedTimes(count) {
  const lags = new Map();
  while (lags.size < count) {
    await new Promise(requestAnimationFrame);
    for (const [, time] of document.querySelector(".activity")?.textContent.matchAll(/at-(\d{13})/g) ?? []) {
      if (!lags.has(time)) lags.set(time, Date.now() - Number(time));
    }
  }
  return [...lags.values()];
}
