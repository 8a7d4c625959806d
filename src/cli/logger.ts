import { SetupError } from "../config/home.js";
import type { Log } from "../system/log.js";
import { inert, paint, remark } from "./output.js";

const LEVELS = ["debug", "info", "warn", "error"];

function levelOr(fallback: string): string {
  const level = process.env.CUEGATE_LOG || fallback;
  if (!LEVELS.includes(level)) throw new SetupError(`CUEGATE_LOG must be one of ${LEVELS.join(", ")}.`);
  return level;
}

/** For a person at a terminal: problems only, in words. */
export function readableLog(usualLevel = "warn"): Log {
  const least = LEVELS.indexOf(levelOr(usualLevel));
  const at =
    (level: keyof Log): Log["info"] =>
    (fields, message) => {
      const run = "run" in fields && fields.run && !message.includes(`${fields.run}`) ? `${fields.run}: ` : "";
      if (LEVELS.indexOf(level) >= least)
        remark(
          `${paint(level === "error" ? "red" : level === "warn" ? "yellow" : "dim", level)} ${inert(run + message)}`,
        );
    };
  return { debug: at("debug"), info: at("info"), warn: at("warn"), error: at("error") };
}

/** For a process that stays up. Under a service manager it is one JSON object a line, on stderr. */
export async function serviceLog(): Promise<Log> {
  if (process.stderr.isTTY) return readableLog("info");
  const { pino } = await import("pino");
  const formatters = { level: (level: string): object => ({ level }) };
  const options = { level: levelOr("info"), base: undefined, timestamp: pino.stdTimeFunctions.isoTime, formatters };
  const log: Log = pino(options, process.stderr);
  return log;
}
