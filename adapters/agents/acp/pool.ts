import { unlessAborted } from "../unless-aborted.js";
import type { AgentProcess } from "./agent-process.js";

/** Some agents cannot close a session, so a busy process is replaced before it grows too far. */
const MAX_SESSIONS = 100;

interface Member {
  process: AgentProcess;
  /** The `confinement` of the need that it was started for. */
  confinement: string;
  users: number;
  sessions: number;
  isRetired?: boolean;
  /** For an agent that shares MCP servers between sessions: the last one. */
  last?: { servers: string[]; isOpen: boolean };
  idleTimer?: NodeJS.Timeout;
}

export interface Need {
  /** A process sees one workspace for all its life, so it serves only needs in which this is the same. */
  confinement: string;
  /** Its process holds the step's secrets, so it serves no other session. */
  isPrivate?: boolean;
  start(): AgentProcess;
  /** The names of the MCP servers that the session will bring. */
  servers: string[];
}

export interface Lease {
  process: AgentProcess;
  /** A hung process takes no more sessions, and is killed once the other steps on it have ended. */
  release(isHung: boolean): Promise<void>;
}

/** The warm processes of one agent. Sessions share a process wherever they stay apart in it. */
export class Pool {
  private readonly members = new Set<Member>();
  private readonly stopping = new Set<Promise<void>>();
  /** An agent sets up its own files when it first starts, and two opencodes that do so at once break each other. */
  private firstStart?: Promise<void>;
  private hasStarted = false;

  constructor(private readonly idleMs: number) {}

  async lease(need: Need, signal: AbortSignal): Promise<Lease> {
    for (;;) {
      const fitting = [...this.members].find((one) => fits(one, need));
      if (!fitting && this.firstStart) {
        await unlessAborted(this.firstStart, signal);
        continue;
      }
      const member = fitting ?? this.add(need);
      member.users++;
      clearTimeout(member.idleTimer);
      try {
        await unlessAborted(member.process.ready, signal);
      } catch (error) {
        // Only while no step waits for it: one step's timeout is no reason to fail another's start.
        if (--member.users === 0) await this.remove(member);
        throw error;
      }
      // Which product it is becomes known only now, and another step may have been waiting for it too.
      if (!staysApart(member, need)) {
        await this.leave(member);
        continue;
      }
      member.isRetired ||= ++member.sessions >= MAX_SESSIONS;
      const session = { servers: need.servers, isOpen: true };
      // opencode shows one session's MCP servers to every session in the same folder.
      if (member.process.is("opencode")) member.last = session;
      return {
        process: member.process,
        release: (isHung) => {
          member.isRetired ||= isHung;
          session.isOpen = false;
          return this.leave(member);
        },
      };
    }
  }

  async close(): Promise<void> {
    for (const member of this.members) this.remove(member);
    await Promise.all(this.stopping);
  }

  private add({ confinement, isPrivate, start }: Need): Member {
    // An idle process that did not fit would only hold memory beside the new one.
    for (const member of this.members) if (member.users === 0) this.remove(member);
    const member: Member = { process: start(), confinement, users: 0, sessions: 0, isRetired: isPrivate };
    this.members.add(member);
    if (!this.hasStarted) {
      const settle = (hasStarted: boolean) => (): void => {
        this.hasStarted = hasStarted;
        this.firstStart = undefined;
      };
      this.firstStart = member.process.ready.then(settle(true), settle(false));
    }
    return member;
  }

  private async leave(member: Member): Promise<void> {
    if (--member.users > 0) return;
    if (!member.process.isAlive || member.isRetired) return this.remove(member);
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

function fits(member: Member, need: Need): boolean {
  const { process, isRetired, confinement } = member;
  return (
    process.isAlive && !isRetired && !need.isPrivate && confinement === need.confinement && staysApart(member, need)
  );
}

/** A server outlives its session there, until a later session brings one of the same name. */
function staysApart({ last }: Member, { servers }: Need): boolean {
  return !last || (!last.isOpen && last.servers.every((name) => servers.includes(name)));
}
