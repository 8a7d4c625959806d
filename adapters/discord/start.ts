import { setTimeout as sleep } from "node:timers/promises";
import { Events, GatewayCloseCodes } from "discord.js";
import type { Cuegate } from "../../src/app/app-port.js";
import { settingsOf } from "../../src/config/platform-settings.js";
import { openSocketRelay } from "../../src/network/socket-relay.js";
import { messageOf } from "../../src/system/log.js";
import { within } from "../../src/system/within.js";
import { type Access, explainFailure, fetchApplication } from "./application.js";
import { type BackOff, createBackOff } from "./back-off.js";
import { createClient } from "./client.js";
import { plugInto } from "./plugin.js";
import { DISCORD } from "./settings.js";

const GOODBYE_MS = 2000;

/** Runs the bot on the config's token. It resolves at once; a failure to connect is logged and tried again. */
export async function startDiscord(app: Cuegate): Promise<{ close(): Promise<void> }> {
  const stopping = new AbortController();
  const running = stayConnected(app, stopping.signal);
  return {
    async close() {
      stopping.abort();
      await running;
    },
  };
}

async function stayConnected(app: Cuegate, signal: AbortSignal): Promise<void> {
  const backOff = createBackOff();
  while (!signal.aborted) {
    // Read at each try, so that a corrected token is taken up without a restart.
    const { token, apiRoot } = settingsOf(app.config, DISCORD);
    if (!token) return;
    try {
      await serve(app, { token, apiRoot, env: app.config.env }, backOff, signal);
    } catch (error) {
      if (signal.aborted) return;
      const { message, fix } = explainFailure(error, { apiRoot });
      const waitMs = backOff.next();
      app.log.error({}, `${message} ${fix} Trying again in ${waitMs / 1000} s.`);
      await sleep(waitMs, undefined, { signal }).catch(() => {});
    }
  }
}

/** Resolves when stopped, and rejects when the client cannot go on. */
async function serve(app: Cuegate, access: Access, backOff: BackOff, stopping: AbortSignal): Promise<void> {
  const over = new AbortController();
  let end = (): void => {};
  const stop = (): void => {
    over.abort();
    end();
  };
  stopping.addEventListener("abort", stop, { signal: over.signal });
  const relay = await openSocketRelay(
    () => access.env,
    (error) => app.log.warn({}, `Discord's gateway cannot be reached: ${messageOf(error)}`),
  );
  try {
    const application = await fetchApplication(access, over.signal);
    if (stopping.aborted) return;
    let pause = Promise.resolve();
    const forever = (): Promise<void> => new Promise(() => {});
    const client = await createClient(access, application, relay, () => (over.signal.aborted ? forever() : pause));
    const plugin = plugInto(app, client, { hints: true, isShared: false, isOld: false });

    client.on(Events.Error, (error) => app.log.error({ error }, "The Discord client failed"));
    client.on(Events.ShardError, (error) => app.log.warn({ error }, "Discord's gateway failed"));
    client.on(Events.ShardResume, backOff.connected);
    client.on(Events.ShardReady, () => {
      backOff.connected();
      app.log.info({}, `Discord is connected as ${client.user?.username}.`);
    });
    client.on(Events.ShardReconnecting, () => {
      if (over.signal.aborted) return;
      const waitMs = backOff.next();
      // Discord itself asks for a reconnection every few hours, so the first is no news.
      const level = waitMs > 1000 ? "warn" : "debug";
      app.log[level]({}, `Discord's gateway cannot be reached. Trying again in ${waitMs / 1000} s.`);
      pause = sleep(waitMs, undefined, { signal: over.signal }).catch(forever);
    });

    try {
      await new Promise<void>((resolve, reject) => {
        end = resolve;
        client.on(Events.ShardDisconnect, ({ code }) =>
          reject(new Error(`its gateway ended the session with ${code}, ${GatewayCloseCodes[code]}`)),
        );
        client.login(access.token).catch(reject);
      });
    } finally {
      over.abort();
      plugin.close();
      await within(GOODBYE_MS, client.destroy());
    }
  } finally {
    over.abort();
    relay.close();
  }
}
