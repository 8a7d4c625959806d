import type { Run } from "../core/state.js";
import type { Approval, Task } from "../core/task.js";
import { changedFiles, differences, nameFiles } from "./changed-files.js";
import type { Workspaces } from "./workspaces-port.js";

interface Guarded {
  approval: Approval;
  /** The tasks behind the gate that are in flight. */
  users: number;
  /** What is wrong with the files, as found when the first of those began. Each look waits for the one before. */
  problem: Promise<string | undefined>;
}

/**
 * Keeps approved files from being used after a change from outside. The steps behind a gate may change them, so the
 * files are noted when the last such step ends, and compared when the next begins: a difference came while the run
 * waited, whether for a person, a time, a slot or a process.
 */
export class ApprovalGuard {
  /** By the gate's token. These are newer than a task's own copy, which was made before the last report came in. */
  private readonly guarded = new Map<string, Guarded>();

  constructor(private readonly workspaces: Workspaces) {}

  /** Says why the task must not use the files, if it must not. `ready` is when the workspace may be looked at. */
  async enter({ run, approvals = [] }: Task, ready: Promise<unknown> | undefined): Promise<string | undefined> {
    const problems = approvals.map((approval) => {
      const guarded = this.guarded.get(approval.token) ?? { approval, users: 0, problem: Promise.resolve(undefined) };
      this.guarded.set(approval.token, guarded);
      if (guarded.users++ === 0) {
        guarded.problem = Promise.allSettled([guarded.problem, ready]).then(() => this.look(run, guarded.approval));
      }
      return guarded.problem;
    });
    return (await Promise.all(problems)).find(Boolean);
  }

  /** Gives the approvals whose files the run's own steps have changed, for the scheduler to keep. */
  async leave({ run, approvals = [] }: Task): Promise<Approval[]> {
    const left: Approval[] = [];
    const looks = approvals.map(({ token }) => {
      const guarded = this.guarded.get(token);
      if (!guarded || --guarded.users > 0) return undefined;
      guarded.problem = guarded.problem.then(async (problem) => {
        const { approval } = guarded;
        const files = problem
          ? undefined
          : await this.workspaces.fingerprint(run, approval.glob).catch(() => undefined);
        if (files && differences(approval.files, files).length > 0) {
          guarded.approval = { ...approval, files };
          left.push(guarded.approval);
        }
        return problem;
      });
      return guarded.problem;
    });
    await Promise.all(looks);
    return left;
  }

  private async look(run: Run, approval: Approval): Promise<string | undefined> {
    const changed = await changedFiles(this.workspaces, run, approval);
    if (changed.length === 0) return undefined;
    return `it was not started: ${nameFiles(changed)} changed after "${approval.title}" was approved. A resume asks again, with what is there now`;
  }
}
