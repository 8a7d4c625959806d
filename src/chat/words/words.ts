import type { Config } from "../../config/config.js";
import type { Actor } from "../../core/state.js";
import { oneLine } from "../markdown/span.js";
import { en, type Words } from "./en.js";
import { zh } from "./zh.js";

export type { Words };

export const wordsFor = ({ language }: Config): Words => ({ en, zh })[language];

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
  return new Date(time).toLocaleString(language, { ...fields, timeZone: timezone, timeZoneName: "short" });
}
