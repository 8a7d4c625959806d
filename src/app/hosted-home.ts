import { readFileSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import type { Options } from "./open-services.js";

const FILE = ".host.json";

/** What a host that runs a home brings to it, for the other processes that open that home. */
export interface HostNote {
  name: string;
  agents: string[];
  toolServers: string[];
  admins: string[];
  /** The workflows' own commands, for a host that has to be given them before the engine is loaded. */
  commands: { name: string; description: string }[];
}

export function readHostNote(home: string): HostNote | undefined {
  try {
    return JSON.parse(readFileSync(join(home, FILE), "utf8"));
  } catch {
    // The host writes it again at its next start.
    return undefined;
  }
}

export function writeHostNote(home: string, note: HostNote): void {
  const draft = join(home, `${FILE}.${process.pid}`);
  writeFileSync(draft, JSON.stringify(note));
  renameSync(draft, join(home, FILE));
}

/** For a bot that runs the home by itself from now on. */
export function removeHostNote(home: string): void {
  rmSync(join(home, FILE), { force: true });
}

/** Lets a short command accept what needs the host, and leave the work to it. */
export function leavingWorkTo(note: HostNote): Pick<Options, "agents" | "toolServers" | "admins"> {
  const refuse = (): Promise<never> =>
    Promise.reject(new Error(`${note.name} does this step, and is not running. Start it, and resume the run.`));
  return {
    agents: Object.fromEntries(note.agents.map((name) => [name, { open: refuse }])),
    toolServers: Object.fromEntries(note.toolServers.map((name) => [name, { connect: refuse }])),
    admins: () => note.admins,
  };
}
