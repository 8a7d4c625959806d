import type { Config } from "../../config/config.js";
import type { Actor } from "../../core/state.js";
import { oneLine } from "../markdown/span.js";
import { ACCESS_WORDS } from "./access.js";
import { ANSWER_WORDS } from "./answers.js";
import { BUTTON_WORDS } from "./buttons.js";
import { COMMAND_WORDS } from "./commands.js";
import { DELIVERY_WORDS } from "./delivery.js";
import { FILE_WORDS } from "./files.js";
import { GATE_WORDS } from "./gates.js";
import { INCOMING_WORDS } from "./incoming.js";
import { INPUT_WORDS } from "./inputs.js";
import { LIVE_WORDS } from "./live.js";
import { MESSAGE_KIND_WORDS } from "./message-kinds.js";
import { PEOPLE_WORDS } from "./people.js";
import { PERMISSION_WORDS } from "./permissions.js";
import { REFUSAL_WORDS } from "./refusals.js";
import { RUN_WORDS } from "./runs.js";
import { SESSION_WORDS } from "./sessions.js";

/** Everything that chat says, as literal text. Each subject has a file, with every language in it. */
const wordsIn = (language: Config["language"]) => ({
  ...ACCESS_WORDS[language],
  ...ANSWER_WORDS[language],
  ...BUTTON_WORDS[language],
  ...COMMAND_WORDS[language],
  ...DELIVERY_WORDS[language],
  ...FILE_WORDS[language],
  ...GATE_WORDS[language],
  ...INCOMING_WORDS[language],
  ...INPUT_WORDS[language],
  ...LIVE_WORDS[language],
  ...PEOPLE_WORDS[language],
  ...MESSAGE_KIND_WORDS[language],
  ...PERMISSION_WORDS[language],
  ...REFUSAL_WORDS[language],
  ...RUN_WORDS[language],
  ...SESSION_WORDS[language],
});

export type Words = ReturnType<typeof wordsIn>;

const WORDS = { en: wordsIn("en"), zh: wordsIn("zh") };

const HALF_A_YEAR_MS = 183 * 24 * 60 * 60_000;

export const wordsFor = ({ language }: Config): Words => WORDS[language];

export const nameOf = ({ id, name }: Actor): string => oneLine(name || id, 64);

export function sizeOf(bytes: number): string {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1024 ** 2 ? `${Math.round(bytes / 1024)} KiB` : `${Number((bytes / 1024 ** 2).toFixed(1))} MiB`;
}

export function durationOf(milliseconds: number): string {
  const seconds = Math.round(milliseconds / 1000);
  if (seconds < 60) return `${seconds < 10 ? (milliseconds / 1000).toFixed(1) : seconds} s`;
  const minutes = Math.floor(seconds / 60);
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

export function momentOf(time: number, { language, timezone }: Config): string {
  const fields = { month: "short", day: "numeric", hour: "2-digit", minute: "2-digit", hourCycle: "h23" } as const;
  const year = Math.abs(time - Date.now()) > HALF_A_YEAR_MS ? "numeric" : undefined;
  return new Date(time).toLocaleString(language, { ...fields, year, timeZone: timezone, timeZoneName: "short" });
}
