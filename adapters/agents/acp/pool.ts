import { unlessAborted } from "../unless-aborted.js";
import type { AgentProcess } from "./agent-process.js";

/** Some agents cannot close a session, so a busy process is replaced before it grows too far. */
const MAX_SESSIONS = 100;

interface Member {
  process: AgentProcess;
  users: number;
  sessions: number;
  /** Folders in which another session would not be on its own. */
  taken: Set<string>;
  idleTimer?: NodeJS.Timeout;
}

export interface Lease {
  process: AgentProcess;
  /** With `leftServers`, the session had MCP servers, which some agents keep after it. */
  release(leftServers: boolean): Promise<void>;
}

/** The warm processes of one agent. Sessions share a process wherever they stay apart in it. */
export class Pool {
  private readonly members = new Set<Member>();
  private readonly stopping = new Set<Promise<void>>();

  constructor(
    private readonly start: () => AgentProcess,
    private readonly idleMs: number,
  ) {}

  async lease(folder: string, signal: AbortSignal): Promise<Lease> {
    for (;;) {
      const member = [...this.members].find((one) => fits(one, folder)) ?? this.add();
      member.users++;
      clearTimeout(member.idleTimer);
      try {
        await unlessAborted(member.process.ready, signal);
      } catch (error) {
        // Only while no step waits for it: one step's timeout is no reason to fail another's start.
        if (--member.users === 0) await this.remove(member);
        throw error;
      }
      // Which product it is becomes known only now, and another step may have been waiting for the same folder.
      if (member.taken.has(folder)) {
        await this.leave(member);
        continue;
      }
      member.sessions++;
      // opencode shows one session's MCP servers to every session in the same folder.
      if (member.process.is("opencode")) member.taken.add(folder);
      return {
        process: member.process,
        release: (leftServers) => {
          if (!leftServers) member.taken.delete(folder);
          return this.leave(member);
        },
      };
    }
  }

  async close(): Promise<void> {
    for (const member of this.members) this.remove(member);
    await Promise.all(this.stopping);
  }

  private add(): Member {
    // An idle process that did not fit would only hold memory beside the new one.
    for (const member of this.members) if (member.users === 0) this.remove(member);
    const member: Member = { process: this.start(), users: 0, sessions: 0, taken: new Set() };
    this.members.add(member);
    return member;
  }

  private async leave(member: Member): Promise<void> {
    if (--member.users > 0) return;
    if (!member.process.isAlive || member.sessions >= MAX_SESSIONS) return this.remove(member);
    member.idleTimer = setTimeout(() => this.remove(member), this.idleMs).unref();
  }

  private remove(member: Member): Promise<void> {
    clearTimeout(member.idleTimer);
    this.members.delete(member);
    const stopped: Promise<void> = member.process.stop().finally(() => this.stopping.delete(stopped));
    this.stopping.add(stopped);
    return stopped;
  }
}

function fits({ process, sessions, taken }: Member, folder: string): boolean {
  return process.isAlive && sessions < MAX_SESSIONS && !taken.has(folder);
}
