import { setTimeout as sleep } from "node:timers/promises";
import type { Cuegate } from "../../src/app/app-port.js";
import { settingsOf } from "../../src/config/platform-settings.js";
import { backOffMs } from "../../src/system/back-off.js";
import { type Connection, connect } from "./connection.js";
import { refusalOf, type Signal, troubleOf } from "./failures.js";
import { createApi } from "./own-client.js";
import type { Pacing } from "./pacing.js";
import { TELEGRAM } from "./settings.js";

const POLL_SECONDS = 30;
const POLL_GRACE_MS = 15_000;
const BACK_OFF = { passing: { firstMs: 250, longestMs: 30_000 }, lasting: { firstMs: 2000, longestMs: 30_000 } };
/** How often an edit of the token or address is looked for. */
const CONFIG_CHECK_MS = 1000;

/** Runs a bot of our own by long polling. It returns at once, and keeps trying while Telegram refuses or is away. */
export async function startTelegram(app: Cuegate, pacing?: Pacing): Promise<{ close(): Promise<void> }> {
  const settings = (): string => {
    const { token, apiRoot } = settingsOf(app.config, TELEGRAM);
    return `${apiRoot} ${token}`;
  };
  let used = settings();
  let stop = new AbortController();
  let running = serve(app, stop.signal, pacing);

  const watcher = setInterval(() => {
    if (settings() === used) return;
    used = settings();
    stop.abort();
    stop = new AbortController();
    const { signal } = stop;
    running = running.then(() => serve(app, signal, pacing));
  }, CONFIG_CHECK_MS);

  return {
    async close() {
      clearInterval(watcher);
      stop.abort();
      await running;
    },
  };
}

async function serve(app: Cuegate, stopped: AbortSignal, pacing?: Pacing): Promise<void> {
  const { token, apiRoot } = settingsOf(app.config, TELEGRAM);
  if (!token) return;
  const api = createApi(token, apiRoot, () => app.config.env, POLL_SECONDS + POLL_GRACE_MS / 1000);
  // Uploads take longer than a poll may, so delivery has a client of its own.
  const sender = createApi(token, apiRoot, () => app.config.env);
  const signal = stopped as unknown as Signal;
  let connection: Connection | undefined;
  let offset: number | undefined;
  let failures = 0;
  let reported: string | undefined;

  while (!stopped.aborted) {
    try {
      if (!connection) {
        const me = await api.getMe(signal);
        connection = await connect(app, { api: sender, me, isAlone: true }, { pacing });
        app.log.info({}, `Connected to Telegram as @${me.username}`);
      }
      const { inbox } = connection;
      // The choice of updates outlasts a call, so another program's could otherwise still hold.
      const updates = await api.getUpdates(
        { offset, timeout: POLL_SECONDS, allowed_updates: ["message", "edited_message", "callback_query"] },
        signal,
      );
      await Promise.all(updates.map((update) => inbox.accept(update).stored));
      // An offset is used once. After an idle week ids start anew, and an old offset would swallow lower ones.
      const last = updates.at(-1);
      offset = last && last.update_id + 1;
      if (reported) app.log.info({}, "Telegram answers again.");
      reported = undefined;
      failures = 0;
    } catch (error) {
      if (stopped.aborted) break;
      offset = undefined;
      const { message, fix, lasting } = troubleOf(error, apiRoot);
      if (message !== reported) app.log[lasting ? "error" : "warn"]({}, `${message} ${fix} Cuegate keeps trying.`);
      reported = message;
      const backoff = backOffMs(++failures, lasting ? BACK_OFF.lasting : BACK_OFF.passing);
      const asked = (refusalOf(error)?.parameters.retry_after ?? 0) * 1000;
      await sleep(Math.max(backoff, asked), undefined, { signal: stopped }).catch(() => {});
    }
  }
  await connection?.close();
}
