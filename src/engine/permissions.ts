import type { Permission } from "../core/notice.js";
import type { Task } from "../core/task.js";
import type { Json } from "../definition/plan.js";
import type { Answer, Command } from "./command.js";
import type { EngineOptions } from "./engine-options.js";
import type { Engine, Publish } from "./engine-port.js";
import { duplicate, refuse } from "./refusal.js";
import { newToken } from "./run-loop.js";
import type { Commit, ExtraWrites } from "./store-port.js";

const SPACE = "permissions";
/** An agent holds a slot and a process while it waits, so an unanswered request is denied after this. */
const PATIENCE_MS = 60 * 60_000;
const KEPT_MS = 7 * 24 * 60 * 60_000;

/** Allow and Deny for outside agents. They pass through the store, as the asker and the bot may be two processes. */
export class Permissions {
  constructor(
    private readonly options: EngineOptions,
    private readonly publish: Publish,
    private readonly onChange: Engine["onChange"],
  ) {}

  ask = async ({ run, key }: Task, request: string, signal: AbortSignal): Promise<boolean> => {
    if (this.options.askOperator) return this.options.askOperator(request, signal);
    const readers = run.trigger.conversation === undefined ? run.reviewers : [run.trigger.conversation];
    if (readers.length === 0 || signal.aborted) return false;
    const permission: Permission = { token: newToken(), run: run.id, step: key, request, status: "open" };
    const notice = { kind: "permission", permission } as const;
    const outbox = readers.map((conversation) => ({ conversation, notice, run: run.id, topic: topicOf(permission) }));
    await this.publish({ outbox, records: [this.recordOf(permission)] });
    await this.untilAnswered(permission.token, signal);
    await this.publish(this.closing(permission, { status: "withdrawn" }));
    return (await this.read(permission.token))?.status === "allowed";
  };

  async answer(
    { token, allow, by }: Extract<Command, { type: "permit" }>,
    extraWrites: ExtraWrites = {},
  ): Promise<Answer> {
    const permission = await this.read(token);
    const header = permission && (await this.options.store.header(permission.run));
    const stale = refuse("superseded", "That request is no longer open.", { run: permission?.run });
    if (permission?.status !== "open" || header?.run.status !== "running") return stale;
    const { records = [], rewrites = [] } = this.closing(permission, { status: allow ? "allowed" : "denied", by });
    const committed = await this.publish({
      ...extraWrites,
      records: [...records, ...(extraWrites.records ?? [])],
      rewrites: [...rewrites, ...(extraWrites.rewrites ?? [])],
    });
    if (committed === "committed") return { run: header.run };
    return committed === "duplicate" ? duplicate(permission.run) : stale;
  }

  private untilAnswered(token: string, signal: AbortSignal): Promise<void> {
    return new Promise((resolve) => {
      const leave = (): void => {
        stopListening();
        clearTimeout(timer);
        signal.removeEventListener("abort", leave);
        resolve();
      };
      const look = (): unknown => this.read(token).then((now) => now?.status !== "open" && leave(), leave);
      const stopListening = this.onChange(({ run }) => run === undefined && look());
      const timer = setTimeout(leave, signal.aborted ? 0 : PATIENCE_MS);
      signal.addEventListener("abort", leave);
      look();
    });
  }

  /** Commits only while the request is open, so the first answer wins. */
  private closing(open: Permission, ending: Pick<Permission, "status" | "by">): Commit {
    const permission = { ...open, ...ending };
    return {
      records: [{ ...this.recordOf(permission), expected: asJson(open) }],
      rewrites: [{ topic: topicOf(open), notice: { kind: "permission", permission } }],
    };
  }

  private recordOf(permission: Permission): NonNullable<Commit["records"]>[number] {
    return { space: SPACE, key: permission.token, value: asJson(permission), expiresAt: this.options.now() + KEPT_MS };
  }

  private async read(token: string): Promise<Permission | undefined> {
    return (await this.options.store.record(SPACE, token)) as Permission | undefined;
  }
}

const topicOf = ({ token }: Permission): string => `permission:${token}`;
const asJson = (permission: Permission): Json => permission as unknown as Json;
