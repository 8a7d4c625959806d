import { startTelegram } from "../../adapters/telegram/start.js";
import type { Adapter } from "../chat/stage.js";
import { startTelegramServer, type TelegramServer } from "../support/telegram-server.js";

/** Telegram's pace is a message a second. The tests of flood control keep it, and so does the built command. */
const unpaced = { gapMs: () => 0, redrawInMs: () => 0, write: (_target, call) => call() };

export const telegramAdapter: Adapter<TelegramServer> = {
  open: () => startTelegramServer(),
  connect: (app) => startTelegram(app, unpaced),
};
