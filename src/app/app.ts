import { mkdirSync } from "node:fs";
import { join } from "node:path";
import { PLATFORMS } from "../../adapters/platforms.js";
import { createChat } from "../chat/chat.js";
import { SetupError } from "../config/home.js";
import { BOT_LOCK } from "../engine/engine-options.js";
import { RefusedError } from "../operations/refused-error.js";
import { problemsLog } from "../system/log.js";
import { createTriggers } from "../triggers/triggers.js";
import type { Cuegate } from "./app-port.js";
import { checkRunOptions, libraryEngine } from "./library.js";
import { type OpenServices, type Options, openServices, type Tuning } from "./open-services.js";

const ADDRESS = /^[^\s:]+:\S+$/;

export class AlreadyRunningError extends SetupError {}

export async function createCuegate(options: Options & Tuning = {}): Promise<Cuegate> {
  return assemble(await openServices({ ...options, log: options.log ?? problemsLog }));
}

/** The store is there for the process that owns the app. Adapters are handed a `Cuegate`, which has none. */
export function assemble(
  services: OpenServices,
  { isStandalone = false } = {},
): Cuegate & Pick<OpenServices, "store" | "knowledge" | "workspaces"> {
  const { catalog, engine, store, knowledge, operations, log } = services;
  const triggers = createTriggers(services, services.guardWebhookSecrets);
  const chat = createChat(
    services,
    triggers,
    Object.assign({}, ...PLATFORMS.map(({ markups }) => markups)),
    isStandalone,
  );
  const library = libraryEngine(operations, engine);
  let starting: Promise<void> | undefined;
  let closing: Promise<void> | undefined;

  async function start(): Promise<void> {
    const isFirst = await store.hold(BOT_LOCK).catch((error) => {
      starting = undefined;
      throw error;
    });
    if (!isFirst) {
      starting = undefined;
      throw new AlreadyRunningError(
        `Another Cuegate is already running on ${services.config.home}. Stop it, or use another home.`,
      );
    }
    // They show a newcomer where files go, and only a folder that exists can be watched.
    for (const kind of ["workflows", "personas"]) mkdirSync(join(services.config.home, kind), { recursive: true });
    await triggers.start();
    await chat.start();
    await engine.serve();
  }

  async function close(): Promise<void> {
    await starting?.catch(() => {});
    await triggers.close();
    await engine.close();
    await chat.close();
    await services.close();
  }

  return {
    get config() {
      return services.config;
    },
    catalog,
    engine: library,
    store,
    workspaces: services.workspaces,
    knowledge,
    operations,
    log,
    chat,
    triggers,
    emit: triggers.emit,
    async run(workflow, inputs = {}, options = {}) {
      checkRunOptions(options);
      const { conversation, user } = options;
      if (conversation !== undefined && !ADDRESS.test(conversation))
        throw new TypeError(`A conversation is PLATFORM:ID, such as telegram:1234, and not ${conversation}.`);
      const trigger = { source: "library", conversation, user: typeof user === "string" ? { id: user } : user };
      const answer = await library.send({ type: "start", workflow, inputs, trigger, trusted: !user });
      if (answer.refused) throw new RefusedError(answer);
      return library.follow(answer.run.id);
    },
    start: () => (starting ??= start()),
    close: () => (closing ??= close()),
  };
}
