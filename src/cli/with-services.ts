import { leavingWorkTo, readHostNote } from "../app/hosted-home.js";
import { type OpenServices, type Options, openServices, type Tuning } from "../app/open-services.js";
import { openHome } from "../config/home.js";
import { THE_OPERATOR } from "../operations/caller.js";
import type { CallerOperations, InterfaceServices } from "../operations/operations-port.js";
import { isInteractive } from "./ask.js";
import { readableLog } from "./logger.js";

/** What a command that acts on runs and workflows is handed. */
export interface CliServices extends InterfaceServices {
  operator: CallerOperations;
  /** Stops executing, and leaves the runs as a restart of the bot would. */
  stopWork(): Promise<void>;
}

/** Opens the home for a short command, and closes it afterwards. */
export async function withServices(
  act: (services: OpenServices & CliServices) => Promise<number>,
  tuning: Tuning & Pick<Options, "agents"> = {},
): Promise<number> {
  const host = readHostNote(openHome(undefined, process.env));
  const services = await openServices({
    log: readableLog(),
    isAttended: isInteractive(),
    ...tuning,
    ...(host && { ...leavingWorkTo(host), prefersBot: true }),
  });
  try {
    const operator = services.operations.as({ ...THE_OPERATOR, isAutomated: Boolean(process.env.CUEGATE_RUN) });
    return await act(Object.assign(services, { operator, stopWork: () => services.engine.close() }));
  } finally {
    await services.close();
  }
}
